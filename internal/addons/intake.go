package addons

import (
	"context"
	"errors"
	"time"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/status"
)

// Runner returns the engine's runner over one reading of the add-ons' records. Metrics may be nil.
func (c *Client) Runner(v *View, metrics *status.Metrics) workflow.Runner[Plan] {
	events := workflow.Announcer{
		Cluster: c.Cluster, Metrics: metrics, Namespace: names.AddonsNamespace, ConfigMap: names.AddonsRecord,
	}
	return workflow.Runner[Plan]{
		Records: v.Records, Now: c.Cluster.Now,
		Moved:  func(ctx context.Context, w *Workflow) { events.Announce(ctx, Outline(w)) },
		Marked: func(ctx context.Context, w *Workflow, mark machine.Mark) { events.AnnounceMark(ctx, Outline(w), mark) },
	}
}

func (p *pass) runner() workflow.Runner[Plan] { return p.Client.Runner(p.view, p.Metrics) }

// intake starts the workflow that the spec asks for. A valid edit replaces the running
// one, so that a bad rollout can be put right; a refused edit disturbs nothing.
func (p *pass) intake(ctx context.Context) error {
	plan, err := p.Client.planEdit(ctx, p.view, p.Release)
	p.refusal, _ = errors.AsType[*migrations.Refusal](err)
	if err != nil && p.refusal == nil {
		return err
	}
	decision := decide(p.view, plan, p.refusal)
	p.queued = decision == workflow.Queue
	if decision == workflow.Supersede && p.view.Records.Running().Aborting() {
		if err := p.checkObjectFresh(ctx); err != nil {
			return err
		}
	}
	switch {
	case decision == workflow.Reject:
		return p.reject(ctx)
	case decision == workflow.Supersede && plan.Len() == 0:
		running := p.view.Records.Running()
		return p.runner().Move(ctx, func(now time.Time) error { return running.Supersede("the edit was taken back", now) })
	case decision == workflow.Start, decision == workflow.Supersede:
		w, err := p.view.next(plan, p.Client.Cluster.Now())
		if err != nil {
			return err
		}
		return p.begin(ctx, w)
	}
	return nil
}

// checkObjectFresh returns store.ErrStale if the spec has changed since the pass read it. The object is read
// before the record, so a whole abort can fall between the two, and the aborted spec then looks like a new edit.
func (p *pass) checkObjectFresh(ctx context.Context) error {
	fresh, err := p.Client.Read(ctx)
	if err != nil {
		return err
	}
	if SpecRevision(fresh.Object) != SpecRevision(p.view.Object) {
		return store.ErrStale
	}
	return nil
}

// decide is the engine's decision on the spec that the cluster holds.
func decide(v *View, plan Plan, refusal *migrations.Refusal) workflow.Decision {
	last, running := v.Records.Current, v.Records.Running()
	// Add-ons need no workflow to confirm what is applied.
	state := workflow.Confirmed
	if running != nil {
		state = workflow.StateOf(running, running.Paused == nil)
	}
	request := workflow.Request{Precedence: workflow.Replaces}
	switch {
	case refusal != nil:
		request.Outcome = workflow.Refused
		request.Answered = last != nil && last.Phase == machine.Rejected && last.Basis == SpecRevision(v.Object)
	case running != nil && running.Plan.SameGoal(plan):
		request.Answered = true
	case plan.Len() == 0:
		request.Outcome = workflow.NoChange
	}
	return workflow.Decide(state, request)
}

// reject records the refused edit.
func (p *pass) reject(ctx context.Context) error {
	plan, now := Plan{Kind: Update, Summary: "Apply the edit"}, p.Client.Cluster.Now()
	if p.view.Applied().Spec == nil {
		plan.Kind = Install
	}
	w, err := p.view.next(plan, now)
	if err != nil {
		return err
	}
	if err := w.Reject(p.refusal.Error(), now); err != nil {
		return err
	}
	return p.begin(ctx, w)
}

func (p *pass) begin(ctx context.Context, w *Workflow) error {
	if p.view.Records.Current == nil {
		if err := p.Client.CreateNamespace(ctx); err != nil {
			return err
		}
	}
	return p.runner().Replace(ctx, w)
}
