package safety_test

import (
	"maps"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/mco"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

const watcherLabel = "cnoctl.io/mtu-watcher"

// liveChecks is what the observer expects while every change of the MTU is a live one.
type liveChecks struct {
	// mayPick is set where something besides the MTU gives the MCO reason to update a node.
	mayPick bool
	// joinedMigrating names the nodes that were served the migration's config when they joined. They leave it only after the release.
	joinedMigrating []string
	// migrating remembers, by name, whether a rendered config has the migration.
	migrating map[string]bool
}

// watchLive has the observer expect live changes from now on, and keeps pods coming and going during them.
func (w *world) watchLive(mayPick bool) {
	w.observer.live, w.busy = &liveChecks{mayPick: mayPick, migrating: map[string]bool{}}, true
}

// churn starts a pod on each node that can, and ends one where there are many.
func (w *world) churn() {
	const most = 5
	for node, truth := range w.Truths() {
		_, err := w.StartPod(node)
		if must(w.t, err); len(truth.Endpoints) > most {
			_, err = w.StopPod(node)
			must(w.t, err)
		}
	}
	w.loopOf(sim.HopPods).woken = true
}

func (o *observer) checkLive(who string, before, after client.Object) {
	switch now := after.(type) {
	case *configv1.Network, *mcfgv1.MachineConfigPool:
		o.checkPoolsAreHeld(who)
	case *corev1.Node:
		was, existed := before.(*corev1.Node)
		if !existed {
			return
		}
		from, to := was.Annotations[mco.DesiredConfig], now.Annotations[mco.DesiredConfig]
		if from != "" && from != to {
			o.tell("%s is picked for %s", now.Name, to)
			o.expect(o.live.mayPick && !o.migrates(to), "picked: %s is to update to %s", now.Name, to)
		}
	case nil:
		if pod, is := before.(*corev1.Pod); is && pod.Namespace == ovnNamespace && who != string(sim.HopWorkloads) {
			o.tell("%s deletes %s", who, pod.Name)
			o.checkBatch(pod)
		}
	}
}

func (o *observer) migrates(config string) bool {
	if _, known := o.live.migrating[config]; !known {
		migrates, err := mco.Migrates(o.ctx, o.Client, config)
		must(o.t, err)
		o.live.migrating[config] = migrates
	}
	return o.live.migrating[config]
}

// checkPoolsAreHeld requires a pause from before the migration is published until the pool's target is without it again.
func (o *observer) checkPoolsAreHeld(who string) {
	migration := find[configv1.Network](o.store, "", "cluster").Status.Migration
	published := migration != nil && migration.MTU != nil
	for _, pool := range o.pools() {
		o.expect(pool.Spec.Paused || !published && !o.migrates(pool.Spec.Configuration.Name),
			"held: after a write by %s, pool %s runs while the migration is published or in its target", who, pool.Name)
	}
}

// checkBatch counts the pods that are unavailable for any reason. Where others disturb the run, one can become so
// just after the runner has looked, and the simulator's own count of deleted pods has to do.
func (o *observer) checkBatch(deleted *corev1.Pod) {
	if o.disturbed || !sim.PodIsReady(deleted) {
		return
	}
	var pods corev1.PodList
	must(o.t, o.Client.List(o.ctx, &pods, client.InNamespace(ovnNamespace)))
	nodes, ready := len(o.Machines()), len(slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !sim.PodIsReady(&pod) }))
	most, err := intstr.GetScaledValueFromIntOrPercent(o.ovnNode().Spec.UpdateStrategy.RollingUpdate.MaxUnavailable, nodes, true)
	must(o.t, err)
	o.expect(nodes-ready <= most, "batch: ovnkube-node is unavailable on %d nodes, and its limit is %d", nodes-ready, most)
}

func (w *world) watchers() int {
	var pods corev1.PodList
	must(w.t, w.Client.List(w.ctx, &pods, client.HasLabels{watcherLabel}))
	return len(pods.Items)
}

// checkNoPodIsLeft is for the end of a workflow.
func (o *observer) checkNoPodIsLeft() {
	left := o.LeftBehind(gistOf(o.seen.applied).PodMTU)
	o.expect(len(left) == 0, "left behind: %q", left)
}

func (o *observer) checkLiveAtRest(w workflow) {
	truths := o.Truths()
	for _, node := range slices.Sorted(maps.Keys(truths)) {
		t := truths[node]
		if !sim.IsUp(find[corev1.Node](o.store, "", node)) {
			continue
		}
		o.expect(w.running() || !t.Watched, "watchers: one is left on %s", node)
		o.expect(t.Stage.Cap == 0 || t.Watched, "watchers: the pods of %s are capped, and nothing waits for new ones", node)
	}
	o.expect(w.running() || o.watchers()+o.probes() == 0, "watchers: %d are left, and %d objects of sweeps", o.watchers(), o.probes())
	// The stages are so ordered that a new pod can lose packets only where its watcher fails.
	o.expect(o.disturbed || len(o.Exposures()) == 0, "exposure: new pods could lose packets: %v", o.Exposures())
}
