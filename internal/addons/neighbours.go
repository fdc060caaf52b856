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

// In order of precedence: the first that a cluster has owns the add-ons, and the others do nothing.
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
func (c *Client) Owner(ctx context.Context) (Owner, error) {
	rivals := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DeploymentList"}}
	fromWatchCache := &client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: "0"}}
	byName := client.MatchingFields{"metadata.name": "cluster-network-addons-operator"}
	if err := c.Cluster.Live.List(ctx, rivals, fromWatchCache, byName); err != nil {
		return Owner{}, fmt.Errorf("looking for another add-ons operator: %w", err)
	}
	if len(rivals.Items) > 0 {
		return Owner{Who: KubeVirt, Alive: true, where: client.ObjectKeyFromObject(&rivals.Items[0]).String()}, nil
	}
	if c.Platform.OpenShift {
		network, err := c.Cluster.Detect(ctx)
		if err != nil {
			return Owner{}, err
		}
		if network.Mode == cluster.Native {
			return Owner{Who: Native, Alive: network.Alive}, nil
		}
	}
	lease, err := kube.Find[coordinationv1.Lease](ctx, c.Cluster.Live, names.AddonsNamespace, names.AddonsLease)
	if err != nil {
		return Owner{}, err
	}
	if lease == nil {
		return Owner{Who: Nobody}, nil
	}
	return Owner{Who: Alone, Alive: c.Cluster.LeaseActive(lease)}, nil
}

// findReader describes the operator that advances the add-ons' workflows; nil if there has been none.
func (c *Client) findReader(ctx context.Context) (*store.Reader, error) {
	owner, err := c.Owner(ctx)
	if err != nil {
		return nil, err
	}
	if owner.Who == Native {
		return c.Cluster.OperatorReader(ctx, names.Namespace, names.OperatorLease)
	}
	return c.Cluster.OperatorReader(ctx, names.AddonsNamespace, names.AddonsLease)
}

// Obstacle says why no workflow of ours can run under this owner; empty if one can.
func (o Owner) Obstacle(on Platform) string {
	const install = "apply manifests/addons, or run: cluster-network-operator start --addons-only"
	switch {
	case o.Who == KubeVirt:
		return "KubeVirt's own operator (Deployment " + o.where + ") manages this cluster's add-ons, " +
			"so cnoctl and its operator leave them alone"
	case o.Who == Nobody && on.OpenShift:
		return "OpenShift's network operator does not deploy add-ons, and no other operator here does; " +
			"to run ours beside it, " + install
	case o.Who == Nobody:
		return "no operator on this cluster deploys add-ons; " + install
	}
	return ""
}

// CauseMigration marks a change that waits for a network migration to end.
const CauseMigration = names.CauseNetworkMigration

// migration returns the mark that keeps add-on pods from being restarted; nil if they may be.
//
// A restarted nmstate handler applies its policies again, host MTUs included. While
// KubeMacPool restarts, its hooks refuse the pods and machines that a drain moves.
// And a rollout cannot tell a bad pod from a node that reboots.
func (c *Client) migration(ctx context.Context) (*machine.Mark, error) {
	if !c.Platform.OpenShift {
		return nil, nil
	}
	records, err := c.Cluster.Store.Open(ctx)
	if _, damaged := errors.AsType[*store.DamagedError](err); damaged {
		return migrationMark("a migration may be under way, since the network's record is unreadable"), nil
	}
	if err != nil {
		return nil, err
	}
	return migrationIn(records), nil
}

// MigrationBlock returns the mark that keeps a plan from starting while the network migrates; nil if it may start.
func (c *Client) MigrationBlock(ctx context.Context, plan Plan) (*machine.Mark, error) {
	if !c.Platform.OpenShift || !plan.disturbsMigrations() {
		return nil, nil
	}
	mark, err := c.migration(ctx)
	if err != nil {
		return nil, err
	}
	if mark != nil {
		return mark, nil
	}
	// The last round of a migration made by hand shows in no record.
	machines, err := c.Cluster.Machines(ctx)
	if err != nil {
		return nil, err
	}
	if len(machines.MixedPools()) == 0 {
		return nil, nil
	}
	return migrationMark("an MTU migration has not finished with " + names.Counted("pool", machines.MixedPools())), nil
}

func migrationIn(records *store.NetworkRecords) *machine.Mark {
	if w := records.Running(); w != nil && w.Approved && w.Plan.RebootsPerNode > 0 {
		return migrationMark(fmt.Sprintf("network workflow %s (%s) is rebooting the nodes", w.ID, w.Kind))
	}
	if w := records.Running(); w != nil && w.Approved && w.Plan.Live() {
		return migrationMark(fmt.Sprintf("network workflow %s (%s) is changing the pods' MTU", w.ID, w.Kind))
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
func (c *Client) Occupied(ctx context.Context, plan Plan) (*machine.Mark, error) {
	objects, err := plan.To.Objects(c.Platform)
	if err != nil {
		return nil, err
	}
	var taken []string
	for _, obj := range objects {
		if !slices.Contains(plan.Objects.Created, objectdiff.Name(obj)) || obj.GetKind() == "CustomResourceDefinition" {
			continue
		}
		live := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind()}}
		err := c.Cluster.Live.Get(ctx, client.ObjectKeyFromObject(obj), live)
		if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading %s: %w", objectdiff.Name(obj), err)
		}
		if exists := err == nil; exists && live.Labels[names.ManagedLabel] != names.AddonsLabelValue {
			taken = append(taken, objectdiff.Name(obj))
		}
	}
	if len(taken) == 0 {
		return nil, nil
	}
	return &machine.Mark{
		Cause: names.CauseAlreadyInstalled, Message: "something else has installed " + strings.Join(taken, ", "),
		Next: fmt.Sprintf("uninstall that, or hand each object over with the label %s=%s", names.ManagedLabel, names.AddonsLabelValue),
	}, nil
}
