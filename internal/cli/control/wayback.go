package control

import (
	"context"
	"errors"
	"fmt"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/driver/stock"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/proofs"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
	"github.com/cnoctl/cnoctl/status"
)

// wayBack plans an abort. A plan with no steps closes the workflow where it stands, and its warning says why.
// For a workflow that is already on its way back and can go on, it returns that workflow's own plan.
func (s *Session) wayBack(ctx context.Context, view *cluster.View, w *store.Workflow) (migrations.Plan, error) {
	unstored, err := s.whyNeverStored(ctx, view)
	switch {
	case err != nil:
		return migrations.Plan{}, err
	case unstored != "" && (w.Step == 1 || w.Aborting()):
		return closing(view, w, unstored), nil
	case w.Aborting():
		return w.Plan, nil
	}
	// From Rendering on, the step's edit may have been sent, so the way back must undo it too.
	stepNotSent := unstored != "" || w.Phase == machine.Pending || w.Phase == machine.Validating || stoppedByProof(view, w)
	inEffect, over := w.Step, false
	if stepNotSent {
		inEffect, over = w.Step-1, true
	}
	plan, obstacles, err := s.planBack(ctx, view, w, inEffect, over)
	switch {
	case err != nil:
		return plan, err
	case len(obstacles) == 0:
		return plan, nil
	case unstored != "":
		return closing(view, w, unstored), nil
	case view.Records.Running() == nil:
		return plan, &Refused{Reason: "the migration cannot be aborted:", Details: obstacles}
	}
	return plan, &Refused{Reason: "workflow " + w.ID + " cannot be aborted:", Details: obstacles}
}

// stoppedByProof reports whether a failed proof keeps a step in Rendering from ever being sent. A runner that stalled
// before the failure cannot send it either, once the conditions show the block: they have changed the operator config,
// and its edit applies only to the version that it read.
func stoppedByProof(view *cluster.View, w *store.Workflow) bool {
	if !proofs.HeldBack(w) || w.Hold() == nil {
		return false
	}
	published := view.Condition(status.WorkflowComplete).Reason == string(w.Phase) &&
		view.Condition(status.WorkflowBlocked).Reason == w.Hold().Cause
	return published && stock.StepUntouched(view)
}

// planBack returns the way back from the given steps, or what rules it out.
func (s *Session) planBack(
	ctx context.Context, view *cluster.View, w *store.Workflow, inEffect int, over bool,
) (migrations.Plan, []string, error) {
	facts, err := s.Cluster.Facts(ctx, view)
	if err != nil {
		return migrations.Plan{}, nil, err
	}
	written, _ := view.Desired()
	plan, err := migrations.Back(w.Plan, inEffect, over, written, facts)
	if refusal, is := errors.AsType[*migrations.Refusal](err); is {
		var obstacles []string
		for _, fault := range refusal.Faults {
			obstacles = append(obstacles, fault.Field+" "+fault.Message)
		}
		return plan, obstacles, nil
	}
	if err != nil {
		return plan, nil, err
	}
	keepPoolsHeld(w, &plan.Steps[0])
	// A way back may pause the pools before its first edit, so that edit is tried now.
	turned := machine.New(w.ID, w.Kind, plan, s.Cluster.Now())
	denial, err := s.denialOf(ctx, view, turned)
	if denial != "" {
		return plan, []string{"the API server refuses the first edit of the way back: " + denial}, nil
	}
	return plan, nil, err
}

// keepPoolsHeld has the first step of a way back wait for host support to return, if pools are held back from losing it.
// The abort lifts a pause, and with --now the schedule, and they would otherwise boot the change that it undoes.
func keepPoolsHeld(w *store.Workflow, first *migrations.Step) {
	// A runner that reads only format 1 cannot bring the MachineConfigs back past paused masters.
	held := (w.Schedule.Paces() || w.Paused != nil) && store.FormatOf(w) == machine.Version
	if held && first.Reboots && first.Machines.IPsec == migrations.HostSupportPresent {
		first.Targets = first.Machines
	}
}

// whyNeverStored says why the running step has not been stored and cannot be; empty if it has been, or may yet be.
// Only then is it safe to end a workflow on the spot: otherwise a runner's edit could land just afterwards.
func (s *Session) whyNeverStored(ctx context.Context, view *cluster.View) (string, error) {
	w := view.Records.Running()
	if w == nil || s.Operator.Mode != cluster.Stock {
		return "", nil
	}
	if refusal := stock.RefusedAfterReset(s.Cluster, view); refusal != "" {
		return "the network operator refuses it: " + refusal, nil
	}
	if !stock.StepUntouched(view) {
		return "", nil
	}
	denial, err := s.denialOf(ctx, view, w)
	if denial != "" {
		return "the API server refuses it: " + denial, nil
	}
	return "", err
}

// denialOf returns the API server's words if it refuses the edit of a workflow's step. It proves
// nothing about our own operator's edits, which another user makes, nor if this user may make none.
func (s *Session) denialOf(ctx context.Context, view *cluster.View, w *store.Workflow) (string, error) {
	if s.Operator.Mode != cluster.Stock {
		return "", nil
	}
	denial := stock.TryStep(ctx, s.Cluster, view, w)
	if !cluster.Denied(denial) {
		return "", denial
	}
	rules := access.Submit()
	if workflow.EditsClusterConfig(view, phases.Task{Workflow: w}) {
		rules = append(rules, access.EditClusterConfig())
	}
	missing, err := access.Missing(ctx, s.Cluster.Live, rules)
	if err != nil {
		return "", err
	}
	if len(missing) > 0 {
		return "", nil
	}
	return innermost(denial).Error(), nil
}

// closing is the plan that ends a workflow with no write to the spec or the pools.
func closing(view *cluster.View, w *store.Workflow, why string) migrations.Plan {
	left := "the configuration stays as it is now"
	switch {
	case view.Records.SetAside():
		left = "applied-cluster is deleted, so the operator will take the next valid spec unchecked"
	case w.CanReject():
		left = "nothing was changed"
	}
	return migrations.Plan{
		Kind: migrations.Abort, From: w.Plan.SpecAfter(w.Step - 1), Undoes: w.Plan.Goal(),
		Warnings: []string{fmt.Sprintf("the workflow is closed where it stands, and %s; step %d never took effect, because %s",
			left, w.Step, why)},
	}
}

// byHand stands for a migration that no workflow is making.
func byHand(view *cluster.View) migrations.Plan {
	return migrations.Plan{Kind: migrations.MTUMigration, From: config.Recorded(view.Records.Applied)}
}
