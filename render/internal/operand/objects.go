package operand

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cnoctl/cnoctl/internal/names"
)

// Namespace returns a namespace that the cluster's default node selector does not affect.
func Namespace(name string, labels map[string]string) *corev1.Namespace {
	return &corev1.Namespace{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels, Annotations: map[string]string{
			"openshift.io/node-selector":    "",
			"workload.openshift.io/allowed": "management",
		}},
	}
}

// PrivilegedNamespace returns a namespace whose pods may be privileged, and
// start before OpenShift's own admission controllers do.
func PrivilegedNamespace(name string) *corev1.Namespace {
	return Namespace(name, map[string]string{
		"pod-security.kubernetes.io/enforce": "privileged",
		"pod-security.kubernetes.io/audit":   "privileged",
		"pod-security.kubernetes.io/warn":    "privileged",
		"openshift.io/run-level":             "0",
		"openshift.io/cluster-monitoring":    "true",
	})
}

// NamedNamespace is a PrivilegedNamespace that has its name as a label too.
func NamedNamespace(name string) *corev1.Namespace {
	namespace := PrivilegedNamespace(name)
	namespace.Labels["name"] = name
	return namespace
}

// HostNetworkNamespace returns the namespace that stands for host traffic in
// NetworkPolicies, and a quota that keeps it empty: a pod there would pass them.
func HostNetworkNamespace() []Object {
	namespace := Namespace(names.HostNetworkNamespace, map[string]string{"policy-group.network.openshift.io/host-network": ""})
	delete(namespace.Annotations, "openshift.io/node-selector")
	return []Object{namespace, &corev1.ResourceQuota{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ResourceQuota"},
		ObjectMeta: metav1.ObjectMeta{Namespace: names.HostNetworkNamespace, Name: "host-network-namespace-quotas"},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")}},
	}}
}

// ConfigMap returns a ConfigMap that holds data.
func ConfigMap(namespace, name string, data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Data:       data,
	}
}

// marked is the value of an annotation that says something by being there.
const marked = "true"

// Marked adds such an annotation to an object, and returns the object.
func Marked(object Object, annotation string) Object {
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{annotation: marked}))
	return object
}

type custom[Spec any] struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              Spec `json:"spec"`
}

// Custom returns an object of a kind whose Go type is not worth a dependency.
func Custom[Spec any](apiVersion, kind, namespace, name string, spec Spec) Object {
	return &custom[Spec]{metav1.TypeMeta{APIVersion: apiVersion, Kind: kind}, metav1.ObjectMeta{Namespace: namespace, Name: name}, spec}
}
