package phases

import (
	"context"
)

// render makes the step take effect. These are the writes that machines act on, so the
// preconditions are checked again right before them, and not from a cache: a node may
// have joined, or this process may have been away for hours.
func (s scope) render(ctx context.Context) (Result, error) {
	inEffect, err := s.inEffect(ctx)
	if err != nil {
		return Result{}, err
	}
	if !inEffect {
		prepared, err := s.prepare(ctx)
		if err != nil {
			return Result{}, err
		}
		if !prepared.Done {
			return prepared, nil
		}
	}
	return s.driver.Render(ctx, s.Task)
}

func (s scope) inEffect(ctx context.Context) (bool, error) {
	if hosts := s.Step().Hosts; hosts != nil && s.Accepted() {
		return s.machines.HasHostConfig(ctx, *hosts)
	}
	return s.Accepted() && !s.setsPodsAlone(), nil
}

// prepare confirms the preconditions, then does what must precede the change of spec.
func (s scope) prepare(ctx context.Context) (Result, error) {
	step := s.Step()
	ready, err := s.awaitPreconditions(ctx, func(ctx context.Context) (Result, error) {
		return s.confirmed(ctx, s.preconditions)
	})
	if err != nil {
		return Result{}, err
	}
	if !ready.Done {
		return ready, nil
	}
	proven, err := s.provenBefore(ctx)
	if err != nil {
		return Result{}, err
	}
	if !proven.Done {
		return proven, nil
	}
	if s.HoldsPools() {
		if err := s.machines.StepReady(ctx); err != nil {
			return Result{}, err
		}
	}
	if step.AtRest {
		rest, err := s.confirmed(ctx, s.atRest)
		if err != nil {
			return Result{}, err
		}
		if !rest.Done {
			return rest, nil
		}
	}
	// A new plugin may lock this process out until the nodes have been rebooted. The boot IDs are
	// noted afresh until the step is accepted, because a reboot before that changes nothing.
	if step.ManualReboot {
		if err := s.machines.NoteBoots(ctx, s.bootsToken()); err != nil {
			return Result{}, err
		}
	}
	if step.Hosts != nil {
		if err := s.machines.SetHostConfig(ctx, *step.Hosts); err != nil {
			return Result{}, err
		}
	}
	return ready, nil
}
