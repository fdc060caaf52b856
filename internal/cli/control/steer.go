package control

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/gate"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// Steering only changes the record. Whoever holds the Lease acts on that.

const pausedBy = "paused by "

func steerBackoff() wait.Backoff {
	backoff := retry.DefaultRetry
	backoff.Steps = 50 // a runner saves several times in quick succession
	return backoff
}

// steer changes the running workflow, if it is still the one that the user was shown.
// Change reports whether it did anything.
func (s *Session) steer(ctx context.Context, id string, change func(*cluster.View, *store.Workflow) (bool, error)) error {
	return retry.OnError(steerBackoff(), store.Raced, func() error {
		view, err := s.read(ctx)
		if err != nil {
			return err
		}
		w := view.Records.Running()
		if w == nil || w.ID != id {
			return errEndedMeanwhile(id)
		}
		if view.Records.Orphaned() {
			return nil // its runner closes it
		}
		moves, wasPaused := len(w.Timings), w.Paused != nil
		changed, err := change(view, w)
		if err != nil {
			return err
		}
		if !changed {
			return nil
		}
		if err := view.Records.Save(ctx); err != nil {
			return err
		}
		if len(w.Timings) > moves {
			s.runner(view).Moved(ctx, w)
		}
		if w.Paused != nil && !wasPaused {
			s.runner(view).Marked(ctx, w, *w.Paused)
		}
		return nil
	})
}

func errEndedMeanwhile(id string) error {
	return refused("workflow %s has ended meanwhile; see: cnoctl status", id).over(names.CauseClusterChanged)
}

// ProposeApproval returns the plan that awaits approval, after the preflight; nil if none does.
func (s *Session) ProposeApproval(ctx context.Context, change Change) (*Proposal, error) {
	view, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	w := view.Records.Running()
	if w == nil {
		return nil, nil
	}
	machines, err := s.Cluster.Machines(ctx)
	if err != nil {
		return nil, err
	}
	p := &Proposal{Plan: w.Plan, Running: w, Nodes: len(machines.BootIDs()), change: change, view: view}
	if err := s.planSchedule(ctx, p, w, machines); err != nil {
		return nil, err
	}
	if w.Approved {
		return p, nil
	}
	return p, s.preflight(ctx, p, machines)
}

// Approve consents to a workflow's plan.
func (s *Session) Approve(ctx context.Context, id string, pauseAfterStep bool) error {
	user := s.whoAmI(ctx)
	return s.steer(ctx, id, func(_ *cluster.View, w *store.Workflow) (bool, error) {
		changed := !w.Approved
		if changed {
			w.Approve(user)
			s.noteAction(w, machine.LogApproved, user)
		}
		if pauseAfterStep {
			changed = w.PauseBetweenSteps() || changed
		}
		return changed, nil
	})
}

// PauseAfterStep makes a running workflow hold before each step that has not begun.
func (s *Session) PauseAfterStep(ctx context.Context, id string) error {
	entry := machine.LogEntry{Action: machine.LogRescheduled, By: s.whoAmI(ctx), Detail: "hold between steps"}
	return s.steer(ctx, id, func(_ *cluster.View, w *store.Workflow) (bool, error) {
		return s.logged(w, w.PauseBetweenSteps(), entry), nil
	})
}

// Pause keeps any further node and step from starting. The pools are paused from
// here, since the operator's own node may be the one that is rebooting.
func (s *Session) Pause(ctx context.Context, id string) error {
	user := s.whoAmI(ctx)
	mark := machine.Mark{
		Cause: names.CausePaused, Message: pausedBy + user + s.because(), Next: "cnoctl resume", Since: s.Cluster.Now(),
	}
	err := s.steer(ctx, id, func(_ *cluster.View, w *store.Workflow) (bool, error) {
		// A person's pause takes the place of an object's, which the next commit could lift.
		if pausedByObject(w) && !PausedBy(w, user) {
			w.Resume()
		}
		return s.logged(w, w.Pause(mark), machine.LogEntry{Action: machine.LogPaused, By: user}), nil
	})
	if err != nil {
		return err
	}
	return s.enforceGate(ctx, stepUntested)
}

// Release lifts a pause, has a failed proof made again, and lets start a step
// that the user was shown to be waiting for them; 0 for none.
func (s *Session) Release(ctx context.Context, id string, step int) error {
	user := s.whoAmI(ctx)
	err := s.steer(ctx, id, func(_ *cluster.View, w *store.Workflow) (bool, error) {
		resumed := s.logged(w, w.Resume(), machine.LogEntry{Action: machine.LogResumed, By: user})
		released := s.logged(w, w.Release(step), machine.LogEntry{Action: machine.LogReleased, By: user})
		retried := ProofFailed(w) && w.ExpireProofs()
		return resumed || released || retried, nil
	})
	if err != nil {
		return err
	}
	// Beside stock there may be no runner to do this, if the command does not wait.
	return s.enforceGate(ctx, stepUntested)
}

func stepUntested(*store.Workflow) gate.StepState { return gate.StepUntested }

// enforceGate makes the pools agree with the record, and then does so again with a fresh
// reading: the workflow may have gone on, or ended, while this process was held up between two writes.
func (s *Session) enforceGate(ctx context.Context, stepOf func(*store.Workflow) gate.StepState) error {
	for _, stepOf := range []func(*store.Workflow) gate.StepState{stepOf, stepUntested} {
		err := retry.OnError(steerBackoff(), store.Raced, func() error {
			view, err := s.read(ctx)
			if err != nil {
				return err
			}
			if view.Records.Orphaned() {
				return nil // its runner closes it
			}
			return s.runner(view).EnforceGate(ctx, stepOf(view.Records.Running()))
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// AwaitsResume reports whether a workflow's step, or its next pool, waits for cnoctl resume before it starts.
func AwaitsResume(w *store.Workflow) bool {
	holds := []string{names.CauseAwaitingConfirmation, names.CausePausedAfterStep, names.CausePausedAfterPool}
	return w.Blocked != nil && slices.Contains(holds, w.Blocked.Cause)
}
