package machine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/looplab/fsm"
)

// Advance makes the move that follows a phase whose work is done.
func (r *Record[P]) Advance(now time.Time) error {
	for _, t := range table() {
		if t.onDone && slices.Contains(t.from, r.Phase) && r.position().allows(t) {
			return r.fire(t.event, "", now)
		}
	}
	return fmt.Errorf("workflow %s has ended as %s", r.ID, r.Phase)
}

// CanReject reports whether the workflow may still end with nothing applied.
func (r *Record[P]) CanReject() bool {
	return newFSM(r.Phase, r.position().allows).Can(string(reject))
}

// Reject ends a workflow that applied nothing.
func (r *Record[P]) Reject(why string, now time.Time) error { return r.fire(reject, why, now) }

// Withdraw ends as Aborted a workflow that applied nothing, and so needs no way back.
func (r *Record[P]) Withdraw(why string, now time.Time) error { return r.fire(withdraw, why, now) }

// TurnBack replaces the plan by the way back, from its first step. The workflow then ends as Aborted.
func (r *Record[P]) TurnBack(back P, by string, now time.Time) error {
	abort := &Abort[P]{By: by, Step: r.Step, Phase: r.Phase, Plan: r.Plan}
	if err := r.fire(turnBack, "", now); err != nil {
		return err
	}
	r.Abort, r.Plan, r.Step = abort, back, 1
	r.Approved, r.Paused, r.PauseAfterStep, r.Released = true, nil, false, 0
	r.Schedule.Released = nil // the steps count from 1 again
	return nil
}

// Aborting reports whether the plan is a way back.
func (r *Record[P]) Aborting() bool { return r.Abort != nil }

// Supersede ends a workflow that something newer has replaced.
func (r *Record[P]) Supersede(why string, now time.Time) error { return r.fire(supersede, why, now) }

// Wait notes what the phase waits for, and reports whether that is worth saving.
// Waiting is no move, so it never changes the phase.
func (r *Record[P]) Wait(message, progress string, blocked *Mark, now time.Time) bool {
	now = stamp(now)
	if blocked != nil {
		mark := *blocked
		mark.Since = now
		if r.Blocked != nil && r.Blocked.Cause == mark.Cause {
			mark.Since = r.Blocked.Since
		}
		blocked = &mark
	}
	moved := progress != r.Progress
	if !moved && sameMark(blocked, r.Blocked) {
		return false
	}
	if moved {
		r.ProgressedAt = now
	}
	r.Message, r.Progress, r.Blocked = message, progress, blocked
	return true
}

func sameMark(a, b *Mark) bool {
	if a == nil || b == nil {
		return a == b
	}
	return *a == *b
}

func (r *Record[P]) position() position {
	return position{step: r.Step, steps: r.Plan.Len(), aborting: r.Aborting()}
}

func (r *Record[P]) fire(e event, message string, now time.Time) error {
	m := newFSM(r.Phase, r.position().allows)
	// No callback runs, so there is nothing for a caller's context to cancel.
	err := m.Event(context.Background(), string(e))
	// Turning back in Validating stays in Validating, which the library reports as an error.
	if _, stayed := errors.AsType[fsm.NoTransitionError](err); err != nil && !stayed {
		return fmt.Errorf("workflow %s at step %d: %w", r.ID, r.Step, err)
	}
	now = stamp(now)
	took := max(now.Sub(r.PhaseSince), 0) // runners on different machines disagree on the time
	r.Timings = append(r.Timings, Timing{Step: r.Step, Phase: r.Phase, Seconds: took.Seconds(), Back: r.Aborting()})
	if e == nextStep {
		r.Step++
	}
	r.Phase, r.PhaseSince, r.ProgressedAt = Phase(m.Current()), now, now
	r.Message, r.Progress, r.Blocked = message, "", nil
	if r.Phase.Ended() {
		r.EndedAt, r.Paused = now, nil
	}
	return nil
}
