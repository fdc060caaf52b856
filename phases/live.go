package phases

import (
	"context"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// setsPodsAlone reports whether the step is a stage of a live change that keeps the spec. It looks accepted from the start.
func (t Task) setsPodsAlone() bool {
	return t.Step().Takes(migrations.SetPods) && config.Equivalent(t.Before(), t.Step().Spec)
}

// beginsLiveChange reports whether the step is the first to touch the pods.
func (t Task) beginsLiveChange() bool {
	return t.setsPodsAlone() && t.Step().Quiet && !t.Workflow.Aborting()
}

// dropsHeldMigration reports whether the step ends a migration that no node is to boot.
func (t Task) dropsHeldMigration() bool {
	return t.Step().Takes(migrations.HoldPools) &&
		config.MTUMigration(t.Before()) != nil && config.MTUMigration(t.Step().Spec) == nil
}

// migrationRendered is done once every pool targets the migration. If that were dropped any sooner, a target without it
// might only mean that the MCO has yet to render what it has read, and nodes would be picked after the pools' release.
func (s scope) migrationRendered(ctx context.Context, read readMachines) (Result, error) {
	snapshot, err := read(ctx)
	if err != nil {
		return Result{}, err
	}
	if undone := s.turnedBack(); undone != nil && snapshot.PoolsTarget(mco.Carrying(undone)) {
		return Result{Done: true}, nil
	}
	return resultOf(snapshot.Targeted(mco.Carrying(config.MTUMigration(s.Before())), s.wait())), nil
}

// turnedBack returns the migration that the step before has turned back, if it has. No config without a migration
// lies between the two, so either shows as much, and an abort need not wait for the MCO to notice the second.
func (t Task) turnedBack() *operv1.MTUMigration {
	turned := config.MTUMigration(t.Before()).Network
	if t.Workflow.Step < 2 || *turned.From != *turned.To {
		return nil
	}
	return config.MTUMigration(t.Workflow.Plan.SpecAfter(t.Workflow.Step - 2))
}

// releasePools checks and unpauses in one go. A runner that was away between the two might miss a new MachineConfig.
func (s scope) releasePools(ctx context.Context) (Result, error) {
	result, err := s.confirmed(ctx, s.releasable)
	if err != nil {
		return Result{}, err
	}
	// A pause between steps comes second, so that whoever resumes has been told what the pools would then do.
	if wait := s.awaitsPerson(); result.Done && wait != nil {
		result = *wait
	}
	if !result.Done {
		return result, s.machines.StepWaits(ctx)
	}
	return result, s.machines.StepReady(ctx)
}

// releasable is done once unpausing the pools reboots no node, or a person has been told that it does.
func (s scope) releasable(ctx context.Context, read readMachines) (Result, error) {
	snapshot, err := read(ctx)
	if err != nil {
		return Result{}, err
	}
	if verdict := snapshot.Targeted(mco.Carrying(nil), s.wait()); !verdict.Done {
		return resultOf(verdict), nil
	}
	behind := snapshot.Behind()
	if len(behind) == 0 || s.Workflow.Released >= s.Workflow.Step {
		return Result{Done: true}, nil
	}
	return Result{Message: "your confirmation", Blocked: &machine.Mark{
		Cause: names.CauseAwaitingConfirmation,
		Message: "the pods are done, but not every node of " + names.Counted("pool", behind) + " runs its target config, as when " +
			"an unrelated MachineConfig has arrived; unpausing the pools lets the MCO roll that out, which may drain and reboot nodes",
		Next: "cnoctl resume",
	}}, nil
}

// noNodeUpdating is done when the MCO has finished with every node that it had picked.
func (s scope) noNodeUpdating(ctx context.Context, read readMachines) (Result, error) {
	snapshot, err := read(ctx)
	if err != nil {
		return Result{}, err
	}
	busy := slices.ContainsFunc(snapshot.Work(migrations.Machines{}), func(pool mco.Work) bool { return pool.Updating })
	return Result{Done: !busy, Message: awaitedRest}, nil
}
