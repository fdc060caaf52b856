package rehearsal

import (
	"cmp"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/cli/gather"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/mco/machines"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/release"
	"github.com/cnoctl/cnoctl/internal/sandbox/seed"
)

const (
	// maxNodes is the largest cluster that the simulator has been measured on.
	maxNodes = 2000
	// usualHostMTU is assumed where a cluster has no record of its own.
	usualHostMTU = 1500
)

// Copy is how a sandbox imitates another cluster.
type Copy struct {
	Cluster sandbox.Options
	// Operator is the kind that the original runs.
	Operator string
	// LeftOut says how the copy differs from the original.
	LeftOut []string

	// ownVersion is what our operator reports on the original. A saved change is tied to it.
	ownVersion string

	// These would get in the way of installing, so they come afterwards.
	paused  []string
	budgets []policyv1.PodDisruptionBudget
}

func neverCopied() []string {
	return []string{
		"Secrets, workloads and their pods, so a copied budget counts in the preflight but holds no drain",
		"MachineConfigs, node disruption policies, NMState's policies, the proxy, feature gates and virtual IPs",
		"add-ons, networks that the operator config does not define, workflows and their history",
		"the hosts' devices and switch ports, which --uplink, --host-network, --max-mtu and --switch-mtu describe",
	}
}

// CopyOf decides how to imitate a cluster. It keeps what opts says of the hosts and the pace.
func CopyOf(original *gather.Outline, opts sandbox.Options) (*Copy, error) {
	if len(original.Nodes) > maxNodes {
		return nil, fmt.Errorf("the cluster has %d nodes, and a sandbox takes at most %d", len(original.Nodes), maxNodes)
	}
	c := &Copy{Cluster: opts, Operator: StockModel, budgets: original.Budgets, LeftOut: neverCopied()}
	c.takeOperator(original)
	if err := c.takePlatform(original); err != nil {
		return nil, err
	}
	if err := c.takeNetwork(original); err != nil {
		return nil, err
	}
	c.takeHostMTU(original.HostMTU)
	c.Cluster.Layout = &sandbox.Layout{
		Nodes: original.Nodes, Pools: original.Pools, Namespaces: c.namespaces(),
		ClusterID: networkchange.IDOfCopy(string(original.Version.Spec.ClusterID)),
	}
	c.takeNodes(original.Nodes)
	c.takePools(original.Pools)
	c.nameExhaustedBudgets()
	if c.Cluster.Masters == 0 && !c.Cluster.Hosted {
		return nil, fmt.Errorf("none of the %d nodes that were found is a master, so some are missing", len(original.Nodes))
	}
	c.LeftOut = append(c.LeftOut, original.Gaps...)
	return c, nil
}

func (c *Copy) leaveOut(format string, args ...any) {
	c.LeftOut = append(c.LeftOut, fmt.Sprintf(format, args...))
}

func (c *Copy) takeOperator(original *gather.Outline) {
	co := original.ClusterOperator
	if co == nil || co.Annotations[names.OperatorAnnotation] != string(cluster.Native) {
		return
	}
	c.Operator = Native
	for _, reported := range co.Status.Versions {
		if reported.Name == "operator" && !updating(original.Version.Status) {
			c.ownVersion = reported.Version
		}
	}
}

func updating(version configv1.ClusterVersionStatus) bool {
	return len(version.History) > 0 && version.History[0].State != configv1.CompletedUpdate
}

func (c *Copy) takePlatform(original *gather.Outline) error {
	infrastructure, version := original.Infrastructure.Status, original.Version.Status
	c.Cluster.Version, c.Cluster.Hosted = version.Desired.Version, original.Hosted()
	c.Cluster.Platform = cmp.Or(infrastructure.PlatformStatus.Type, configv1.NonePlatformType)
	r, err := c.Cluster.Release()
	if err != nil {
		return err
	}
	if r.Before(release.Oldest) || !r.Before(release.Newest+1) {
		c.leaveOut("how OpenShift %s behaves; the nearest of 4.%d to 4.%d is imitated", r, release.Oldest, release.Newest)
	}
	if updating(version) {
		c.leaveOut("the unfinished update to %s; in the copy it is complete", r)
	}
	if infrastructure.ControlPlaneTopology == configv1.DualReplicaTopologyMode {
		c.leaveOut("the topology %s; the copy's is %s", infrastructure.ControlPlaneTopology, configv1.HighlyAvailableTopologyMode)
	}
	return nil
}

// takeNetwork goes by what is applied. A fresh install would take any edit, even one that the original's operator refuses.
func (c *Copy) takeNetwork(original *gather.Outline) error {
	wanted := config.Merge(&original.Config.Spec, &original.Operator.Spec)
	applied := original.Applied
	switch {
	case applied == nil:
		c.leaveOut("the applied network, of which no record was found; the copy has what the Network objects ask for")
		applied = wanted
		if mtu := original.Config.Status.ClusterNetworkMTU; config.PodMTU(applied) == 0 && mtu > 0 {
			config.SetPodMTU(applied, uint32(mtu))
		}
	case !config.Equivalent(config.Defaulted(wanted, applied, config.Cluster{}), applied):
		c.leaveOut("edits of the Network objects that the operator has not applied")
	}
	spec := config.AsApplied(applied)
	if config.Migrating(spec) {
		c.leaveOut("the migration under way; the copy is at rest on %s with an MTU of %d", spec.DefaultNetwork.Type, config.PodMTU(spec))
	}
	if original.Operator.Spec.ManagementState == operv1.Unmanaged {
		c.leaveOut("managementState Unmanaged")
	}
	spec.Migration, spec.ManagementState = nil, operv1.Managed
	c.Cluster.ClusterConfig, c.Cluster.OperatorConfig = config.WithPools(&original.Config.Spec, spec), spec
	if err := checkInstallable(c.Cluster); err != nil {
		return fmt.Errorf("a sandbox cannot install that cluster's network: %w", err)
	}
	return nil
}

func (c *Copy) takeHostMTU(record *corev1.ConfigMap) {
	recorded := 0
	if record != nil {
		recorded = int(machines.HostMTUIn(record).Value)
	}
	spec := c.Cluster.OperatorConfig
	c.Cluster.HostMTU = max(cmp.Or(recorded, usualHostMTU), int(config.HostMTUNeeded(spec)))
	switch {
	case recorded == 0:
		c.leaveOut("the hosts' MTU, of which no record was found; the copy's hosts have %d", c.Cluster.HostMTU)
	case recorded != c.Cluster.HostMTU:
		c.leaveOut("the hosts' recorded MTU of %d, which is too small for the pods'; the copy's hosts have %d", recorded, c.Cluster.HostMTU)
	}
}

func (c *Copy) namespaces() (all []string) {
	for _, budget := range c.budgets {
		all = append(all, budget.Namespace)
	}
	for _, network := range c.Cluster.OperatorConfig.AdditionalNetworks {
		all = append(all, cmp.Or(network.Namespace, corev1.NamespaceDefault))
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (c *Copy) takeNodes(nodes []corev1.Node) {
	c.Cluster.Masters, c.Cluster.Workers = 0, 0
	var troubled []string
	for _, node := range nodes {
		switch {
		case hasRole(node, "master") || hasRole(node, "control-plane"):
			c.Cluster.Masters++
		case !hasRole(node, "arbiter"):
			c.Cluster.Workers++
		}
		if !nodetask.Ready(node) || node.Spec.Unschedulable {
			troubled = append(troubled, node.Name)
		}
	}
	if len(troubled) > 0 {
		c.leaveOut("the state of %s, cordoned or not Ready; in the copy all are Ready", names.Counted("node", troubled))
	}
}

// nameExhaustedBudgets says which drains would go through only on the copy. Nothing that is read tells where their pods run.
func (c *Copy) nameExhaustedBudgets() {
	var exhausted []string
	for _, budget := range c.budgets {
		if budget.Status.DisruptionsAllowed == 0 && budget.Status.ExpectedPods > 0 {
			exhausted = append(exhausted, budget.Namespace+"/"+budget.Name)
		}
	}
	if len(exhausted) > 0 {
		c.leaveOut("the drains that %s would hold on the original; stage one with: cnoctl sandbox fault %s NODE",
			names.Counted("PodDisruptionBudget", exhausted), BlockDrain)
	}
}

func hasRole(node corev1.Node, role string) bool {
	_, has := node.Labels["node-role.kubernetes.io/"+role]
	return has
}

func (c *Copy) takePools(pools []mcfgv1.MachineConfigPool) {
	for _, pool := range pools {
		c.Cluster.Arbiter = c.Cluster.Arbiter || pool.Name == "arbiter"
		// A workflow's pause goes with the workflow.
		if pool.Spec.Paused && pool.Annotations[names.PausedByAnnotation] == "" {
			c.paused = append(c.paused, pool.Name)
		}
		if status := pool.Status; status.UpdatedMachineCount < status.MachineCount || status.DegradedMachineCount > 0 {
			c.leaveOut("the state of pool %s, which is not updated or is degraded; in the copy it is updated", pool.Name)
		}
		if !seed.TakesBaseConfigs(&pool) {
			c.leaveOut("the machineConfigSelector of pool %s, which selects no built-in role; the copy's selects the workers' too", pool.Name)
		}
	}
}
