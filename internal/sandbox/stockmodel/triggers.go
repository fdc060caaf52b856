package stockmodel

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

func (m *Model) watches() []sim.Watch {
	matters := func(before, after client.Object) bool {
		return before == nil || m.release.Is(14) || !maps.Equal(before.GetLabels(), after.GetLabels())
	}
	return append(sim.On(
		&operv1.Network{}, &configv1.Network{}, &corev1.ConfigMap{}, &appsv1.DaemonSet{}, &appsv1.Deployment{}, &mcfgv1.MachineConfigPool{},
	), sim.Watch{Kind: &corev1.Node{}, Matters: matters})
}

// sightings stand in for stock's watches: each is what one controller last saw.
type sightings struct {
	triggers *triggers
	// clusterConfig is a generation, which its status also raises.
	clusterConfig int64
	// workloads and pools map names to resource versions.
	workloads, pools map[string]string
}

// triggers are everything whose change starts a pass. The applied record, the
// operands and the pools are not among them.
type triggers struct {
	generation  int64
	spec        operv1.NetworkSpec
	diagnostics configv1.NetworkDiagnostics
	configMaps  map[string]string
	nodes       map[string]nodeMark
}

// nodeMark is the part of a node whose change starts a pass.
type nodeMark struct {
	labels  map[string]string
	version string
}

func (m *Model) markOf(node *corev1.Node) nodeMark {
	switch {
	case m.release.Before(14):
		return nodeMark{}
	case m.release.Is(14):
		return nodeMark{version: node.ResourceVersion}
	}
	return nodeMark{labels: node.Labels}
}

func (p *process) noticeTriggers(ctx context.Context) error {
	c := p.env.Client
	operator, cluster := operatorConfig(), clusterConfig()
	var configMaps corev1.ConfigMapList
	nodes, err := sim.Nodes(ctx, c)
	if err := errors.Join(err, readAll(ctx, c, operator, cluster), c.List(ctx, &configMaps, client.InNamespace(operatorNamespace))); err != nil {
		return err
	}
	now := &triggers{
		generation: operator.Generation, spec: operator.Spec, diagnostics: cluster.Spec.NetworkDiagnostics,
		configMaps: map[string]string{}, nodes: map[string]nodeMark{},
	}
	if !p.release.HasStatusSubresource() {
		// Every write of the status raises it, and starts no pass.
		now.generation = 0
	}
	for _, cm := range configMaps.Items {
		if cm.Name != appliedName && cm.Name != leaseName {
			now.configMaps[cm.Name] = cm.ResourceVersion
		}
	}
	for _, node := range nodes {
		now.nodes[node.Name] = p.markOf(node)
	}
	if !reflect.DeepEqual(now, p.seen.triggers) {
		p.seen.triggers, p.queue.due = now, true
	}
	return nil
}

// queue is a controller's work queue with one key.
type queue struct {
	due bool
	// timer is zero if none is set. Any pass clears it.
	timer    time.Time
	failures int
}

func (q *queue) isDue(tick *sim.Pass) bool {
	if !q.timer.IsZero() && tick.Reached(q.timer) {
		q.due, q.timer = true, time.Time{}
	}
	return q.due
}

// backOff doubles from first, as stock's does from 5 ms to 1000 s.
func (q *queue) backOff(now time.Time, first time.Duration) {
	const longest = 200_000
	factor := min(1<<min(q.failures, 18), longest)
	q.timer = now.Add(time.Duration(min(float64(first)*float64(factor), float64(1<<62))))
	q.failures++
}
