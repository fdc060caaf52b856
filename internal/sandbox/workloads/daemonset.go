package workloads

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

const configRetry = 20 * time.Millisecond

func (c *controller) syncDaemonSet(ctx context.Context, pass *sim.Pass, ds *appsv1.DaemonSet, nodes []*corev1.Node) error {
	r := c.track(pass, ds, ds.Status.ObservedGeneration)
	if r == nil {
		return nil
	}
	slots := eligible(&ds.Spec.Template.Spec, nodes)
	budget := 1
	if strategy := ds.Spec.UpdateStrategy; strategy.Type == appsv1.OnDeleteDaemonSetStrategyType {
		budget = 0
	} else if strategy.RollingUpdate != nil {
		budget = budgetOf(len(slots), strategy.RollingUpdate.MaxUnavailable, strategy.RollingUpdate.MaxSurge)
	}
	r.aimAt(ds.Generation, &ds.Spec.Template)
	isOVNNode := ds.Namespace == oracle.OVNNamespace && ds.Name == oracle.OVNNode
	var objects *pluginPods
	if isOVNNode && c.ledger.AgentHasRun() {
		objects = &pluginPods{controller: c, pass: pass, ds: ds, rollout: r, slots: slots}
		if err := objects.replaceDeleted(ctx, max(budget, 1)); err != nil {
			return err
		}
	}
	t, pods := r.advance(pass, slots, budget), int32(len(slots))
	// A plugin's first pods are not ready before they have read its config. OpenShiftSDN's
	// is of a kind that no loop can watch, since it may not be served yet.
	if oracle.IsPlugin(ds) && ds.Status.NumberReady == 0 && t.ready > 0 {
		if configured, err := c.ledger.PluginStarting(ctx); !configured {
			pass.Reached(pass.Now.Add(configRetry))
			return err
		}
	}
	if isOVNNode && len(t.restarted) > 0 {
		if err := c.ledger.PluginRestarted(ctx, t.restarted); err != nil {
			return err
		}
	}
	if objects != nil {
		if err := objects.show(ctx); err != nil {
			return err
		}
	}
	status := appsv1.DaemonSetStatus{
		ObservedGeneration: ds.Generation, DesiredNumberScheduled: pods, CurrentNumberScheduled: pods,
		UpdatedNumberScheduled: t.updated, NumberReady: t.ready, NumberAvailable: t.ready, NumberUnavailable: pods - t.ready,
	}
	if equality.Semantic.DeepEqual(status, ds.Status) {
		return nil
	}
	ds = ds.DeepCopy()
	ds.Status = status
	return client.IgnoreNotFound(c.Client.Status().Update(ctx, ds))
}
