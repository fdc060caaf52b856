package preflight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Scope says what a change does, and so what must be checked.
type Scope struct {
	Reboots, MigratesMTU bool
	// Plan is searched for the changes that some kinds of cluster cannot follow.
	Plan migrations.Plan
	// Fields are those that the change writes in the user's spec.
	Fields []string
	// Networks are the additional networks whose namespaces should exist.
	Networks []operv1.AdditionalNetworkDefinition
	// Unplanned adds what a planner would otherwise report: the host MTU, and whatever is under way.
	Unplanned     bool
	IgnoreBudgets bool
	// Left names the pools that are left to whoever has paused them.
	Left []string
}

// Facts are what Judge goes by. Whatever is out of scope stays zero, and gives no finding.
type Facts struct {
	// The caller supplies these.
	MissingPermissions []string
	Operator           []machine.Mark
	OperatorDown       bool
	// LiveMigration is set while the stock operator changes the plugin by itself.
	LiveMigration bool
	// UnknownRelease says why the release is in doubt.
	UnknownRelease string

	Now           time.Time
	Version       configv1.ClusterVersionStatus
	Machines      []mco.Block
	Budgets       []policyv1.PodDisruptionBudget
	IgnoreBudgets bool
	IPsec         IPsecHosts
	// Windows names the nodes that a change to the hosts passes by, and the others those that miss IPsec or a new family.
	Windows, WindowsUnencrypted, WindowsSingleStack []string
	// These are the API's addresses that a stack conversion leaves alone, or leaves over.
	OnlyVirtualAddress, SpareVirtualAddress string
	// HostPolicies names NMState's policies.
	HostPolicies    []string
	RunnerInCluster bool
	// Attachments and OwnMTU name the networks that an MTU migration passes by.
	Attachments, OwnMTU []string
	// Rivals are the tools that manage the Network objects' fields, and RivalFields those of the change that Git may hold.
	Rivals, RivalFields []string
	// SyncedPools and SyncedMachineConfigs name the objects that such a tool manages, each with the tool.
	SyncedPools, SyncedMachineConfigs []string
	MissingNamespaces                 []string
	HostMTU                           *migrations.HostMTU
	// Workflow names the running one.
	Workflow    string
	MigratingTo uint32
	MixedPools  []string
	// Clashes are the new ranges that the hosts use, and UnderMasquerade the networks that depend on a masquerade subnet which is to move.
	Clashes         []Clash
	UnderMasquerade []string
	// Live is the change that is made to running pods, if there is one, and the rest is what it cannot reach.
	Live                                   LiveChange
	NotReady, Offloading, WindowsUnreached []string
	Guests                                 Guests
	DefinedNetworks, AttachedNetworks      []OVNNetwork
	// Forbidden names the resources that the user may not list, and Unseen those of them that a live change must know.
	Forbidden, Unseen []string
}

type gatherer struct {
	Facts
	scope    Scope
	doings   doings
	cluster  *cluster.Cluster
	view     *cluster.View
	machines *mco.Snapshot
}

// Gather reads the facts in a scope. It writes nothing.
func Gather(ctx context.Context, c *cluster.Cluster, view *cluster.View, machines *mco.Snapshot, scope Scope) (Facts, error) {
	g := &gatherer{
		Facts: Facts{Now: c.Now(), IgnoreBudgets: scope.IgnoreBudgets, Live: liveChangeOf(scope.Plan)},
		scope: scope, doings: doingsOf(scope.Plan), cluster: c, view: view, machines: machines,
	}
	g.noteRivals()
	g.noteWindowsNodes()
	g.noteVirtualAddresses()
	err := readWanted(ctx, []part{
		{scope.Reboots, g.forReboots},
		{scope.MigratesMTU, g.forMigration},
		{g.Live.made() && !scope.Reboots, g.forPausing},
		{g.Live.made(), g.forReach},
		{scope.Unplanned, g.forPlanning},
		{g.doings.needsIPsec(), g.forIPsec},
		{g.doings.leavesSDN, g.forLeavingSDN},
		{scope.Reboots || g.Live.made(), g.forRivalsOfPools},
		{true, g.forRivalsOfMachineConfigs},
		{true, g.forRanges},
		{true, g.namespaces},
	})
	if err != nil {
		return Facts{}, err
	}
	return g.Facts, nil
}

// part is one reading, and whether the change calls for it.
type part struct {
	wanted bool
	read   func(context.Context) error
}

func readWanted(ctx context.Context, parts []part) error {
	for _, part := range parts {
		if !part.wanted {
			continue
		}
		if err := part.read(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (g *gatherer) forReboots(ctx context.Context) error {
	g.Machines = g.machines.Obstacles(mco.Wait{Now: g.Now, Left: g.scope.Left})
	if err := g.readVersion(ctx); err != nil {
		return err
	}
	// With a single control plane node the MCO drains nothing, not even added workers.
	if g.view.Infrastructure.ControlPlaneTopology == configv1.SingleReplicaTopologyMode {
		return nil
	}
	var list policyv1.PodDisruptionBudgetList
	err := g.list(ctx, "poddisruptionbudgets.policy", &list)
	g.Budgets = list.Items
	return err
}

func (g *gatherer) readVersion(ctx context.Context) error {
	version, err := kube.Find[configv1.ClusterVersion](ctx, g.cluster.Live, "", "version")
	if err != nil {
		return fmt.Errorf("reading the cluster version: %w", err)
	}
	if version != nil {
		g.Version = version.Status
	}
	return nil
}

func (g *gatherer) rebootExemption(ctx context.Context) error {
	exempt, err := g.cluster.RebootExemption(ctx)
	if exempt != nil {
		g.Machines = append(g.Machines, *exempt)
	}
	return err
}

func (g *gatherer) forMigration(ctx context.Context) error {
	if err := g.rebootExemption(ctx); err != nil {
		return err
	}
	if err := g.attachments(ctx); err != nil {
		return err
	}
	return g.userDefinedNetworks(ctx)
}

func (g *gatherer) forPlanning(ctx context.Context) error {
	records := g.view.Records
	if w := records.Running(); w != nil {
		g.Workflow = fmt.Sprintf("%s (%s, %s)", w.ID, w.Kind, w.Phase)
	}
	if applied := records.Applied; applied != nil && config.MTUMigration(applied) != nil && !config.LiveMigration(applied) {
		g.MigratingTo = config.PodMTU(applied)
	}
	g.MixedPools = g.machines.MixedPools()
	host, err := g.cluster.HostMTU(ctx)
	g.HostMTU = &host
	return err
}

func (g *gatherer) namespaces(ctx context.Context) error {
	var wanted []string
	for _, network := range g.scope.Networks {
		wanted = append(wanted, cmp.Or(network.Namespace, corev1.NamespaceDefault))
	}
	slices.Sort(wanted)
	for _, name := range slices.Compact(wanted) {
		// An illegal name cannot even be asked for.
		if len(validation.IsDNS1123Label(name)) > 0 {
			continue
		}
		namespace, err := kube.Find[corev1.Namespace](ctx, g.cluster.Live, "", name)
		if err != nil {
			return fmt.Errorf("reading namespace %q: %w", name, err)
		}
		if namespace == nil {
			g.MissingNamespaces = append(g.MissingNamespaces, name)
		}
	}
	return nil
}

// list reads a resource that the cluster need not have, and the user need not be allowed.
func (g *gatherer) list(ctx context.Context, resource string, list client.ObjectList) error {
	return g.listed(resource, g.cluster.Live.List(ctx, list))
}

// listed takes the outcome of reading such a resource.
func (g *gatherer) listed(resource string, err error) error {
	switch {
	case apierrors.IsForbidden(err):
		g.Forbidden = append(g.Forbidden, resource)
	case err != nil && !kube.Absent(err):
		return fmt.Errorf("listing %s: %w", resource, err)
	}
	return nil
}
