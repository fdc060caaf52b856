package phases

import (
	"context"

	"github.com/cnoctl/cnoctl/machine"
)

// validateAndProve keeps a step in Validating, from where it can still be aborted, until its proofs have passed.
func (s scope) validateAndProve(ctx context.Context) (Result, error) {
	result, err := s.validate(ctx)
	if err != nil {
		return result, err
	}
	if !result.Done || len(s.Step().Proofs) == 0 {
		return result, nil
	}
	inEffect, err := s.inEffect(ctx)
	if err != nil {
		return Result{}, err
	}
	if inEffect {
		return result, nil
	}
	return s.provenBefore(ctx)
}

// provenBefore is done while the step's proofs hold. Once it has been sent, they could stop nothing.
func (s scope) provenBefore(ctx context.Context) (Result, error) {
	if len(s.Step().Proofs) == 0 || s.sent() {
		return Result{Done: true}, nil
	}
	absent, err := s.operatorAbsent(ctx)
	if err != nil {
		return Result{}, err
	}
	// Results would go stale, and be measured again, for as long as the operator is away.
	if absent != nil {
		return Result{Message: "the network operator to be back", Blocked: absent}, nil
	}
	return s.machines.ProveBefore(ctx, s.Workflow)
}

// operatorAbsent is set while the driver works through another operator that would not act on the step.
func (s scope) operatorAbsent(ctx context.Context) (*machine.Mark, error) {
	remote, isRemote := s.driver.(interface {
		Absent(context.Context) (*machine.Mark, error)
	})
	if !isRemote {
		return nil, nil
	}
	return remote.Absent(ctx)
}

// provenAfter is done once the proofs that end the step have passed. No pod runs while a node has yet to reboot.
func (s scope) provenAfter(ctx context.Context) (Result, error) {
	if len(s.Step().Proofs) == 0 {
		return Result{Done: true}, nil
	}
	result, err := s.finished(ctx, s.machines.Machines)
	if err != nil {
		return result, err
	}
	if !result.Done {
		return result, nil
	}
	return s.machines.ProveAfter(ctx, s.Workflow)
}
