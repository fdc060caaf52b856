package control

import (
	"context"

	"k8s.io/client-go/util/retry"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/workflow/gate"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// ProposeAbort plans the way back from the running workflow, or from a migration that was begun by
// hand. It returns nil if there is neither. A plan with no steps closes the workflow where it stands.
func (s *Session) ProposeAbort(ctx context.Context) (p *Proposal, err error) {
	// Its dry runs carry an optimistic lock, as the real writes do, so they can meet a conflict.
	err = retry.OnError(steerBackoff(), store.Raced, func() error {
		p, err = s.proposeAbort(ctx)
		return err
	})
	return p, err
}

func (s *Session) proposeAbort(ctx context.Context) (*Proposal, error) {
	view, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.refuseDuringLiveMigration(view); err != nil {
		return nil, err
	}
	w := view.Records.Running()
	switch {
	case view.Records.Orphaned():
		return &Proposal{Plan: w.Plan, Running: w}, nil
	case w == nil && config.MTUMigration(view.Records.Applied) == nil:
		return nil, s.checkNoCapsLeft(ctx, view)
	case w == nil:
		w = machine.New("", "", byHand(view), s.Cluster.Now())
	}
	p := &Proposal{view: view}
	p.Plan, err = s.wayBack(ctx, view, w)
	if w.Aborting() && p.Plan.Len() > 0 {
		p.Running = w
	}
	return p, err
}

// refuseDuringLiveMigration keeps cnoctl away from a spec.migration that the stock operator wrote for itself.
func (s *Session) refuseDuringLiveMigration(view *cluster.View) error {
	migratingLive := view.LiveMigration() || config.LiveMigration(view.Records.Applied)
	if s.Operator.Mode == cluster.Stock && migratingLive {
		return refused("%s; cnoctl neither undoes nor finishes it", liveMigrationNote)
	}
	return nil
}

// Abort turns the workflow onto the way back that the user confirmed, or closes it, and returns its ID.
func (s *Session) Abort(ctx context.Context, confirmed *Proposal) (string, error) {
	user := s.whoAmI(ctx)
	turn := func(view *cluster.View, w *store.Workflow) (bool, error) {
		return s.turnBack(ctx, view, w, confirmed, user)
	}
	id, err := s.recordAbort(ctx, confirmed.view, user, turn)
	switch {
	case err != nil:
		return id, err
	case confirmed.Plan.Len() == 0:
		return id, s.Settle(ctx)
	case !confirmed.Plan.Steps[0].Targets.IsZero() || confirmed.Schedule.Paces():
		// No further node should start while the runner gets round to it.
		return id, s.pausePoolsEarly(ctx, id)
	}
	return id, nil
}

// turnBack plans the abort again on a fresh reading, and changes the workflow if that is what was confirmed.
func (s *Session) turnBack(
	ctx context.Context, view *cluster.View, w *store.Workflow, confirmed *Proposal, user string,
) (bool, error) {
	if w.Aborting() && confirmed.Plan.Len() > 0 {
		return false, nil
	}
	if err := s.refuseDuringLiveMigration(view); err != nil {
		return false, err
	}
	plan, err := s.wayBack(ctx, view, w)
	if err != nil {
		return false, err
	}
	if err := samePlan(confirmed, &Proposal{Plan: plan}); err != nil {
		return false, err
	}
	s.noteAction(w, machine.LogAborted, user)
	if plan.Len() > 0 {
		if err := s.countCutRound(ctx, view, w); err != nil {
			return false, err
		}
		w.Standing = view.DegradedMessage()
		if confirmed.now {
			dropped := machine.LogEntry{Action: machine.LogRescheduled, By: user, Detail: summary(machine.Schedule{})}
			s.logged(w, w.Reschedule(machine.Schedule{}), dropped)
		}
		return true, w.TurnBack(plan, user, s.Cluster.Now())
	}
	why := "aborted by " + user + ": " + plan.Warnings[0]
	nothingApplied := w.CanReject() && !view.Records.SetAside()
	if nothingApplied {
		return true, w.Withdraw(why, s.Cluster.Now())
	}
	// The step may have left something behind, and the phase Aborted would say that all is undone.
	return true, w.Supersede(why, s.Cluster.Now())
}

// recordAbort turns the running workflow, or first makes one for a migration that was begun by hand.
func (s *Session) recordAbort(
	ctx context.Context, view *cluster.View, user string, turn func(*cluster.View, *store.Workflow) (bool, error),
) (string, error) {
	if w := view.Records.Running(); w != nil {
		return w.ID, s.steer(ctx, w.ID, turn)
	}
	var id string
	err := retry.OnError(steerBackoff(), store.Raced, func() error {
		view, err := s.read(ctx)
		if err != nil {
			return err
		}
		if view.Records.Running() != nil || config.MTUMigration(view.Records.Applied) == nil {
			return errChanged()
		}
		w, err := view.Records.Next(byHand(view), user, s.Cluster.Now())
		if err != nil {
			return err
		}
		if _, err := turn(view, w); err != nil {
			return err
		}
		id = w.ID
		return s.runner(view).Replace(ctx, w)
	})
	return id, err
}

// pausePoolsEarly pauses the pools for the first step of a way back, unless the workflow has gone past that.
func (s *Session) pausePoolsEarly(ctx context.Context, id string) error {
	return s.enforceGate(ctx, func(w *store.Workflow) gate.StepState {
		if w == nil || w.ID != id || w.Step > 1 {
			return gate.StepUntested
		}
		return gate.StepReady
	})
}
