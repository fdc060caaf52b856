package machine

import (
	"testing"
	"time"
)

type twoSteps struct{}

func (twoSteps) Len() int { return 2 }

func TestSteeringNeverChangesThePhaseAndNothingOnceEnded(t *testing.T) {
	moves := map[event]func(*Record[twoSteps]) bool{
		pause:          func(r *Record[twoSteps]) bool { r.Paused = nil; return r.Pause(Mark{Cause: "Paused"}) },
		resume:         func(r *Record[twoSteps]) bool { r.Paused = &Mark{}; return r.Resume() },
		release:        func(r *Record[twoSteps]) bool { return r.Release(1) },
		pauseAfterStep: (*Record[twoSteps]).PauseBetweenSteps,
		approve:        func(r *Record[twoSteps]) bool { r.Approve("someone"); return r.Approved },
		reschedule:     func(r *Record[twoSteps]) bool { return r.Reschedule(Schedule{Order: []string{"a"}}) },
		pausePool:      func(r *Record[twoSteps]) bool { return r.PausePool(PoolPause{Pool: "a"}) },
		resumePool:     func(r *Record[twoSteps]) bool { r.Schedule.Paused = []PoolPause{{Pool: "a"}}; return r.ResumePool("a") },
		releasePool:    func(r *Record[twoSteps]) bool { r.Schedule.HoldAfter = []string{"a"}; return r.ReleasePool("a", 1) },
	}
	if len(moves) != len(steering()) {
		t.Fatalf("%d steering moves, and %d are tested", len(steering()), len(moves))
	}
	for name, move := range moves {
		for _, phase := range Phases() {
			r := New("1", "Test", twoSteps{}, time.Time{})
			r.Phase = phase
			legal := !phase.Ended() && (name != release || phase == Validating)
			if changed := move(r); changed != legal || r.Phase != phase {
				t.Errorf("%s in %s: changed %t, and the phase is %s", name, phase, changed, r.Phase)
			}
		}
	}
}

func TestASecondPauseKeepsTheFirstMark(t *testing.T) {
	r := New("1", "Test", twoSteps{}, time.Time{})
	r.Pause(Mark{Message: "first"})
	if r.Pause(Mark{Message: "second"}) || r.Paused.Message != "first" {
		t.Errorf("the mark is %+v", r.Paused)
	}
}

func TestAReleaseHoldsForTheNamedStepOnly(t *testing.T) {
	r := New("1", "Test", twoSteps{}, time.Time{})
	r.Phase, r.Step = Validating, 2
	if r.Release(1) || r.Release(3) || r.Released != 0 {
		t.Errorf("released step %d", r.Released)
	}
	if !r.Release(2) || r.Release(2) {
		t.Error("the step must be released once")
	}
}
