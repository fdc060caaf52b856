package phases

import "context"

// rollOut waits for the operands to show the step and, if it keeps the pools paused, for them to target it.
func (s scope) rollOut(ctx context.Context) (Result, error) {
	result, err := s.driver.RollOut(ctx, s.Task)
	if err != nil {
		return result, err
	}
	if !result.Done || s.targets().IsZero() {
		return result, nil
	}
	return s.confirmed(ctx, s.targeted)
}

// targeted is done when every pool targets a config that meets the step's Targets.
func (s scope) targeted(ctx context.Context, read readMachines) (Result, error) {
	snapshot, err := read(ctx)
	if err != nil {
		return Result{}, err
	}
	return resultOf(snapshot.Targeted(s.targets(), s.wait())), nil
}
