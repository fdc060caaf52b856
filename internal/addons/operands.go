package addons

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Operands applies and prunes the add-ons' objects, under a label of their own.
type Operands struct{ *apply.Applier }

// NewOperands returns Operands that read straight from the API server.
func NewOperands(c *cluster.Cluster) *Operands {
	return &Operands{apply.New(c.Live, c.Now, operandsOwner())}
}

// CacheOptions cache the add-ons' objects, and no others of their kinds.
func CacheOptions() cache.Options { return operandsOwner().CacheOptions() }

func operandsOwner() apply.Owner {
	// The namespace is left out: it holds the add-ons' record, and may hold the operator.
	return apply.Owner{
		Label:        client.MatchingLabels{names.ManagedLabel: names.AddonsLabelValue},
		FieldManager: "cnoctl-addons",
		Namespace:    names.AddonsNamespace,
		Kinds: slices.Concat(
			apply.V1Kinds("admissionregistration.k8s.io", "MutatingWebhookConfiguration"),
			apply.V1Kinds("apps", "DaemonSet", "Deployment"),
			apply.V1Kinds("rbac.authorization.k8s.io", "RoleBinding", "ClusterRoleBinding", "Role", "ClusterRole"),
			apply.V1Kinds("", "Service", "ConfigMap", "ServiceAccount"),
			apply.V1Kinds("security.openshift.io", "SecurityContextConstraints"),
		),
	}
}

// Converge stamps the objects as the add-ons', and applies them. With keepPods, a
// workload that exists and differs is left as it is, and the report is Behind.
func (a *Operands) Converge(ctx context.Context, objects []*unstructured.Unstructured, keepPods bool) (*apply.Report, error) {
	kept := apply.Workloads{}
	for _, wanted := range objects {
		if err := apply.Stamp(wanted, operandsOwner().Label); err != nil {
			return nil, err
		}
		if !keepPods || !workload.Is(wanted) {
			continue
		}
		key := apply.RefOf(wanted)
		outdated, err := a.outdated(ctx, wanted)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", key, err)
		}
		if outdated != nil {
			kept[key] = outdated
		}
	}
	isKept := func(key apply.Ref) bool { return kept[key] != nil }
	report, err := a.All(ctx, objects, kept, isKept, isKept)
	if err != nil {
		return nil, err
	}
	report.Stuck, err = a.FindStuck(ctx, report)
	return report, err
}

// outdated returns the live workload if applying the wanted one would change it, and otherwise nil.
func (a *Operands) outdated(ctx context.Context, wanted *unstructured.Unstructured) (*apply.Workload, error) {
	live, err := a.Read(ctx, wanted.GroupVersionKind(), client.ObjectKeyFromObject(wanted))
	if err != nil {
		return nil, err
	}
	if live == nil || a.UpToDate(live, wanted, false) {
		return nil, nil
	}
	state, err := workload.Of(live)
	return &apply.Workload{Object: live, State: state}, err
}

// Prune deletes the add-ons' objects that are not among these.
func (a *Operands) Prune(ctx context.Context, rendered []*unstructured.Unstructured) error {
	return a.Applier.Prune(ctx, rendered, func(context.Context, apply.Ref) (bool, error) { return false, nil })
}
