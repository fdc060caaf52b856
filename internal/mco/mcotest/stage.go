package mcotest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	daemon "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/migrations"
)

// RoleLabel is the prefix of the node label that a pool selects by.
const RoleLabel = "node-role.kubernetes.io/"

// New returns a cluster at rest with the pools master and worker, whose nodes are
// named master-0, worker-0 and so on. Its methods each stage one hop of a change.
func New(masters, workers int) *Cluster {
	c := Empty()
	c.Network = &configv1.Network{
		ObjectMeta: metav1.ObjectMeta{Name: "cluster"},
		Spec:       configv1.NetworkSpec{ServiceNetwork: []string{"172.30.0.0/16"}},
		Status:     configv1.NetworkStatus{NetworkType: "OVNKubernetes"},
	}
	c.Controller = &mcfgv1.ControllerConfig{
		ObjectMeta: metav1.ObjectMeta{Name: "machine-config-controller"},
		Spec:       mcfgv1.ControllerConfigSpec{NetworkType: "OVNKubernetes", IPFamilies: mcfgv1.IPFamiliesIPv4},
	}
	c.CompleteTemplates()
	c.AddPool("master", masters, "master")
	c.AddPool("worker", workers, "worker")
	return c
}

// AddPool adds a pool at rest that selects the MachineConfigs of the given roles.
func (c *Cluster) AddPool(name string, nodes int, roles ...string) {
	c.Pools[name] = &mcfgv1.MachineConfigPool{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: mcfgv1.MachineConfigPoolSpec{
			NodeSelector: &metav1.LabelSelector{MatchLabels: map[string]string{RoleLabel + name: ""}},
			MachineConfigSelector: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
				{Key: mcfgv1.MachineConfigRoleLabelKey, Operator: metav1.LabelSelectorOpIn, Values: roles},
			}},
		},
	}
	c.Render(Content{}, name)
	for i := range nodes {
		c.AddNode(fmt.Sprintf("%s-%d", name, i), name)
	}
	c.Roll(name)
}

// AddNode adds a Ready Linux node, labelled for the pools, that its daemon has not
// annotated yet.
func (c *Cluster) AddNode(name string, pools ...string) *corev1.Node {
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name:        name,
		Labels:      map[string]string{corev1.LabelOSStable: "linux"},
		Annotations: map[string]string{},
	}}
	for _, p := range pools {
		n.Labels[RoleLabel+p] = ""
	}
	n.Status.NodeInfo.BootID = "boot-" + name
	c.Nodes[name] = n
	c.SetReady(name, true, time.Time{})
	return n
}

// SetReady sets a node's Ready condition and the time it changed.
func (c *Cluster) SetReady(node string, ready bool, at time.Time) {
	status := corev1.ConditionUnknown
	if ready {
		status = corev1.ConditionTrue
	}
	c.Nodes[node].Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status, LastTransitionTime: metav1.NewTime(at)}}
}

// Publish puts a migration from 1400 in the network status; nil clears it.
func (c *Cluster) Publish(n *migrations.MTUNumbers) {
	c.Network.Status.Migration = nil
	if n == nil {
		return
	}
	mtu := &configv1.MTUMigration{
		Network: &configv1.MTUMigrationValues{From: new(uint32(1400)), To: new(n.NetworkTo)},
		Machine: &configv1.MTUMigrationValues{To: new(n.MachineTo)},
	}
	if n.MachineFrom != 0 {
		mtu.Machine.From = new(n.MachineFrom)
	}
	c.Network.Status.Migration = &configv1.NetworkMigration{MTU: mtu}
}

// Notice copies the published migration to the ControllerConfig.
func (c *Cluster) Notice() {
	c.Controller.Generation++
	c.Controller.Spec.Network = nil
	if m := c.Network.Status.Migration; m != nil {
		c.Controller.Spec.Network = &mcfgv1.NetworkInfo{MTUMigration: m.MTU.DeepCopy()}
	}
}

// CompleteTemplates has the template controller report that it is up to date.
func (c *Cluster) CompleteTemplates() {
	c.Controller.Status = mcfgv1.ControllerConfigStatus{
		ObservedGeneration: c.Controller.Generation,
		Conditions:         []mcfgv1.ControllerConfigStatusCondition{{Type: mcfgv1.TemplateControllerCompleted, Status: corev1.ConditionTrue}},
	}
}

// Render makes a config with this content the target of the pools, or of all pools
// if none is named, and leaves their status stale. Equal content gives an equal name.
func (c *Cluster) Render(content Content, pools ...string) {
	for _, name := range c.orAll(pools) {
		sum := sha256.Sum256(fmt.Append(nil, content))
		mc := Config(fmt.Sprintf("rendered-%s-%x", name, sum[:16]), "", content)
		c.PutConfig(mc)
		c.Pools[name].Spec.Configuration.Name = mc.Name
		c.Pools[name].Generation++
	}
}

// Target returns the name of a pool's target config.
func (c *Cluster) Target(pool string) string { return c.Pools[pool].Spec.Configuration.Name }

// Annotate sets what a node's daemon reports.
func (c *Cluster) Annotate(node, current, desired, state string) {
	a := c.Nodes[node].Annotations
	a[daemon.CurrentMachineConfigAnnotationKey] = current
	a[daemon.DesiredMachineConfigAnnotationKey] = desired
	a[daemon.MachineConfigDaemonStateAnnotationKey] = state
}

// Update brings nodes to a pool's target and leaves the pool's status alone.
func (c *Cluster) Update(pool string, nodes ...string) {
	for _, n := range nodes {
		c.Annotate(n, c.Target(pool), c.Target(pool), daemon.MachineConfigDaemonStateDone)
	}
}

// Roll updates every node labelled for the pools, or for all pools if none is
// named, and has the pools say so.
func (c *Cluster) Roll(pools ...string) {
	for _, name := range c.orAll(pools) {
		var count int32
		for _, n := range c.Nodes {
			if _, member := n.Labels[RoleLabel+name]; member {
				c.Update(name, n.Name)
				count++
			}
		}
		p := c.Pools[name]
		p.Status = mcfgv1.MachineConfigPoolStatus{
			ObservedGeneration: p.Generation, Configuration: p.Spec.Configuration,
			MachineCount: count, UpdatedMachineCount: count, ReadyMachineCount: count,
			Conditions: []mcfgv1.MachineConfigPoolCondition{{Type: mcfgv1.MachineConfigPoolUpdated, Status: corev1.ConditionTrue}},
		}
	}
}

func (c *Cluster) orAll(pools []string) []string {
	if len(pools) > 0 {
		return pools
	}
	return slices.Sorted(maps.Keys(c.Pools))
}
