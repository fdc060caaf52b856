package addons

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
)

// pass is one run of the loop: take the edit in, advance the workflow, repair drift.
type pass struct {
	*Reconciler
	view *View

	// refusal is why the spec in the cluster is not acted on.
	refusal *migrations.Refusal
	// queued is set while the spec waits for the running workflow to end.
	queued bool
	// migration is set while pods must not be restarted.
	migration *machine.Mark
	report    *apply.Report
	// fault is what is wrong with the objects, and retry the error that asks for another try at them.
	fault *machine.Mark
	retry error
}

func (p *pass) run(ctx context.Context) (err error) {
	if p.migration, err = p.Client.migration(ctx); err != nil {
		return err
	}
	if err := p.intake(ctx); err != nil {
		return err
	}
	wasRunning := p.view.Records.Running() != nil
	if err := p.runner().Run(ctx, p.runPhase); err != nil {
		return err
	}
	// An edit may have waited behind the workflow that has just ended.
	if wasRunning && p.view.Records.Running() == nil && p.queued {
		p.report = nil
		return p.run(ctx)
	}
	if p.view.Records.Applied == nil {
		return nil
	}
	return p.converge(ctx)
}

func (p *pass) runPhase(ctx context.Context, w *Workflow) (phases.Result, error) {
	switch w.Phase {
	case machine.Validating:
		return p.validate(ctx, w.Plan)
	case machine.Rendering:
		// It is saved with the move, so what is applied and the workflow's place never disagree.
		p.view.Records.Applied = &w.Plan.To
	case machine.RollingOut:
		return p.rollOut(ctx, w.Plan)
	}
	// Add-ons reboot no machine, and leave nothing to finalize.
	return phases.Result{Done: true}, nil
}

func (p *pass) validate(ctx context.Context, plan Plan) (phases.Result, error) {
	migration, err := p.Client.MigrationBlock(ctx, plan)
	if err != nil {
		return phases.Result{}, err
	}
	if migration != nil {
		return awaitMigration(migration), nil
	}
	occupied, err := p.Client.Occupied(ctx, plan)
	return phases.Result{Done: occupied == nil, Message: "the objects' names to be free", Blocked: occupied}, err
}

func awaitMigration(mark *machine.Mark) phases.Result {
	return phases.Result{Message: "the network migration to end", Blocked: mark}
}

// rollOut waits for the workloads that the plan touches, and no others: each add-on works without the rest.
func (p *pass) rollOut(ctx context.Context, plan Plan) (phases.Result, error) {
	if err := p.converge(ctx); err != nil {
		return phases.Result{}, err
	}
	if p.retry != nil {
		waiting := phases.Result{Message: "every object to be applied or removed", Blocked: p.fault}
		return waiting, nil //nolint:nilerr // the mark reports it
	}
	touched := slices.Concat(plan.Objects.Created, plan.Objects.Changed)
	lagging := p.report.Lagging(func(s workload.State) bool {
		untouched := !slices.Contains(touched, fmt.Sprintf("%s %s/%s", s.Kind, s.Namespace, s.Name))
		// In a migration some node is down at any moment, so waiting for every pod would mean waiting for its end.
		enoughDuringMigration := p.migration != nil && s.Current() && s.Available > 0
		return untouched || s.RolledOut() || enoughDuringMigration
	})
	if len(lagging) > 0 && p.report.Behind && plan.RestartsPods() {
		return awaitMigration(p.migration), nil
	}
	message, key := workload.Describe(lagging)
	return phases.Result{Done: len(lagging) == 0, Message: message, Progress: key, Blocked: p.fault}, nil
}

// converge makes the objects those of the applied State, once in a pass.
func (p *pass) converge(ctx context.Context) error {
	if p.report != nil {
		return nil
	}
	objects, err := p.view.Applied().Objects(p.Client.Platform)
	if err != nil {
		return err
	}
	if p.report, err = p.Operands.Converge(ctx, objects, p.migration != nil); err != nil {
		return err
	}
	pruning := p.Operands.Prune(ctx, objects)
	p.retry = errors.Join(p.report.Failure, pruning)
	switch {
	case p.report.Failure != nil:
		p.fault = apply.FailureMark(p.report.Failure)
		p.fault.Cause = failedToApply
	case pruning != nil:
		p.fault = &machine.Mark{
			Cause: names.CauseFailedToDeleteObjects, Message: pruning.Error(),
			Next: "remove the cause; the operator tries again by itself",
		}
	case p.report.Stuck != nil:
		p.fault = new(*p.report.Stuck)
		if !p.Client.Platform.OpenShift {
			p.fault.Next = strings.Replace(p.fault.Next, "oc ", "kubectl ", 1)
		}
	case len(p.report.Misfits) > 0:
		p.fault = p.report.MisfitMark()
	}
	return nil
}
