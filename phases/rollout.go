package phases

import "context"

// rollOut waits for the operands to show the step and, if it keeps the pools paused, for them to target it.
func (s scope) rollOut(ctx context.Context) (Result, error) {
	result, err := s.driver.RollOut(ctx, s.Task)
	if err != nil || !result.Done || s.Step().Targets.IsZero() {
		return result, err
	}
	return s.confirmed(ctx, func(ctx context.Context, read readMachines) (Result, error) {
		snapshot, err := read(ctx)
		if err != nil {
			return Result{}, err
		}
		return resultOf(snapshot.Targeted(s.Step().Targets, s.wait())), nil
	})
}
