// Package live carries out the stages of a live change of the MTU: it keeps a watcher on every node, sweeps the
// pods, restarts ovnkube-node in batches, and says when a stage's barrier is passed.
//
// Nothing here is stored. A runner measures the nodes afresh, so any other can take over at any instant.
//
// A barrier is passed when every Linux node, in its present boot and with its watcher running, has had a sweep that
// changed nothing. After a restart, a block or a pause, all nodes are swept again first. A node that does not answer
// holds the barrier and is named, until it returns or its Node is deleted. One that joins, reboots or loses its
// watcher gets a new one and is swept, also between steps and during a pause.
//
// Neither operator changes a pod template for an MTU, so the runner deletes ovnkube-node's pods itself. A sweep reads
// ovnkube's figures off ovn-k8s-mp0 and its gateway routes, and only a node with the wrong ones is restarted. A batch
// is no larger than the DaemonSet's maxUnavailable, less the pods that are unavailable already. The next starts once
// each new pod is Ready with the right figures. One that comes back with the wrong ones blocks the workflow, and the
// same runner does not delete it again.
//
// ovnkube-control-plane keeps running, since each node's ovnkube sets its own routers' MTU. Before OpenShift 4.14
// ovnkube-master set it, which is why a live change is refused there.
//
// The watchers show that a change was cut short, even with both records gone or after a force-reset. The next plan,
// whatever it is for, first brings every pod and node to one MTU, and takes over the paused pools.
package live

import (
	"fmt"

	"github.com/cnoctl/cnoctl/internal/checks/podagent"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

type workflow = machine.Record[migrations.Plan]

// stage is the state that a step asks of every node.
type stage struct {
	podagent.Stage
	// plugin is zero where the step leaves ovnkube alone.
	plugin figures
}

// figures are those of the config that a node's ovnkube runs. Routable is zero if that names none.
type figures struct{ mtu, routable uint32 }

func (f figures) String() string {
	if f.routable == 0 {
		return fmt.Sprintf("MTU %d", f.mtu)
	}
	return fmt.Sprintf("MTU %d and routable MTU %d", f.mtu, f.routable)
}

func (s stage) restarts() bool { return s.plugin != figures{} }

// watched is false once the caps are being lifted, since the plugin then makes each new pod as it should be.
func (s stage) watched() bool { return s.Cap != 0 }

// stageAt returns the stage of one step of the workflow's way forward, or of its way back.
func stageAt(w *workflow, back bool, n int) stage {
	plan, way := w.Plan, "1"
	if !back {
		way = "0"
		if w.Aborting() {
			plan = w.Abort.Plan
		}
	}
	// The sequence begins again when the records are lost, so the time comes first.
	id := fmt.Sprintf("%s-%06d-%s-%02d", w.CreatedAt.UTC().Format("20060102T150405.000"), w.Sequence, way, n)
	s, step := stage{Stage: podagent.Stage{ID: id}}, plan.Steps[n-1]
	for _, action := range step.Actions {
		switch action.Kind {
		case migrations.SetPods:
			s.Cap, s.Link = action.Cap, action.Link
		case migrations.RestartPlugin:
			s.plugin = figures{action.MTU, action.RoutableMTU}
		}
	}
	s.Last = s.Cap == 0
	return s
}

// latestStage returns the last stage that a workflow may have told the nodes of.
func latestStage(w *workflow) (latest stage, found bool) {
	if n := latestStep(w.Plan, w.Step, w.Phase); n != 0 {
		return stageAt(w, w.Aborting(), n), true
	}
	if w.Aborting() {
		if n := latestStep(w.Abort.Plan, w.Abort.Step, w.Abort.Phase); n != 0 {
			return stageAt(w, false, n), true
		}
	}
	return stage{}, false
}

// latestStep is 0 if no step has set the pods yet. They are set in WaitingForMachines.
func latestStep(plan migrations.Plan, step int, phase machine.Phase) int {
	if !phase.StepTookEffect() || phase == machine.RollingOut {
		step--
	}
	step = min(step, plan.Len()) // an ended record may have kept no plan
	for step > 0 && !plan.Steps[step-1].Takes(migrations.SetPods) {
		step--
	}
	return step
}

// CutShort reports whether a workflow that will not go on stands in the middle of a live change.
func CutShort(w *workflow) bool {
	if w.Phase.Ended() && len(w.Timings) > 0 {
		stopped := *w
		stopped.Phase = w.Timings[len(w.Timings)-1].Phase
		w = &stopped
	}
	latest, found := latestStage(w)
	if !found {
		return false
	}
	underWay := w.Phase == machine.WaitingForMachines && latest == stageAt(w, w.Aborting(), w.Step)
	return !latest.Last || underWay
}
