package seed

import (
	"maps"
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Layout is another cluster's nodes and pools, in place of numbered ones.
// What they are is taken over, and not the state that they are in.
type Layout struct {
	Nodes []corev1.Node
	Pools []mcfgv1.MachineConfigPool
	// Namespaces are created too.
	Namespaces []string
	// ClusterID, if set, replaces the one that all other sandboxes have.
	ClusterID string
}

// Names reports whether a node or a pool has this name.
func (l *Layout) Names(name string) bool {
	return slices.ContainsFunc(l.Nodes, func(n corev1.Node) bool { return n.Name == name }) ||
		slices.ContainsFunc(l.Pools, func(p mcfgv1.MachineConfigPool) bool { return p.Name == name })
}

func (l *Layout) nodes(now time.Time) (nodes []*corev1.Node) {
	for i, original := range l.Nodes {
		node := Node(original.Name, "linux", now)
		maps.Copy(node.Labels, original.Labels)
		info := &node.Status.NodeInfo
		info.OperatingSystem, info.Architecture = node.Labels[corev1.LabelOSStable], node.Labels[corev1.LabelArchStable]
		if node.Status.Addresses = slices.Clone(original.Status.Addresses); len(node.Status.Addresses) == 0 {
			node.Status.Addresses = Address(i)
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func (l *Layout) pools() (pools []*mcfgv1.MachineConfigPool) {
	for i := range l.Pools {
		original := l.Pools[i].DeepCopy()
		pool := Pool(original.Name)
		maps.Copy(pool.Labels, original.Labels)
		pool.Spec.NodeSelector, pool.Spec.MaxUnavailable = original.Spec.NodeSelector, original.Spec.MaxUnavailable
		if TakesBaseConfigs(original) {
			pool.Spec.MachineConfigSelector = original.Spec.MachineConfigSelector
		}
		pools = append(pools, pool)
	}
	return pools
}

// TakesBaseConfigs reports whether a pool selects a built-in role's MachineConfigs, which are all that a sandbox starts with.
func TakesBaseConfigs(pool *mcfgv1.MachineConfigPool) bool {
	selector, err := metav1.LabelSelectorAsSelector(pool.Spec.MachineConfigSelector)
	return err == nil && !selector.Empty() && slices.ContainsFunc([]string{"master", "worker", "arbiter"}, func(role string) bool {
		return selector.Matches(labels.Set{mcfgv1.MachineConfigRoleLabelKey: role})
	})
}
