package machine

import (
	"context"
	"fmt"
	"slices"
	"time"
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

// Abort ends a workflow at a person's request.
func (r *Record[P]) Abort(why string, now time.Time) error { return r.fire(abort, why, now) }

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

func (r *Record[P]) position() position { return position{step: r.Step, steps: r.Plan.Len()} }

func (r *Record[P]) fire(e event, message string, now time.Time) error {
	m := newFSM(r.Phase, r.position().allows)
	// No callback runs, so there is nothing for a caller's context to cancel.
	if err := m.Event(context.Background(), string(e)); err != nil {
		return fmt.Errorf("workflow %s at step %d: %w", r.ID, r.Step, err)
	}
	now = stamp(now)
	took := max(now.Sub(r.PhaseSince), 0) // runners on different machines disagree on the time
	r.Timings = append(r.Timings, Timing{Step: r.Step, Phase: r.Phase, Seconds: took.Seconds()})
	if e == nextStep {
		r.Step++
	}
	r.Phase, r.PhaseSince, r.ProgressedAt = Phase(m.Current()), now, now
	r.Message, r.Progress, r.Blocked = message, "", nil
	if r.Phase.Ended() {
		r.EndedAt = now
	}
	return nil
}
