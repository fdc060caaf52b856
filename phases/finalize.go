package phases

import "context"

// finalize closes a step. Success is announced only on a fresh reading of the
// machines; between steps, the next one's gate makes that reading.
func (s scope) finalize(ctx context.Context) (Result, error) {
	result, err := s.driver.Finalize(ctx, s.Task)
	if err == nil && result.Done && s.Workflow.Step == s.Workflow.Plan.Len() {
		result, err = s.confirmed(ctx, s.finished)
	}
	switch step := s.Step(); {
	case err != nil || !result.Done:
	case step.HostMTU != 0:
		err = s.machines.RecordHostMTU(ctx, step.HostMTU, s.Workflow.ID)
	case step.ManualReboot:
		err = s.machines.ForgetBoots(ctx)
	}
	return result, err
}
