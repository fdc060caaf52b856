package phases

import "context"

// rollOut waits for the operands to show the step.
func (s scope) rollOut(ctx context.Context) (Result, error) {
	if interrupted := s.interrupted(); interrupted != nil {
		return *interrupted, nil
	}
	return s.driver.RollOut(ctx, s.Task)
}
