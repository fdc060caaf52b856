// Package workloads simulates the DaemonSet and Deployment controllers and the
// kubelets under them. The pods exist in its memory; only ovnkube-node's can have objects too.
package workloads

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

type controller struct {
	sim.Env
	ledger *oracle.Ledger
	// rollouts are this pass's, and before the last one's; deleted workloads drop out.
	rollouts, before map[string]*rollout
	// showsPluginPods is set once ovnkube-node's pods have objects.
	showsPluginPods atomic.Bool
}

// Loop keeps the status of every DaemonSet and Deployment.
func Loop(env sim.Env, ledger *oracle.Ledger) *sim.Loop {
	c := &controller{Env: env, ledger: ledger}
	watches := append(sim.On(&appsv1.DaemonSet{}, &appsv1.Deployment{}), sim.Watch{Kind: &corev1.Node{}, Matters: movesPods})
	watches = append(watches, sim.Watch{Kind: &corev1.Pod{}, Matters: c.concernsPluginPods})
	return sim.NewLoop(env, sim.HopWorkloads, watches, c.sync)
}

func movesPods(before, after client.Object) bool {
	a, okA := before.(*corev1.Node)
	b, okB := after.(*corev1.Node)
	return !okA || !okB || sim.IsUp(a) != sim.IsUp(b) || !maps.Equal(a.Labels, b.Labels)
}

func (c *controller) sync(ctx context.Context, pass *sim.Pass) error {
	var daemonSets appsv1.DaemonSetList
	var deployments appsv1.DeploymentList
	nodes, err := sim.Nodes(ctx, c.Client)
	// These are the cache's own objects: each is copied before its status is written.
	shared := client.UnsafeDisableDeepCopy
	if err := errors.Join(err, c.Client.List(ctx, &daemonSets, shared), c.Client.List(ctx, &deployments, shared)); err != nil {
		return err
	}
	c.before, c.rollouts = c.rollouts, map[string]*rollout{}
	var errs []error
	for i := range daemonSets.Items {
		errs = append(errs, c.syncDaemonSet(ctx, pass, &daemonSets.Items[i], nodes))
	}
	for i := range deployments.Items {
		errs = append(errs, c.syncDeployment(ctx, pass, &deployments.Items[i], nodes))
	}
	return errors.Join(errs...)
}

// track returns the workload's rollout, or nil while its controller has yet to
// notice the latest generation.
func (c *controller) track(pass *sim.Pass, workload client.Object, observed int64) *rollout {
	key := fmt.Sprintf("%T/%s/%s", workload, client.ObjectKeyFromObject(workload), workload.GetUID())
	r := c.before[key]
	if r == nil {
		r = &rollout{namespace: workload.GetNamespace(), name: workload.GetName(), podStart: c.Delays.PodStart}
	}
	c.rollouts[key] = r
	if observed != workload.GetGeneration() && !pass.Due(key, c.Delays.Workloads) {
		return nil
	}
	return r
}
