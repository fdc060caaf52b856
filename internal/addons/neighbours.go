package addons

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/release/objectdiff"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// Who says which operator answers for a cluster's add-ons.
type Who string

// The first that a cluster has is the one, and the others stand aside.
const (
	// KubeVirt is that project's own operator, as OpenShift Virtualization installs it.
	KubeVirt Who = "kubevirt"
	// Native is our operator, where it runs the network too.
	Native Who = "native"
	// Alone is our operator on plain Kubernetes, or beside the stock one.
	Alone  Who = "addons-only"
	Nobody Who = "none"
)

// Owner is the operator that answers for the add-ons.
type Owner struct {
	Who   Who
	Alive bool
	// where names KubeVirt's Deployment.
	where string
}

// Owner finds out who answers for the add-ons.
func (s *Client) Owner(ctx context.Context) (Owner, error) {
	rivals := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DeploymentList"}}
	fromWatchCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	if err := s.Cluster.Live.List(ctx, rivals, fromWatchCache, client.MatchingFields{"metadata.name": "cluster-network-addons-operator"}); err != nil {
		return Owner{}, fmt.Errorf("looking for another add-ons operator: %w", err)
	}
	if len(rivals.Items) > 0 {
		return Owner{Who: KubeVirt, Alive: true, where: client.ObjectKeyFromObject(&rivals.Items[0]).String()}, nil
	}
	if s.Platform.OpenShift {
		if network, err := s.Cluster.Detect(ctx); err != nil || network.Mode == cluster.Native {
			return Owner{Who: Native, Alive: network.Alive}, err
		}
	}
	lease, err := kube.Find[coordinationv1.Lease](ctx, s.Cluster.Live, names.AddonsNamespace, names.AddonsLease)
	if lease == nil {
		return Owner{Who: Nobody}, err
	}
	return Owner{Who: Alone, Alive: s.Cluster.LeaseActive(lease)}, nil
}

// Obstacle says why no workflow of ours can run under this owner; empty if one can.
func (st Owner) Obstacle(on Platform) string {
	const install = "apply manifests/addons, or run: cluster-network-operator start --addons-only"
	switch {
	case st.Who == KubeVirt:
		return "KubeVirt's own operator (Deployment " + st.where + ") manages this cluster's add-ons, so cnoctl and its operator leave them alone"
	case st.Who == Nobody && on.OpenShift:
		return "the stock network operator does not deploy add-ons, and no other operator here does; to run ours beside it, " + install
	case st.Who == Nobody:
		return "no operator on this cluster deploys add-ons; " + install
	}
	return ""
}

// CauseMigration marks a change that waits for a network migration to end.
const CauseMigration = "NetworkMigration"

// migration returns the mark that keeps add-on pods from being restarted; nil if they may be.
//
// A restarted nmstate handler applies its policies again, host MTUs included. While
// KubeMacPool restarts, its hooks refuse the pods and machines that a drain moves.
// And a rollout cannot tell a bad pod from a node that reboots.
func (s *Client) migration(ctx context.Context) (*machine.Mark, error) {
	if !s.Platform.OpenShift {
		return nil, nil
	}
	records, err := s.Cluster.Store.Open(ctx)
	if _, damaged := errors.AsType[*store.DamagedError](err); damaged {
		return migrationMark("a migration may be under way, since the network's record is unreadable"), nil
	}
	if err != nil {
		return nil, err
	}
	return migrationIn(records), nil
}

// Hold returns the mark that keeps a plan from starting while the network migrates; nil if it may start.
func (s *Client) Hold(ctx context.Context, plan Plan) (*machine.Mark, error) {
	if !s.Platform.OpenShift || !plan.disturbsMigrations() {
		return nil, nil
	}
	if mark, err := s.migration(ctx); mark != nil || err != nil {
		return mark, err
	}
	// The last round of a migration made by hand shows in no record.
	machines, err := s.Cluster.Machines(ctx)
	if err != nil || len(machines.MixedPools()) == 0 {
		return nil, err
	}
	return migrationMark("an MTU migration has not finished with " + names.Counted("pool", machines.MixedPools())), nil
}

func migrationIn(records *store.NetworkRecords) *machine.Mark {
	if w := records.Running(); w != nil && w.Approved && w.Plan.RebootsPerNode > 0 {
		return migrationMark(fmt.Sprintf("network workflow %s (%s) is rebooting the nodes", w.ID, w.Kind))
	}
	if config.Migrating(records.Applied) {
		return migrationMark("the network's spec.migration is set")
	}
	return nil
}

func migrationMark(why string) *machine.Mark {
	return &machine.Mark{
		Cause: CauseMigration, Message: why + ", and starting or restarting these add-ons could disturb that",
		Next: "nothing: the change goes on by itself once the migration has ended",
	}
}

// Occupied returns a mark if the plan would create objects that exist and are someone
// else's, as with a Multus installed by hand. Taken over, they would later be pruned.
func (s *Client) Occupied(ctx context.Context, plan Plan) (*machine.Mark, error) {
	objects, err := plan.To.Objects(s.Platform)
	if err != nil {
		return nil, err
	}
	var taken []string
	for _, obj := range objects {
		if !slices.Contains(plan.Objects.Created, objectdiff.Name(obj)) || obj.GetKind() == "CustomResourceDefinition" {
			continue
		}
		live := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind()}}
		if err := s.Cluster.Live.Get(ctx, client.ObjectKeyFromObject(obj), live); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading %s: %w", objectdiff.Name(obj), err)
		} else if err == nil && live.Labels[names.ManagedLabel] != names.AddonsLabelValue {
			taken = append(taken, objectdiff.Name(obj))
		}
	}
	if len(taken) == 0 {
		return nil, nil
	}
	return &machine.Mark{
		Cause: "AlreadyInstalled", Message: "something else has installed " + strings.Join(taken, ", "),
		Next: fmt.Sprintf("uninstall that, or hand each object over with the label %s=%s", names.ManagedLabel, names.AddonsLabelValue),
	}, nil
}
