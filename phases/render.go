package phases

import "context"

// render makes the step take effect. It is the one write that machines act on,
// so the gate is tested again right before it and past every cache: a node may
// have joined, or this process may have been away for hours.
func (s scope) render(ctx context.Context) (Result, error) {
	if !s.Accepted() {
		if gate, err := s.confirmed(ctx, s.gate); err != nil || !gate.Done {
			return gate, err
		}
	}
	return s.driver.Render(ctx, s.Task)
}
