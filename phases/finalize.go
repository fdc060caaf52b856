package phases

import "context"

// finalize closes a step. Success is announced only on a fresh reading of the machines;
// between steps, the check of the next one's preconditions makes that reading.
func (s scope) finalize(ctx context.Context) (Result, error) {
	result, err := s.driver.Finalize(ctx, s.Task)
	if err != nil {
		return result, err
	}
	if result.Done {
		if result, err = s.provenAfter(ctx); err != nil {
			return result, err
		}
	}
	lastStep := s.Workflow.Step == s.Workflow.Plan.Len()
	if result.Done && lastStep {
		result, err = s.confirmed(ctx, s.finished)
		if err != nil {
			return result, err
		}
	}
	if !result.Done {
		return result, nil
	}
	step := s.Step()
	switch {
	case step.HostMTU != 0:
		// This does nothing if a proof has just recorded the new figure.
		return result, s.machines.OutdateHostMTU(ctx, step.HostMTU, s.Workflow.ID)
	case step.ManualReboot:
		return result, s.machines.ForgetBoots(ctx)
	}
	return result, nil
}
