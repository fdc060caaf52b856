package workflow

import (
	"context"
	"errors"
	"slices"

	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/workflow/gate"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
)

// runGuarded runs a phase, and holds the workflow back wherever the cluster is not fit for it to go on.
func (n *Network) runGuarded(ctx context.Context, driver phases.Driver, w *store.Workflow) (phases.Result, error) {
	if w.Aborting() {
		return n.runWayBack(ctx, driver, w)
	}
	result, err := n.RunPhase(ctx, driver, w)
	if err != nil {
		return result, err
	}
	if result.Done && w.Phase == machine.Validating {
		return n.admitStep(ctx, driver, w)
	}
	return n.explainWait(ctx, result)
}

// explainWait names an orphaned pause as the reason for a wait that has no other.
func (n *Network) explainWait(ctx context.Context, result phases.Result) (phases.Result, error) {
	if result.Done || result.Failed || result.Blocked != nil {
		return result, nil
	}
	var err error
	result.Blocked, err = n.OrphanedPause(ctx)
	return result, err
}

// admitStep is done unless a blocker stands in the way of the step that is about to start.
func (n *Network) admitStep(ctx context.Context, driver phases.Driver, w *store.Workflow) (phases.Result, error) {
	task := phases.Task{Workflow: w, Applied: n.view.Records.Applied}
	step := task.Step()
	beginsLiveChange := step.Takes(migrations.SetPods) && step.Quiet
	alreadyApplied := task.Accepted() && step.Hosts == nil && !beginsLiveChange
	repairs := task.Before() == nil || step.AllowsAll()
	if alreadyApplied || repairs {
		return phases.Result{Done: true}, nil
	}
	blocker, err := n.firstBlocker(ctx, driver, w)
	if err != nil {
		return phases.Result{}, err
	}
	if blocker == nil {
		return phases.Result{Done: true}, nil
	}
	return phases.Result{Message: "the cluster to be ready for this change", Blocked: blocker}, n.EnforceGate(ctx, gate.StepWaits)
}

// remoteDriver works through another operator, which may have reasons of its own not to start a plan.
type remoteDriver interface {
	Obstacles(context.Context, migrations.Plan) ([]machine.Mark, error)
}

func (n *Network) firstBlocker(ctx context.Context, driver phases.Driver, w *store.Workflow) (*machine.Mark, error) {
	if w.Step > 1 || Migrates(w.Plan) {
		orphaned, err := n.OrphanedPause(ctx)
		if err != nil {
			return nil, err
		}
		if orphaned != nil {
			return orphaned, nil
		}
	}
	upgrade, err := n.upgradeInTheWay(ctx, driver, w)
	if err != nil {
		return nil, err
	}
	if upgrade != nil {
		return upgrade, nil
	}
	remote, isRemote := driver.(remoteDriver)
	facts, err := preflight.GatherForStep(ctx, n.cluster, n.view, w, !isRemote)
	if err != nil {
		return nil, err
	}
	if isRemote && w.Step == 1 {
		obstacles, err := remote.Obstacles(ctx, w.Plan)
		if err != nil {
			return nil, err
		}
		facts.Operator = append(facts.Operator, obstacles...)
	}
	blockers := preflight.Judge(facts).Of(preflight.Blocker)
	if len(blockers) == 0 {
		return nil, nil
	}
	mark := &machine.Mark{Cause: blockers[0].Cause, Message: blockers[0].Message, Next: blockers[0].Next}
	if mark.Cause == preflight.BudgetNeverAllows {
		mark.Next += " to cnoctl approve"
	}
	return mark, nil
}

// runWayBack runs a phase of an abort, which no blocker holds up. A write of the plan that it undoes may
// arrive late, so our MachineConfigs are undone again if need be, and it ends only once no node has their files.
func (n *Network) runWayBack(ctx context.Context, driver phases.Driver, w *store.Workflow) (phases.Result, error) {
	undone := undoneHostStep(w)
	if undone != nil {
		err := n.keepHostConfig(ctx, *undone.Hosts)
		if denial, denied := errors.AsType[deniedWrite](err); denied {
			return stepRefused(describeDenial(denial)), nil
		}
		if err != nil {
			return phases.Result{}, err
		}
	}
	result, err := n.RunPhase(ctx, driver, w)
	if err != nil {
		return result, err
	}
	ending := result.Done && w.Phase == machine.Finalizing && w.Step == w.Plan.Len()
	if !ending || undone == nil {
		return n.explainWait(ctx, result)
	}
	snapshot, err := n.cluster.FreshMachines(ctx)
	if err != nil {
		return phases.Result{}, err
	}
	wait := mco.Wait{Since: w.PhaseSince, Now: n.Now(), Left: w.Schedule.Left}
	verdict := snapshot.Finished(migrations.Machines{NoFiles: undone.Machines.NoFiles}, wait)
	result = phases.Result{Done: verdict.Done, Message: verdict.Message, Progress: verdict.Key}
	if block := verdict.Block; block != nil {
		result.Blocked = &machine.Mark{Cause: block.Cause, Message: block.Message, Next: block.Next}
	}
	return result, nil
}

// undoneHostStep returns the latest step that has changed our MachineConfigs; nil if none has.
func undoneHostStep(w *store.Workflow) *migrations.Step {
	inEffect := w.Step - 1
	if w.Phase.StepTookEffect() {
		inEffect++
	}
	for _, step := range slices.Backward(w.Plan.Steps[:inEffect]) {
		if step.Hosts != nil {
			return &step
		}
	}
	return nil
}

func (n *Network) keepHostConfig(ctx context.Context, hosts migrations.HostConfig) error {
	client := n.cluster.ActingOn(n.view).MachineClient()
	inPlace, err := client.HasHostConfig(ctx, hosts)
	if err != nil {
		return err
	}
	if inPlace {
		return nil
	}
	return markDenial(client.SetHostConfig(ctx, hosts))
}
