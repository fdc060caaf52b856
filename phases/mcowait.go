package phases

import (
	"context"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// readMachines reads the machines, from the cache or from the API server.
type readMachines func(context.Context) (*mco.Snapshot, error)

// machineCheck judges the machines as one of the two reads them.
type machineCheck func(context.Context, readMachines) (Result, error)

// waitForMachines is done when every node has booted a config that carries the step.
func (s scope) waitForMachines(ctx context.Context) (Result, error) {
	if s.Step().ManualReboot {
		return s.waitForManualReboots(ctx)
	}
	if s.Step().Takes(migrations.SetPods) {
		return s.machines.SetPods(ctx, s.Workflow)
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

// confirmed runs a check on the cache first, and on the API server only to confirm a yes.
func (s scope) confirmed(ctx context.Context, check machineCheck) (Result, error) {
	cached, err := check(ctx, s.machines.Machines)
	if err != nil {
		return cached, err
	}
	if !cached.Done {
		return cached, nil
	}
	return check(ctx, s.machines.FreshMachines)
}

func (s scope) wait() mco.Wait {
	return mco.Wait{Since: s.Workflow.PhaseSince, Now: s.Now, Left: s.Workflow.Schedule.Left}
}

func resultOf(v mco.Verdict) Result {
	result := Result{Done: v.Done, Message: v.Message, Progress: v.Key}
	if v.Block != nil {
		result.Blocked = &machine.Mark{Cause: v.Block.Cause, Message: v.Block.Message, Next: v.Block.Next}
	}
	return result
}
