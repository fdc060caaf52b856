package stockmodel

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	annotationPrefix  = "networkoperator.openshift.io/"
	trackedLabel      = annotationPrefix + "generates-operator-status"
	versionAnnotation = "release.openshift.io/version"
	masterLabel       = "node-role.kubernetes.io/master"
)

// operand is a rendered object. One that is left alone is not written, and not pruned either.
type operand struct {
	client.Object
	leftAlone bool
}

// rendering is what a pass will write, grouped by when.
type rendering struct {
	*facts
	// owner is the operator config, with the spec that is recorded as applied.
	owner *operv1.Network

	applied, multus, config, scripts, machineConfigs, ipsec, workloads []operand
}

func render(config *operv1.Network, f *facts) (*rendering, error) {
	r := &rendering{facts: f, owner: config.DeepCopy()}
	spec := &r.owner.Spec
	if isOwn(f.release, spec.DefaultNetwork.Type) {
		mtu, routable, err := takeMTUs(spec)
		if err != nil {
			return nil, err
		}
		if spec.DefaultNetwork.Type == ovnType {
			err = r.renderOVN(spec, mtu, routable)
		} else {
			r.renderSDN(spec, mtu, routable)
		}
		if err != nil {
			return nil, err
		}
	}
	if !*spec.DisableMultiNetwork {
		r.multus = []operand{
			{Object: namespace("openshift-multus")},
			{Object: r.daemonSet("openshift-multus", "multus", settings{"DEFAULT_NETWORK_TYPE": string(spec.DefaultNetwork.Type)})},
		}
	}
	if *spec.DeployKubeProxy {
		const name = "openshift-kube-proxy"
		r.workloads = append(r.workloads, operand{Object: namespace(name)}, operand{Object: r.daemonSet(name, name, nil)})
	}
	record, err := json.Marshal(spec)
	r.applied = []operand{{Object: configMap(operatorNamespace, appliedName, "applied", string(record))}}
	return r, err
}

// takeMTUs returns the pods' interface and route MTUs. During a migration it
// also puts the target in the spec, which is how applied and status come to show it early.
func takeMTUs(spec *operv1.NetworkSpec) (mtu, routable uint32, err error) {
	m := mtuMigration(spec)
	if m == nil {
		return *podMTU(spec), 0, nil
	}
	if m.Network == nil || m.Network.From == nil || m.Network.To == nil {
		return 0, 0, errors.New("the MTU migration is incomplete")
	}
	*podMTU(spec) = *m.Network.To
	return max(*m.Network.From, *m.Network.To), min(*m.Network.From, *m.Network.To), nil
}

// references lists what a later pass may prune.
func (r *rendering) references(c client.Client) ([]configv1.ObjectReference, error) {
	var refs []configv1.ObjectReference
	for _, obj := range slices.Concat(r.applied, r.multus, r.config, r.scripts, r.machineConfigs, r.ipsec, r.workloads) {
		kind, err := c.GroupVersionKindFor(obj.Object)
		if err != nil {
			return nil, err
		}
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		refs = append(refs, configv1.ObjectReference{Group: kind.Group, Resource: resource.Resource, Namespace: obj.GetNamespace(), Name: obj.GetName()})
	}
	return refs, nil
}

// settings are the inputs of a pod template: it changes exactly when they do.
type settings map[string]string

func (s settings) with(more settings) settings {
	all := maps.Clone(s)
	maps.Copy(all, more)
	return all
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

func namespace(name string) *corev1.Namespace { return &corev1.Namespace{ObjectMeta: named("", name)} }

func configMap(namespace, name, key, value string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(namespace, name), Data: map[string]string{key: value}}
}

func (r *rendering) workloadMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name,
		Labels: map[string]string{trackedLabel: r.statusLabel}, Annotations: map[string]string{versionAnnotation: r.release.String()},
	}
}

func (r *rendering) pods(name string, s settings) (*metav1.LabelSelector, corev1.PodTemplateSpec) {
	container := corev1.Container{Name: name, Image: "registry.invalid/" + name + ":" + r.release.String()}
	for _, key := range slices.Sorted(maps.Keys(s)) {
		container.Env = append(container.Env, corev1.EnvVar{Name: key, Value: s[key]})
	}
	labels := map[string]string{"app": name}
	return &metav1.LabelSelector{MatchLabels: labels}, corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: map[string]string{}},
		Spec:       corev1.PodSpec{NodeSelector: map[string]string{corev1.LabelOSStable: "linux"}, Containers: []corev1.Container{container}},
	}
}

func (r *rendering) daemonSet(namespace, name string, s settings) *appsv1.DaemonSet {
	ds := &appsv1.DaemonSet{ObjectMeta: r.workloadMeta(namespace, name)}
	ds.Spec.Selector, ds.Spec.Template = r.pods(name, s)
	ds.Spec.UpdateStrategy = appsv1.DaemonSetUpdateStrategy{
		Type: appsv1.RollingUpdateDaemonSetStrategyType, RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromString("10%"))},
	}
	return ds
}
