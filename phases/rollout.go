package phases

import "context"

// rollOut waits for the operands to show the step.
func (s scope) rollOut(ctx context.Context) (Result, error) {
	return s.driver.RollOut(ctx, s.Task)
}
