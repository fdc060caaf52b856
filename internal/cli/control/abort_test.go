package control_test

import (
	"testing"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/machine"
)

func (w *world) proposeAbort() *control.Proposal {
	w.t.Helper()
	p, err := w.ProposeAbort(w.ctx)
	w.must(err)
	return p
}

func (w *world) abort(confirmed *control.Proposal) {
	w.t.Helper()
	_, err := w.Abort(w.ctx, confirmed)
	w.must(err)
}

func TestProposeAbortFindsNothingOnAClusterAtRest(t *testing.T) {
	if p := newWorld(t).proposeAbort(); p != nil {
		t.Errorf("got a plan of %d steps", p.Plan.Len())
	}
}

func TestAbortLeadsBackToWhereTheWorkflowBegan(t *testing.T) {
	w := newWorld(t)
	id := w.start(mtu(1354))
	w.pass()
	w.simulate()
	var confirmed *control.Proposal
	w.writesNothing(func() { confirmed = w.proposeAbort() })
	w.abort(confirmed)
	if got := w.workflow(); got.ID != id || !got.Aborting() {
		t.Fatalf("workflow %s has not turned back: %+v", id, got)
	}
	w.writesNothing(func() {
		if again := w.proposeAbort(); again.Running == nil {
			t.Error("a second abort did not join the first")
		}
	})
	phase, applied := w.finish(), w.records().Applied
	if phase != machine.Aborted || config.PodMTU(applied) != 1400 || config.MTUMigration(applied) != nil || w.pausedPools() > 0 {
		t.Errorf("it ended as %s with MTU %d and %d pools paused", phase, config.PodMTU(applied), w.pausedPools())
	}
}

func TestAbortRefusesAWayBackThatIsOutOfDate(t *testing.T) {
	w := newWorld(t)
	w.start(mtu(1354))
	confirmed := w.proposeAbort()
	w.pass()
	w.simulate()
	w.writesNothing(func() {
		_, err := w.Abort(w.ctx, confirmed)
		w.expectRefusal(err, "has changed since the plan was shown")
	})
}

func TestAbortClosesAWorkflowWhoseFirstEditIsDenied(t *testing.T) {
	w := newWorld(t)
	w.start(mtu(1354))
	records := w.records()
	for records.Current.Phase != machine.Rendering {
		w.must(records.Current.Advance(w.clock.Now()))
	}
	w.must(records.Save(w.ctx))
	w.before = denyEdits
	confirmed := w.proposeAbort()
	if confirmed == nil || confirmed.Plan.Len() != 0 || confirmed.Plan.Undoes == nil {
		t.Fatalf("got %+v, want a way back with no steps", confirmed)
	}
	w.abort(confirmed)
	if phase := w.workflow().Phase; phase != machine.Aborted {
		t.Errorf("the workflow is %s, want %s", phase, machine.Aborted)
	}
}

func TestAbortUndoesAMigrationBegunByHand(t *testing.T) {
	w := newWorld(t)
	w.editByHand(`{"migration":{"mtu":{"network":{"from":1400,"to":1354},"machine":{"to":1500}}}}`)
	w.abort(w.proposeAbort())
	if phase := w.finish(); phase != machine.Aborted || config.MTUMigration(w.records().Applied) != nil {
		t.Errorf("it ended as %s, with migration %+v", phase, config.MTUMigration(w.records().Applied))
	}
}
