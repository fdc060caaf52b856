package phases

import (
	"context"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/migrations"
)

// validate judges the step against the cluster as it is now. The plan may be
// hours old, and another release may have made it.
func (s scope) validate(ctx context.Context) (Result, error) {
	if held := s.held(); held != nil {
		return *held, nil
	}
	// Whoever ends a migration that we were about to finish may have done so too early.
	adopting := s.Workflow.Step == 1 && s.Step().Requires.MTUMigration != nil
	if s.Accepted() && !adopting {
		return Result{Done: true}, nil
	}
	before := s.Before()
	switch first := s.Workflow.Step == 1; {
	case first && s.Workflow.Plan.Kind == migrations.ForceReset:
		before = nil
	case first && s.Workflow.Aborting():
		// The step that is being undone may or may not have been accepted yet.
	case !s.holds(before) || first && before != nil && !config.Equivalent(before, s.Applied):
		return failed("the applied configuration has changed since this plan was made"), nil
	}
	result := config.Judge(s.Step().Spec, before, config.Cluster{Platform: s.Platform})
	if result.Verdict != config.OK {
		return failed("%v", &migrations.Refusal{Verdict: string(result.Verdict), Faults: result.Errors}), nil
	}
	return s.openGate(ctx, func(ctx context.Context) (Result, error) { return s.gate(ctx, s.machines.Machines) })
}
