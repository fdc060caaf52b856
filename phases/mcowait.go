package phases

import (
	"context"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/machine"
)

type readMachines func(context.Context) (*mco.Snapshot, error)

// waitForMachines is done when every node has booted a config that carries the step.
func (s scope) waitForMachines(ctx context.Context) (Result, error) {
	if s.Step().ManualReboot {
		return s.waitForManualReboots(ctx)
	}
	return s.finished(ctx, s.machines.Machines)
}

func (s scope) finished(ctx context.Context, read readMachines) (Result, error) {
	goal := s.Step().Machines
	if goal.IsZero() {
		return Result{Done: true}, nil
	}
	snapshot, err := read(ctx)
	if err != nil {
		return Result{}, err
	}
	return resultOf(snapshot.Finished(goal, s.wait())), nil
}

// gate is done when the machines are ready for the step to take effect.
func (s scope) gate(ctx context.Context, read readMachines) (Result, error) {
	step := s.Step()
	if step.Requires.IsZero() && !step.Quiet {
		return Result{Done: true}, nil
	}
	snapshot, err := read(ctx)
	if err != nil {
		return Result{}, err
	}
	if !step.Requires.IsZero() {
		if verdict := snapshot.Reached(step.Requires, s.wait()); !verdict.Done {
			return resultOf(verdict), nil
		}
	}
	// The MCO acts on the cluster config at once. If that was written before a crash, it is this step that keeps the pools busy.
	if dual := step.Machines.DualStack; !step.Quiet || dual != nil && *dual == snapshot.ToldDualStack() {
		return Result{Done: true}, nil
	}
	quiet := resultOf(snapshot.Quiet(s.wait()))
	if quiet.Done || s.Workflow.Phase != machine.Rendering || !s.HoldsPools() {
		return quiet, nil
	}
	// Once the step has paused the pools, it is its own MachineConfigs that leave them behind their targets.
	paused, err := s.machines.PausedPools(ctx)
	if err != nil {
		return Result{}, err
	}
	if len(paused) > 0 {
		return Result{Done: true}, nil
	}
	return quiet, nil
}

// confirmed asks the cache first, and the API server only to confirm a yes.
func (s scope) confirmed(ctx context.Context, test func(context.Context, readMachines) (Result, error)) (Result, error) {
	if result, err := test(ctx, s.machines.Machines); err != nil || !result.Done {
		return result, err
	}
	return test(ctx, s.machines.FreshMachines)
}

func (s scope) wait() mco.Wait { return mco.Wait{Since: s.Workflow.PhaseSince, Now: s.Now} }

func resultOf(v mco.Verdict) Result {
	result := Result{Done: v.Done, Message: v.Message, Progress: v.Key}
	if v.Block != nil {
		result.Blocked = &machine.Mark{Cause: v.Block.Cause, Message: v.Block.Message, Next: v.Block.Next}
	}
	return result
}
