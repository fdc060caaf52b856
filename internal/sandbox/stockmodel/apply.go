package stockmodel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/release"
)

const managerPrefix = "cluster-network-operator/"

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

func operatorConfig() *operv1.Network { return &operv1.Network{ObjectMeta: named("", configName)} }

func clusterConfig() *configv1.Network { return &configv1.Network{ObjectMeta: named("", configName)} }

// read fills in the object that obj names, and reports whether there is one.
func read(ctx context.Context, c client.Reader, obj client.Object) (bool, error) {
	err := c.Get(ctx, client.ObjectKeyFromObject(obj), obj)
	return err == nil, client.IgnoreNotFound(err)
}

// readAll leaves missing objects as they are.
func readAll(ctx context.Context, c client.Reader, objects ...client.Object) error {
	for _, obj := range objects {
		if _, err := read(ctx, c, obj); err != nil {
			return err
		}
	}
	return nil
}

// apply is a forced server-side apply by one of stock's controllers. If obj has
// a resource version, that is a precondition.
func (p *process) apply(ctx context.Context, obj client.Object, controller string) error {
	kind, err := p.live.GroupVersionKindFor(obj)
	if err != nil {
		return err
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	body := &unstructured.Unstructured{Object: fields}
	body.SetGroupVersionKind(kind)
	body.SetManagedFields(nil)
	// Only the cluster config's status is applied with its spec.
	if _, ok := obj.(*configv1.Network); ok {
		unstructured.RemoveNestedField(fields, "spec", "networkDiagnostics")
	} else {
		delete(fields, "status")
	}
	if _, ok := obj.(*operv1.Network); ok {
		p.release.DropLaterFields(body)
	}
	data, err := json.Marshal(body)
	if err != nil {
		return err
	}
	answer := obj.DeepCopyObject().(client.Object)
	err = p.writer(obj).Patch(ctx, answer, client.RawPatch(types.ApplyPatchType, data), client.FieldOwner(managerPrefix+controller), client.ForceOwnership)
	if err != nil {
		return applyFailure(describe(kind.String(), obj.GetNamespace(), obj.GetName()), err)
	}
	return nil
}

// writer sends the kinds that the model reads from the cache through it, so that it sees its own writes.
func (p *process) writer(obj client.Object) client.Writer {
	switch obj.(type) {
	case *operv1.Network, *configv1.Network, *appsv1.DaemonSet, *appsv1.Deployment:
		return p.env.Client
	}
	return p.live
}

func describe(kind, namespace, name string) string {
	return fmt.Sprintf("(%s) %s/%s", kind, namespace, name)
}

func applyFailure(object string, err error) error {
	return fmt.Errorf("could not apply %s: failed to apply / update %[1]s: %w", object, err)
}

func (p *process) applyOperands(ctx context.Context, ps *pass, operands []operand) {
	owner := metav1.NewControllerRef(ps.rendering.owner, operv1.GroupVersion.WithKind("Network"))
	for _, o := range operands {
		if o.leftAlone {
			continue
		}
		o.SetOwnerReferences([]metav1.OwnerReference{*owner})
		if err := p.apply(ctx, o.Object, "operconfig"); err != nil {
			ps.applyError = err
		}
	}
}

// applyAdditionalNetworks fails where stock would. It creates no NetworkAttachmentDefinition.
func (p *process) applyAdditionalNetworks(ctx context.Context, ps *pass) {
	const advice = "Namespace error for networkattachment definition, consider possible solutions: " +
		"(1) Edit config files to include existing namespace (2) Create non-existent namespace (3) Delete erroneous network-attachment-definition"
	for _, network := range ps.rendering.owner.Spec.AdditionalNetworks {
		name := cmp.Or(network.Namespace, metav1.NamespaceDefault)
		object := describe("k8s.cni.cncf.io/v1, Kind=NetworkAttachmentDefinition", name, network.Name)
		switch err := p.live.Get(ctx, client.ObjectKey{Name: name}, &corev1.Namespace{}); {
		case err == nil:
		case !apierrors.IsNotFound(err):
			ps.applyError = applyFailure(object, err)
		case name != metav1.NamespaceDefault:
			ps.applyError = fmt.Errorf("could not apply %s: %w; %s", object, applyFailure(object, err), advice)
		}
	}
}

// prune deletes what was listed and is no longer rendered. It spares namespaces,
// which nothing here would finish deleting, and OpenShiftSDN's own kind.
func (p *process) prune(ctx context.Context, listed []configv1.ObjectReference) error {
	var errs []error
	for _, ref := range listed {
		meta := named(ref.Namespace, ref.Name)
		obj := map[string]client.Object{
			"configmaps": &corev1.ConfigMap{ObjectMeta: meta}, "machineconfigs": &mcfgv1.MachineConfig{ObjectMeta: meta},
			"daemonsets": &appsv1.DaemonSet{ObjectMeta: meta}, "deployments": &appsv1.Deployment{ObjectMeta: meta},
		}[ref.Resource]
		if obj != nil && !slices.Contains(p.report.related, ref) {
			errs = append(errs, client.IgnoreNotFound(p.live.Delete(ctx, obj)))
		}
	}
	return errors.Join(errs...)
}

func (p *process) writeClusterStatus(ctx context.Context, r *rendering) error {
	cluster := clusterConfig()
	if found, err := read(ctx, p.live, cluster); !found {
		return err
	}
	status := clusterStatus(&r.owner.Spec, cluster.Status, p.release)
	if reflect.DeepEqual(status, cluster.Status) {
		return nil
	}
	cluster.Status = status
	return p.apply(ctx, cluster, "operconfig")
}

// clusterStatus lets a third party's own values stand.
func clusterStatus(spec *operv1.NetworkSpec, status configv1.NetworkStatus, r release.Release) configv1.NetworkStatus {
	if isOwn(r, spec.DefaultNetwork.Type) {
		status = configv1.NetworkStatus{Conditions: status.Conditions, ClusterNetworkMTU: int(*podMTU(spec))}
	}
	status.NetworkType, status.Migration = cmp.Or(status.NetworkType, string(spec.DefaultNetwork.Type)), nil
	if len(status.ServiceNetwork) == 0 {
		status.ServiceNetwork = spec.ServiceNetwork
	}
	if len(status.ClusterNetwork) == 0 {
		for _, entry := range spec.ClusterNetwork {
			status.ClusterNetwork = append(status.ClusterNetwork, configv1.ClusterNetworkEntry(entry))
		}
	}
	if spec.Migration != nil {
		status.Migration = &configv1.NetworkMigration{NetworkType: spec.Migration.NetworkType}
	}
	if m := mtuMigration(spec); m != nil {
		status.Migration.MTU = &configv1.MTUMigration{
			Network: (*configv1.MTUMigrationValues)(m.Network), Machine: (*configv1.MTUMigrationValues)(m.Machine),
		}
	}
	return status
}
