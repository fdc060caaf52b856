package control_test

import (
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/machine"
)

func TestPauseStopsThePoolsAndReleaseLetsThemGo(t *testing.T) {
	w := newWorld(t)
	id := w.start(mtu(1354))
	w.pass()
	w.must(w.Pause(w.ctx, id))
	if mark := w.workflow().Paused; mark == nil || !strings.Contains(mark.Message, "alice") || w.pausedPools() != 2 {
		t.Fatalf("the mark is %+v, and %d pools are paused; want alice's and 2", mark, w.pausedPools())
	}
	w.writesNothing(func() { w.must(w.Pause(w.ctx, id)) })
	w.must(w.Release(w.ctx, id, 0))
	if mark := w.workflow().Paused; mark != nil || w.pausedPools() != 0 {
		t.Errorf("after the release the mark is %+v, and %d pools are paused", mark, w.pausedPools())
	}
}

func TestPauseAfterStepHoldsTheNextStepUntilItIsReleased(t *testing.T) {
	w := newWorld(t)
	id := w.start(mtu(1354))
	w.pass()
	w.must(w.PauseAfterStep(w.ctx, id))
	for range 4 {
		w.simulate()
		w.pass()
	}
	if got := w.workflow(); got.Step != 2 || got.Phase != machine.Validating || got.Blocked == nil {
		t.Fatalf("the workflow is at step %d, %s; want it held before step 2", got.Step, got.Phase)
	}
	w.must(w.Release(w.ctx, id, 2))
	if phase := w.finish(); phase != machine.Succeeded {
		t.Errorf("it ended as %s", phase)
	}
}

func TestSteeringRefusesAWorkflowThatHasEnded(t *testing.T) {
	w := newWorld(t)
	ended := w.start(gateway(true))
	w.finish()
	w.start(mtu(1354))
	w.writesNothing(func() {
		for _, err := range []error{
			w.Pause(w.ctx, ended), w.Release(w.ctx, ended, 1), w.PauseAfterStep(w.ctx, ended), w.Approve(w.ctx, ended, true),
		} {
			w.expectRefusal(err, "has ended meanwhile")
		}
	})
}
