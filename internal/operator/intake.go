package operator

import (
	"context"
	"errors"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/driver/native"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// proposal is the planner's answer to the user's spec.
type proposal struct {
	plan    migrations.Plan
	refusal *migrations.Refusal
	// hostMTU is what the planner knew when it refused; zero if nothing.
	hostMTU uint32
}

// intake turns an edit of the user's spec into a workflow.
func (p *pass) intake(ctx context.Context, driver *native.Driver) error {
	records := p.view.Records
	// A step of this very pass may have edited the cluster config since the merge.
	desired, _ := p.view.Desired()
	// Planning reads every node, so it is skipped where no plan could start.
	decision, err := decideUnplanned(records.Current, desired)
	if err != nil {
		return err
	}
	p.queued = decision == workflow.Queue
	if decision == workflow.Queue || decision == workflow.Join {
		return nil
	}
	if records.Unreadable != nil {
		return nil //nolint:nilerr // reported as Degraded
	}
	proposed, err := p.propose(ctx, driver, desired)
	if err != nil {
		return err
	}
	p.probing, err = p.awaitsProbe(ctx, proposed)
	if err != nil {
		return err
	}
	if p.probing {
		return nil
	}
	return p.answer(ctx, proposed)
}

// answer acts on the decision about a planned edit.
func (p *pass) answer(ctx context.Context, proposed proposal) error {
	records := p.view.Records
	if proposed.refusal != nil {
		p.degrade(&machine.Mark{Cause: names.CauseInvalidOperatorConfig, Message: proposed.refusal.Error()})
	}
	plan := proposed.planToRecord(records.Applied)
	decision, err := decide(records.Current, proposed, plan)
	if err != nil {
		return err
	}
	p.queued = decision == workflow.Queue
	switch decision {
	case workflow.Start, workflow.Supersede, workflow.Reject:
		return p.begin(ctx, plan, proposed.refusal)
	case workflow.Ignore:
		if last := records.Current; last.Phase == machine.Rejected {
			p.degrade(&machine.Mark{Cause: names.CauseInvalidOperatorConfig, Message: last.Message})
		}
	}
	return nil
}

func (p *pass) begin(ctx context.Context, plan migrations.Plan, refusal *migrations.Refusal) error {
	if err := p.checkSpecIsCurrent(ctx); err != nil {
		return err
	}
	now := p.cluster.Now()
	plan = withLostProofs(plan, p.view.Records.Current)
	w, err := p.view.Records.Next(plan, p.view.LastEditor(), now)
	if err != nil {
		return err
	}
	if refusal != nil {
		if err := w.Reject(refusal.Error(), now); err != nil {
			return err
		}
	} else if !plan.NeedsApproval {
		w.Approve("")
	}
	if plan.Unchecked && plan.Len() > 1 && mayHaveHeldSteps(p.view.Records.Current, plan) {
		w.PauseBetweenSteps()
	}
	return p.runner.Replace(ctx, w)
}

// mayHaveHeldSteps reports whether the workflow whose record was lost may have waited for a person between its steps.
// It is nil if the journal was lost too. A mere doubt is then no reason to leave pods capped and pools paused.
func mayHaveHeldSteps(lost *store.Workflow, plan migrations.Plan) bool {
	if lost == nil {
		return !plan.Live() || plan.RebootsPerNode > 0
	}
	return store.ClosedAsOrphan(lost) && lost.PauseAfterStep
}

// checkSpecIsCurrent returns store.ErrStale if the user's spec has changed since the pass read it. The spec is
// read before the records, so a pass that stalled in between would take an aborted change for a new edit.
func (p *pass) checkSpecIsCurrent(ctx context.Context) error {
	fresh, err := p.cluster.ReadConfig(ctx)
	if err != nil {
		return err
	}
	planned, _ := p.view.Desired()
	current, _ := fresh.Desired()
	if !config.Equivalent(planned, current) {
		return store.ErrStale
	}
	return nil
}

// planToRecord is the plan of the workflow that would answer the proposal.
func (p proposal) planToRecord(applied *operv1.NetworkSpec) migrations.Plan {
	switch {
	case p.refusal != nil && applied == nil:
		return migrations.Plan{Kind: migrations.Install}
	case p.refusal != nil:
		return migrations.Plan{Kind: migrations.Update, From: applied}
	case p.plan.Len() == 0:
		return p.plan.Recheck()
	}
	return p.plan
}

// stateOf is the State of the newest workflow, as an edit meets it.
func stateOf(w *store.Workflow) workflow.State {
	if w == nil || w.Phase.Ended() {
		return workflow.StateOf(w, false)
	}
	// Until a workflow has written its own edit, the spec still asks for what it is to change, or to undo.
	editsSpec := len(w.Plan.Edit) > 0 || w.Aborting()
	editUnwritten := editsSpec && !workflow.TookEffect(w)
	// Undoing an edit must work while a blocker keeps it from starting.
	keptFromStarting := w.Step == 1 && w.Phase == machine.Validating && w.Blocked != nil
	return workflow.StateOf(w, (workflow.Replaceable(w) || keptFromStarting) && !editUnwritten)
}

// decideUnplanned is the decision on the user's spec, supposing that it has a plan with steps.
func decideUnplanned(newest *store.Workflow, desired *operv1.NetworkSpec) (workflow.Decision, error) {
	request := workflow.Request{Precedence: workflow.Replaces}
	if newest != nil && newest.Approved && !newest.Phase.Ended() {
		overtaken, err := workflow.Overtaken(newest, desired)
		if err != nil {
			return "", err
		}
		request.Answered = !overtaken
	}
	return workflow.Decide(stateOf(newest), request), nil
}

// decide is the decision on a planned edit.
func decide(newest *store.Workflow, proposed proposal, plan migrations.Plan) (workflow.Decision, error) {
	state, request := stateOf(newest), workflow.Request{Precedence: workflow.Replaces}
	rejected := newest != nil && newest.Phase == machine.Rejected
	if proposed.refusal != nil {
		request.Outcome, request.Answered = workflow.Refused, rejected && newest.Message == proposed.refusal.Error()
		return workflow.Decide(state, request), nil
	}
	if proposed.plan.Len() == 0 {
		request.Outcome = workflow.NoChange
	}
	// A plan that a phase has rejected would only be rejected again, without end.
	if rejected || state == workflow.AwaitingApproval {
		recorded, recordedErr := store.Digest(newest.Plan)
		wanted, wantedErr := store.Digest(plan)
		if err := errors.Join(recordedErr, wantedErr); err != nil {
			return "", err
		}
		request.Answered = recorded == wanted
	}
	return workflow.Decide(state, request), nil
}
