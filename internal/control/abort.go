package control

import (
	"context"
	"errors"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/record"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// ProposeAbort plans the way back from the running workflow, or from a migration
// that was begun by hand. It returns nil if there is neither.
func (s *Session) ProposeAbort(ctx context.Context) (*Proposal, error) {
	view, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	w := view.Ledger.Running()
	switch {
	case w != nil && (w.Aborting() || view.Ledger.Orphaned()):
		return &Proposal{Plan: w.Plan, Running: w}, nil
	case w == nil && config.MTUMigration(view.Ledger.Applied) == nil:
		return nil, nil
	}
	p := &Proposal{view: view}
	p.Plan, err = s.wayBack(ctx, view)
	return p, err
}

func (s *Session) wayBack(ctx context.Context, view *cluster.View) (migrations.Plan, error) {
	facts, err := s.Cluster.Facts(ctx, view)
	if err != nil {
		return migrations.Plan{}, err
	}
	written, _ := view.Desired()
	w := view.Ledger.Running()
	if w == nil {
		return migrations.Back(byHand(view), 0, true, written, facts)
	}
	// In Rendering the step may be on its way already, which is all that matters.
	inEffect, over := w.Step, false
	if w.Phase == machine.Pending || w.Phase == machine.Validating {
		inEffect, over = w.Step-1, true
	}
	plan, err := migrations.Back(w.Plan, inEffect, over, written, facts)
	if refusal, ok := errors.AsType[*migrations.Refusal](err); ok {
		refused := refused("workflow %s cannot be aborted:", w.ID)
		for _, fault := range refusal.Faults {
			refused.Details = append(refused.Details, fault.Field+" "+fault.Message)
		}
		return plan, refused
	}
	return plan, err
}

// byHand stands for a migration that no workflow is making.
func byHand(view *cluster.View) migrations.Plan {
	return migrations.Plan{Kind: migrations.MTUMigration, From: config.Recorded(view.Ledger.Applied)}
}

// Abort turns the workflow onto the way back that the user confirmed, and returns its ID.
func (s *Session) Abort(ctx context.Context, confirmed *Proposal) (string, error) {
	user := s.whoAmI(ctx)
	turn := func(view *cluster.View, w *record.Workflow) (bool, error) {
		if w.Aborting() {
			return false, nil
		}
		plan, err := s.wayBack(ctx, view)
		if err != nil {
			return false, err
		}
		if err := samePlan(confirmed, &Proposal{Plan: plan}); err != nil {
			return false, err
		}
		w.Standing = view.Complaint()
		return true, w.TurnBack(plan, user, s.Cluster.Now())
	}
	id, err := s.recordAbort(ctx, confirmed.view, user, turn)
	// No further node should start while the runner gets round to it.
	if err == nil && !confirmed.Plan.Steps[0].Targets.IsZero() {
		err = s.holdPoolsEarly(ctx, id)
	}
	return id, err
}

func (s *Session) recordAbort(ctx context.Context, view *cluster.View, user string, turn func(*cluster.View, *record.Workflow) (bool, error)) (string, error) {
	if w := view.Ledger.Running(); w != nil {
		return w.ID, s.steer(ctx, w.ID, turn)
	}
	view, err := s.read(ctx)
	if err != nil {
		return "", err
	}
	if view.Ledger.Running() != nil || config.MTUMigration(view.Ledger.Applied) == nil {
		return "", errChanged()
	}
	w, err := view.Ledger.Next(byHand(view), user, s.Cluster.Now())
	if err != nil {
		return "", err
	}
	if _, err := turn(view, w); err != nil {
		return "", err
	}
	return w.ID, s.runner(view).Replace(ctx, w)
}

func (s *Session) holdPoolsEarly(ctx context.Context, id string) error {
	view, err := s.read(ctx)
	if err != nil {
		return err
	}
	if w := view.Ledger.Running(); w == nil || w.ID != id || w.Step > 1 {
		return nil
	}
	return s.Cluster.HoldPools(ctx, id)
}
