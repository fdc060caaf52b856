package native

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/names"
)

// AddonOperands applies and prunes the add-ons' objects as Operands does the network's, under a label of their own.
type AddonOperands struct {
	*Operands
	cluster *cluster.Cluster
	stuck   stuckFinder
}

func addonsOwner() owner {
	// The namespace is left out: it holds the add-ons' record, and may hold the operator.
	shared := []string{"DaemonSet", "Deployment", "RoleBinding", "ClusterRoleBinding", "Role", "ClusterRole", "Service", "ConfigMap", "ServiceAccount"}
	return owner{
		label:   client.MatchingLabels{names.ManagedLabel: names.AddonsLabelValue},
		manager: "cnoctl-addons", namespace: names.AddonsNamespace,
		kinds: slices.Concat(
			[]schema.GroupVersionKind{{Group: "admissionregistration.k8s.io", Version: "v1", Kind: "MutatingWebhookConfiguration"}},
			slices.DeleteFunc(ownedKinds(), func(kind schema.GroupVersionKind) bool { return !slices.Contains(shared, kind.Kind) }),
			[]schema.GroupVersionKind{{Group: "security.openshift.io", Version: "v1", Kind: "SecurityContextConstraints"}},
		),
	}
}

// NewAddonOperands returns AddonOperands that read straight from the API server.
func NewAddonOperands(c *cluster.Cluster) *AddonOperands {
	operands := NewOperands(c.Live)
	operands.owner = addonsOwner()
	return &AddonOperands{Operands: operands, cluster: c}
}

// AddonCacheOptions keep the add-ons' objects, and no other of their kinds.
func AddonCacheOptions() cache.Options {
	options := CacheOptions()
	options.DefaultLabelSelector = labels.SelectorFromSet(labels.Set(addonsOwner().label))
	options.DefaultNamespaces = map[string]cache.Config{names.AddonsNamespace: {}}
	return options
}

// Converge stamps the objects as the add-ons', and applies them. With keepPods, a
// workload that exists and differs is left as it is, and the report is Behind.
func (a *AddonOperands) Converge(ctx context.Context, objects []*unstructured.Unstructured, keepPods bool) (*Report, error) {
	kept := liveWorkloads{}
	for _, wanted := range objects {
		if err := stamp(wanted, a.label); err != nil {
			return nil, err
		}
		if !keepPods || !workload.Is(wanted) {
			continue
		}
		key := refOf(wanted)
		live, err := a.read(ctx, wanted.GroupVersionKind(), key.ObjectKey)
		if err == nil && live != nil && !a.stands(live, wanted, false) {
			kept[key] = &liveWorkload{object: live}
			kept[key].state, err = workload.Of(live)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", key, err)
		}
	}
	isKept := func(key ref) bool { return kept[key] != nil }
	report, err := a.applyAll(ctx, objects, kept, isKept, isKept)
	if err != nil {
		return nil, err
	}
	report.Stuck, err = a.stuck.look(ctx, a.cluster, report.Lagging(healthy))
	return report, err
}

// Prune deletes the add-ons' objects that are not among these.
func (a *AddonOperands) Prune(ctx context.Context, rendered []*unstructured.Unstructured) error {
	return a.prune(ctx, rendered, func(context.Context, ref) (bool, error) { return false, nil })
}

// NextLook is when a pass should run to look for a stuck pod; zero if none need.
func (a *AddonOperands) NextLook() time.Time { return a.stuck.due }
