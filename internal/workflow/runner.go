// Package workflow is the engine: it decides what becomes of a request, and moves the running
// workflow forward by running its phase, making the move, saving it, and repeating.
package workflow

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/phases"
)

// Records is where workflows of one sort are stored. Every write is conditional on what was read.
type Records[P machine.Plan] interface {
	// Running returns the workflow under way, or nil.
	Running() *machine.Record[P]
	// Begin stores a new workflow.
	Begin(context.Context, *machine.Record[P]) error
	// Save stores the current workflow after a change to it.
	Save(context.Context) error
	// SaveSuperseded is Save for a workflow that has just ended, when Begin follows.
	SaveSuperseded(context.Context) error
	// Sync completes a save that a crash cut short.
	Sync(context.Context) error
}

// Runner advances workflows, of the network or of the add-ons. It keeps nothing of its
// own, so any process that holds the Lease can take over at any instant.
type Runner[P machine.Plan] struct {
	Records Records[P]
	Now     func() time.Time
	// Moved is told of each transition once it is saved.
	Moved func(context.Context, *machine.Record[P])
	// Marked, if set, is told of a block or a hold once it is saved, and not again while its cause lasts.
	Marked func(context.Context, *machine.Record[P], machine.Mark)
	// Reconcile, if set, brings the cluster in line with the record before every
	// phase and after the last, so that no way out of a workflow can forget it.
	Reconcile func(context.Context) error
	// Irreversible, if set, reports that the first step has already done what a rejection would deny.
	Irreversible func() bool
}

// PhaseFunc does the work of the phase that a workflow is in.
type PhaseFunc[P machine.Plan] func(context.Context, *machine.Record[P]) (phases.Result, error)

// Run runs phases until the workflow waits or ends.
func (r Runner[P]) Run(ctx context.Context, runPhase PhaseFunc[P]) error {
	for w := r.Records.Running(); w != nil; w = r.Records.Running() {
		if err := r.reconcile(ctx); err != nil {
			return err
		}
		if w.Paused != nil {
			return r.Records.Sync(ctx)
		}
		proofs := slices.Clone(w.Proofs)
		result, err := runPhase(ctx, w)
		if err != nil {
			return err
		}
		switch {
		case result.Done:
			err = r.Move(ctx, w.Advance)
		case result.Failed && r.canReject(w):
			err = r.Move(ctx, func(now time.Time) error { return w.Reject(result.Message, now) })
		case result.Failed:
			return r.RecordWait(ctx, stepRefused(result.Message))
		default:
			return r.recordWait(ctx, result, !slices.Equal(proofs, w.Proofs))
		}
		if err != nil {
			return err
		}
	}
	if err := r.Records.Sync(ctx); err != nil {
		return err
	}
	return r.reconcile(ctx)
}

func (r Runner[P]) reconcile(ctx context.Context) error {
	if r.Reconcile == nil {
		return nil
	}
	return r.Reconcile(ctx)
}

func (r Runner[P]) canReject(w *machine.Record[P]) bool {
	return w.CanReject() && (r.Irreversible == nil || !r.Irreversible())
}

// RecordWait notes what the running workflow waits for.
func (r Runner[P]) RecordWait(ctx context.Context, result phases.Result) error {
	return r.recordWait(ctx, result, false)
}

func (r Runner[P]) recordWait(ctx context.Context, result phases.Result, newProofs bool) error {
	progress := cmp.Or(result.Progress, result.Message)
	w := r.Records.Running()
	newCause := result.Blocked != nil && (w.Blocked == nil || w.Blocked.Cause != result.Blocked.Cause)
	changed := w.Wait("waiting for "+result.Message, progress, result.Blocked, r.Now())
	if !changed && !newProofs {
		return r.Records.Sync(ctx)
	}
	if err := r.Records.Save(ctx); err != nil {
		return err
	}
	if newCause && r.Marked != nil {
		r.Marked(ctx, w, *w.Blocked)
	}
	return nil
}

// Move makes one move of the running workflow, and saves it.
func (r Runner[P]) Move(ctx context.Context, move func(time.Time) error) error {
	w := r.Records.Running()
	if err := move(r.Now()); err != nil {
		return err
	}
	if err := r.Records.Save(ctx); err != nil {
		return err
	}
	r.Moved(ctx, w)
	return nil
}

// Replace records a new workflow, and supersedes the running one if there is one.
func (r Runner[P]) Replace(ctx context.Context, w *machine.Record[P]) error {
	old := r.Records.Running()
	if old != nil {
		if err := old.Supersede("workflow "+w.ID+" replaced it", r.Now()); err != nil {
			return err
		}
		if err := r.Records.SaveSuperseded(ctx); err != nil {
			return err
		}
	}
	if err := r.Records.Begin(ctx, w); err != nil {
		return err
	}
	if old != nil {
		r.Moved(ctx, old)
	}
	r.Moved(ctx, w)
	return nil
}
