package machine

import (
	"cmp"
	"slices"
)

// A steering move changes what a person allows, and never the phase. Each reports whether it
// changed the record: one that is not legal where the workflow stands, or was made already, does not.
const (
	approve        event = "approve"
	pause          event = "pause"
	resume         event = "resume"
	release        event = "release"
	pauseAfterStep event = "pauseAfterStep"
	reschedule     event = "reschedule"
	pausePool      event = "pausePool"
	resumePool     event = "resumePool"
	releasePool    event = "releasePool"
)

// steering holds the phases in which each steering move is legal.
func steering() map[event][]Phase {
	return map[event][]Phase{
		approve:        running(),
		pause:          running(),
		resume:         running(),
		release:        {Validating},
		pauseAfterStep: running(),
		reschedule:     running(),
		pausePool:      running(),
		resumePool:     running(),
		releasePool:    running(),
	}
}

func (r *Record[P]) canSteer(e event) bool { return slices.Contains(steering()[e], r.Phase) }

// Approve records consent. By is empty where the request itself was the consent.
func (r *Record[P]) Approve(by string) {
	if r.canSteer(approve) {
		r.Approved, r.ApprovedBy, r.Blocked = true, by, nil
	}
}

// Pause lets nothing further start until Resume. An earlier pause keeps its mark.
func (r *Record[P]) Pause(mark Mark) bool {
	if !r.canSteer(pause) || r.Paused != nil {
		return false
	}
	mark.Since = stamp(mark.Since)
	r.Paused = &mark
	return true
}

// Resume lifts a pause.
func (r *Record[P]) Resume() bool {
	if !r.canSteer(resume) || r.Paused == nil {
		return false
	}
	r.Paused = nil
	r.ExpireProofs() // anything may have been done to the hosts meanwhile
	return true
}

// Release lets a step start that waits for a person. It names the step, so that consent never carries over to a later one.
func (r *Record[P]) Release(step int) bool {
	if !r.canSteer(release) || step != r.Step || r.Released >= step {
		return false
	}
	r.Released, r.Blocked = step, nil
	return true
}

// PauseBetweenSteps makes each step that has not begun, but for the first, wait for Release.
func (r *Record[P]) PauseBetweenSteps() bool {
	if !r.canSteer(pauseAfterStep) || r.PauseAfterStep {
		return false
	}
	r.PauseAfterStep = true
	return true
}

// Hold returns the mark that holds the workflow up, a pause before a block; nil if there is none.
func (r *Record[P]) Hold() *Mark { return cmp.Or(r.Paused, r.Blocked) }
