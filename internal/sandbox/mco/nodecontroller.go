package mco

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

type nodeController struct{ sim.Env }

// NodeController is hop 4. It hands each pool's target to as many nodes as the
// pool's budget allows, and writes the pool's status.
func NodeController(env sim.Env) *sim.Loop {
	return sim.NewLoop(env, sim.HopNodeController, sim.On(&mcfgv1.MachineConfigPool{}, &corev1.Node{}), nodeController{env}.sync)
}

func (n nodeController) sync(ctx context.Context, pass *sim.Pass) error {
	pools, err := Pools(ctx, n.Client)
	if err != nil {
		return err
	}
	nodes, err := sim.Nodes(ctx, n.Client)
	if err != nil {
		return err
	}
	members := Members(pools, nodes)
	var errs []error
	for i := range pools {
		if pool := &pools[i]; pool.Spec.Configuration.Name != "" {
			errs = append(errs, n.syncPool(ctx, pass, pool, members[pool.Name]))
		}
	}
	return errors.Join(errs...)
}

func (n nodeController) syncPool(ctx context.Context, pass *sim.Pass, pool *mcfgv1.MachineConfigPool, members []*corev1.Node) error {
	picked, want := pick(pool, members), withStatus(pool, members, pass.Now)
	current := equality.Semantic.DeepEqual(want.Status, pool.Status)
	if len(picked) == 0 && current || !pass.Due(pool.Name, n.Delays.NodeController) {
		return nil
	}
	for _, node := range picked {
		if err := annotate(ctx, n.Client, node, map[string]string{DesiredConfig: pool.Spec.Configuration.Name}); err != nil {
			return err
		}
	}
	if current {
		return nil
	}
	return n.Client.Status().Update(ctx, want)
}

// pick returns the nodes that may start updating now.
func pick(pool *mcfgv1.MachineConfigPool, members []*corev1.Node) []*corev1.Node {
	room, err := intstr.GetScaledValueFromIntOrPercent(intstr.ValueOrDefault(pool.Spec.MaxUnavailable, intstr.FromInt32(1)), len(members), false)
	if pool.Spec.Paused || err != nil {
		return nil
	}
	room = max(room, 1)
	var candidates []*corev1.Node
	for _, node := range members {
		if isUnavailable(node) {
			room--
		}
		switch desired := node.Annotations[DesiredConfig]; {
		case desired == pool.Spec.Configuration.Name && isFailing(node):
			room--
		case desired != pool.Spec.Configuration.Name && isReady(node):
			candidates = append(candidates, node)
		}
	}
	if room <= 0 {
		return nil
	}
	// Nodes with no zone go last: no label value sorts after "~".
	zone := func(node *corev1.Node) string { return cmp.Or(node.Labels[corev1.LabelTopologyZone], "~") }
	slices.SortStableFunc(candidates, func(a, b *corev1.Node) int {
		return cmp.Or(cmp.Compare(zone(a), zone(b)), a.CreationTimestamp.Compare(b.CreationTimestamp.Time))
	})
	return candidates[:min(room, len(candidates))]
}

// withStatus returns a copy of the pool with the status that its members give it.
func withStatus(pool *mcfgv1.MachineConfigPool, members []*corev1.Node, now time.Time) *mcfgv1.MachineConfigPool {
	pool = pool.DeepCopy()
	status, target := &pool.Status, pool.Spec.Configuration.Name
	onTarget := func(node *corev1.Node) bool { return isDone(node) && node.Annotations[CurrentConfig] == target }
	status.ObservedGeneration = pool.Generation
	status.MachineCount = int32(len(members))
	status.UpdatedMachineCount = count(members, onTarget)
	status.ReadyMachineCount = count(members, func(node *corev1.Node) bool { return onTarget(node) && isReady(node) })
	status.UnavailableMachineCount = count(members, isUnavailable)
	status.DegradedMachineCount = count(members, isDegraded)

	updated := status.ReadyMachineCount == status.MachineCount
	var updatedMessage, updatingMessage string
	switch {
	case updated:
		status.Configuration = pool.Spec.Configuration
		updatedMessage = "All nodes are updated with MachineConfig " + target
	case pool.Spec.Paused:
		updatingMessage = "Pool is paused; will not update to MachineConfig " + target
	default:
		updatingMessage = "All nodes are updating to MachineConfig " + target
	}
	setPoolCondition(pool, mcfgv1.MachineConfigPoolUpdated, updated, "", updatedMessage, now)
	setPoolCondition(pool, mcfgv1.MachineConfigPoolUpdating, !updated && !pool.Spec.Paused, "", updatingMessage, now)
	setDegraded(pool, members, now)
	return pool
}

func setDegraded(pool *mcfgv1.MachineConfigPool, members []*corev1.Node, now time.Time) {
	var reports []string
	for _, node := range members {
		if isDegraded(node) {
			reports = append(reports, fmt.Sprintf("Node %s is reporting: %q", node.Name, node.Annotations[Reason]))
		}
	}
	var reason string
	if len(reports) > 0 {
		reason = fmt.Sprintf("%d nodes are reporting degraded status on sync", len(reports))
	}
	message := strings.Join(reports, ", ")
	setPoolCondition(pool, mcfgv1.MachineConfigPoolNodeDegraded, len(reports) > 0, reason, message, now)
	// RenderDegraded is another controller's, so Degraded follows it a pass later.
	degraded := len(reports) > 0 || PoolIs(pool, mcfgv1.MachineConfigPoolRenderDegraded)
	setPoolCondition(pool, mcfgv1.MachineConfigPoolDegraded, degraded, "", message, now)
}

func count(nodes []*corev1.Node, is func(*corev1.Node) bool) int32 {
	var n int32
	for _, node := range nodes {
		if is(node) {
			n++
		}
	}
	return n
}
