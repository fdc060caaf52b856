package phases

import (
	"context"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// validate judges the step against the cluster as it is now. The plan may be
// hours old, and another release may have made it.
func (s scope) validate(ctx context.Context) (Result, error) {
	step := s.Step()
	if step.Takes(migrations.ReleasePools) {
		return s.releasePools(ctx)
	}
	if wait := s.awaitsPerson(); wait != nil {
		return *wait, nil
	}
	// Whoever ends a migration that we were about to finish may have done so too early.
	adoptsMigration := s.Workflow.Step == 1 && step.Requires.MTUMigration != nil
	if s.Accepted() && !adoptsMigration && !s.setsPodsAlone() {
		return Result{Done: true}, nil
	}
	before := s.Before()
	if step.AllowsAll() {
		// Whatever is applied, the step replaces it, and need only be valid.
		before = nil
	} else if s.planOutdated() {
		return failed("the network's configuration has changed since this plan was made"), nil
	}
	result := config.Judge(step.Spec, before, config.Cluster{Platform: s.Platform}).Allowing(step.Allows)
	if result.Verdict != config.OK {
		return failed("%v", &migrations.Refusal{Verdict: string(result.Verdict), Faults: result.Errors}), nil
	}
	window, err := s.windowOpen(ctx)
	if err != nil {
		return Result{}, err
	}
	if !window.Done {
		return window, nil
	}
	if s.beginsLiveChange() {
		if admitted, err := s.machines.AdmitAgent(ctx); err != nil || !admitted.Done {
			return admitted, err
		}
	}
	return s.awaitPreconditions(ctx, func(ctx context.Context) (Result, error) {
		return s.preconditions(ctx, s.machines.Machines)
	})
}

// planOutdated reports whether the applied spec is no longer the one that the step starts from.
// For the first step every field counts; for a later one, only the fields that it changes.
func (s scope) planOutdated() bool {
	first, before := s.Workflow.Step == 1, s.Before()
	switch {
	case first && s.Workflow.Aborting():
		// The step that is being undone may or may not have been accepted yet.
		return false
	case !s.appliedAgreesWith(before):
		return true
	case first && before != nil:
		return !config.Equivalent(before, s.Applied)
	}
	return false
}

// awaitsPerson is not nil while a step waits for a person to let it start.
func (s scope) awaitsPerson() *Result {
	w := s.Workflow
	switch {
	case w.Released >= w.Step:
		return nil
	case s.Step().Confirm != "":
		return &Result{Message: "your confirmation", Blocked: &machine.Mark{
			Cause:   names.CauseAwaitingConfirmation,
			Message: "before the next step, " + s.Step().Confirm,
			Next:    "cnoctl resume",
		}}
	case w.PauseAfterStep && w.Step > 1:
		return &Result{Message: "you to resume", Blocked: &machine.Mark{
			Cause:   names.CausePausedAfterStep,
			Message: "the workflow pauses after each step, as was asked",
			Next:    "cnoctl resume",
		}}
	}
	return nil
}
