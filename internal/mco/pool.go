package mco

import (
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/openshift/machine-config-operator/pkg/apihelpers"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// The MCO's built-in pools, each with a MachineConfig role of the same name.
const (
	master  = "master"
	worker  = "worker"
	arbiter = "arbiter"
)

// pool is a MachineConfigPool with its members, sorted by name.
type pool struct {
	*mcfgv1.MachineConfigPool
	nodeSelector, configSelector labels.Selector
	members                      []*node
	// usualRole is set if it selects the MachineConfigs of the role master or worker.
	usualRole bool
}

func newPool(p *mcfgv1.MachineConfigPool) *pool {
	out := &pool{
		MachineConfigPool: p,
		nodeSelector:      selector(p.Spec.NodeSelector),
		configSelector:    selector(p.Spec.MachineConfigSelector),
	}
	out.usualRole = out.selectsRole(master) || out.selectsRole(worker)
	return out
}

// selector follows the MCO, for which an absent, empty or invalid one picks nothing.
func selector(ls *metav1.LabelSelector) labels.Selector {
	s, err := metav1.LabelSelectorAsSelector(ls)
	if err != nil || s.Empty() {
		return labels.Nothing()
	}
	return s
}

// poolFor returns the one pool a Linux node counts in, or nil.
func poolFor(pools []*pool, nodeLabels labels.Set) *pool {
	var masters, workers, custom *pool
	for _, p := range pools {
		switch {
		case !p.nodeSelector.Matches(nodeLabels):
		case p.Name == master:
			masters = p
		case p.Name == worker:
			workers = p
		case custom != nil:
			return nil // the MCO gives up on a node in two custom pools
		default:
			custom = p
		}
	}
	switch {
	case masters != nil:
		return masters
	case custom != nil:
		return custom
	}
	return workers
}

func (p *pool) target() string { return p.Spec.Configuration.Name }

func (p *pool) onTarget(n *node) bool { return n.done() && n.current == p.target() }

func (p *pool) selectsRole(role string) bool {
	return p.configSelector.Matches(labels.Set{mcfgv1.MachineConfigRoleLabelKey: role})
}

func (p *pool) count(test func(*node) bool) int {
	count := 0
	for _, n := range p.members {
		if test(n) {
			count++
		}
	}
	return count
}

// statusCurrent reports that the status is about the present spec and that every
// node has had its target.
func (p *pool) statusCurrent() bool {
	return p.Status.ObservedGeneration == p.Generation && p.Status.Configuration.Name == p.target()
}

// finished checks the nodes as well as the status, which lags behind them.
func (p *pool) finished() bool {
	return p.statusCurrent() && p.Status.UpdatedMachineCount == p.Status.MachineCount &&
		p.count(p.onTarget) == len(p.members)
}

func (p *pool) quiet() bool {
	return p.statusCurrent() && p.degradation() == nil &&
		apihelpers.IsMachineConfigPoolConditionTrue(p.Status.Conditions, mcfgv1.MachineConfigPoolUpdated)
}

// degradation returns the most specific degraded condition that is True, or nil.
func (p *pool) degradation() *mcfgv1.MachineConfigPoolCondition {
	for _, t := range []mcfgv1.MachineConfigPoolConditionType{
		mcfgv1.MachineConfigPoolRenderDegraded,
		mcfgv1.MachineConfigPoolNodeDegraded,
		mcfgv1.MachineConfigPoolImageBuildDegraded,
		mcfgv1.MachineConfigPoolDegraded,
	} {
		if c := apihelpers.GetMachineConfigPoolCondition(p.Status, t); c != nil && c.Status == corev1.ConditionTrue {
			return c
		}
	}
	return nil
}

// budget is how many members may be unavailable at once.
func (p *pool) budget() int {
	n, err := intstr.GetScaledValueFromIntOrPercent(p.Spec.MaxUnavailable, len(p.members), false)
	if err != nil { // unset, most often
		return 1
	}
	return max(n, 1)
}

// lastProgress is the latest sign of movement that the cluster itself records, so
// that deadlines need no stored state and survive a restart.
func (p *pool) lastProgress() time.Time {
	var last time.Time
	if c := apihelpers.GetMachineConfigPoolCondition(p.Status, mcfgv1.MachineConfigPoolUpdating); c != nil {
		last = c.LastTransitionTime.Time
	}
	for _, n := range p.members {
		last = later(last, n.readyChanged)
	}
	return last
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
