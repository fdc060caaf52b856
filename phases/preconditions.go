package phases

import (
	"context"
	"slices"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

const awaitedRest = "the nodes that are being updated to finish"

// HoldsPools reports whether the task's step may have the pools paused just now: from its
// start until they target it or, if it leaves the reboots to the next step, to its end.
func (t Task) HoldsPools() bool {
	step := t.Step()
	if step.Takes(migrations.HoldPools) {
		return true
	}
	if t.targets().IsZero() {
		return false
	}
	switch t.Workflow.Phase {
	case machine.Validating, machine.Rendering, machine.RollingOut:
		return true
	}
	leavesRebootsToNextStep := step.Machines.IsZero()
	return leavesRebootsToNextStep
}

// awaitPreconditions runs a check of the step's preconditions. While they are
// unmet the pools must run, since the step may be waiting for their nodes.
func (s scope) awaitPreconditions(ctx context.Context, check phaseFunc) (Result, error) {
	result, err := check(ctx)
	if err != nil {
		return result, err
	}
	if result.Done || !s.HoldsPools() || s.sent() {
		return result, nil
	}
	return result, s.machines.StepWaits(ctx)
}

// sent reports whether the step is on its way to an operator that will act on it, whatever its preconditions say now.
func (s scope) sent() bool {
	remote, isRemote := s.driver.(interface{ Sent(Task) bool })
	return isRemote && s.Workflow.Phase.StepBegun() && remote.Sent(s.Task)
}

// preconditions is done when the machines are ready for the step to take effect.
func (s scope) preconditions(ctx context.Context, read readMachines) (Result, error) {
	step := s.Step()
	if s.dropsHeldMigration() {
		return s.migrationRendered(ctx, read)
	}
	if step.Requires.IsZero() && !step.Quiet {
		return Result{Done: true}, nil
	}
	snapshot, err := read(ctx)
	if err != nil {
		return Result{}, err
	}
	if !step.Requires.IsZero() {
		verdict := snapshot.Reached(step.Requires, s.wait())
		if !verdict.Done {
			return resultOf(verdict), nil
		}
	}
	if !step.Quiet {
		return Result{Done: true}, nil
	}
	return s.poolsQuiet(ctx, snapshot)
}

// poolsQuiet is done when every pool is idle and healthy, or is busy only with this very step.
func (s scope) poolsQuiet(ctx context.Context, snapshot *mco.Snapshot) (Result, error) {
	// The MCO acts on the cluster config at once, and the step may have written that before a crash.
	dualStack := s.Step().Machines.DualStack
	conversionUnderWay := dualStack != nil && *dualStack == snapshot.ToldDualStack()
	if conversionUnderWay {
		return Result{Done: true}, nil
	}
	judge := snapshot.Quiet
	if s.Step().Takes(migrations.SetPods) {
		judge = snapshot.Idle
	}
	quiet := resultOf(judge(s.wait()))
	mayHavePausedPools := s.Workflow.Phase.StepBegun() && s.HoldsPools()
	if quiet.Done || !mayHavePausedPools {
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

// atRest is done when no node is in the middle of an update.
func (s scope) atRest(ctx context.Context, read readMachines) (Result, error) {
	if s.Step().Takes(migrations.SetPods) {
		return s.noNodeUpdating(ctx, read)
	}
	snapshot, err := read(ctx)
	if err != nil {
		return Result{}, err
	}
	updatesNodes := func(pool mco.PoolProgress) bool { return len(pool.Active) > 0 }
	busy := slices.ContainsFunc(snapshot.Progress(s.Step().Machines), updatesNodes)
	return Result{Done: !busy, Message: awaitedRest}, nil
}
