package gate

import (
	"testing"

	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
)

func TestALiveChangeHoldsThePoolsWithoutAGap(t *testing.T) {
	held := false
	for w := rt.LiveAt(t, rt.Capping, machine.Pending); !w.Phase.Ended(); rt.Must(t, w.Advance(rt.Now())) {
		published := w.Step == rt.Migrating && w.Phase.StepTookEffect()
		released := w.Step == rt.Releasing && w.Phase.StepBegun()
		held = (held || published) && !released
		// Neither a step that waits, nor a pool that is new or was unpaused by hand, makes a difference.
		for _, pool := range []Pool{{}, {Marked: true}, {Paused: true, Marked: true}} {
			in := Input{Workflow: w, Step: StepWaits}
			reason := Decide(in, pool)
			pauses := actionFor(reason, pool) == pause || retakesForLive(in, pool)
			if (reason != MayRun) != held || pauses != (held && !pool.Paused) {
				t.Errorf("step %d, %s, %+v: got %q, and a pause: %v", w.Step, w.Phase, pool, reason, pauses)
			}
		}
	}
}

func TestThePoolsArePausedBeforeALiveMigrationIsPublished(t *testing.T) {
	w := rt.LiveAt(t, rt.Migrating, machine.Rendering)
	if got := Decide(Input{Workflow: w, Step: StepReady}, Pool{}); got != AwaitingTarget {
		t.Errorf("before the write: got %q", got)
	}
	if got := Decide(Input{Workflow: w}, Pool{Paused: true, Marked: true}); got != AwaitingTarget {
		t.Errorf("after a crash: got %q", got)
	}
}

func TestALiveChangeTakesOverOnlyOurOwnPauses(t *testing.T) {
	in := Input{Workflow: rt.LiveAt(t, rt.Switching, machine.Validating)}
	if !retakesForLive(in, Pool{Paused: true, Marked: true, Orphaned: true}) {
		t.Error("a lost workflow's pause would outlast the change")
	}
	if theirs := (Pool{Paused: true}); retakesForLive(in, theirs) || Decide(in, theirs) != PausedByOthers {
		t.Error("someone else's pause is made ours")
	}
}

func TestOnlyAFreshCheckReleasesTheLivePools(t *testing.T) {
	w, ours := rt.LiveAt(t, rt.Releasing, machine.Validating), Pool{Paused: true, Marked: true}
	for name, c := range map[string]struct {
		step StepState
		pool Pool
		want Reason
	}{
		"before the check":        {StepUntested, ours, AwaitingTarget},
		"after it":                {StepReady, ours, MayRun},
		"released before a crash": {StepUntested, Pool{}, MayRun},
	} {
		if got := Decide(Input{Workflow: w, Step: c.step}, c.pool); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
