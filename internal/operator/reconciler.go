// Package operator is the in-cluster controller: it turns edits into workflows, advances them and reports.
package operator

import (
	"context"
	"errors"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver/native"
	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/operator/controllers"
	"github.com/cnoctl/cnoctl/internal/release"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/status"
)

// Watches wake the loop. The timers are a safety net, and notice deadlines that have passed.
const (
	idleResync    = 3 * time.Minute
	runningResync = 30 * time.Second
	soon          = 100 * time.Millisecond
	afterRace     = 10 * time.Millisecond
)

// Reconciler reconciles the one network that a cluster has.
type Reconciler struct {
	cluster  *cluster.Cluster
	renderer *native.Renderer
	metrics  *status.Metrics
	// faults are those of the controllers that run beside this one.
	faults controllers.Faults
	// grace runs while passes or applies fail.
	grace   controllers.GraceTimer
	settled settled
	// workflowEnded, if set, is called once for each workflow that is found ended. lastEnded is the ID of the latest.
	workflowEnded func()
	lastEnded     string
}

// NewReconciler returns a Reconciler with empty memory.
func NewReconciler(c *cluster.Cluster, applier *apply.Applier, release release.Release, metrics *status.Metrics) *Reconciler {
	return &Reconciler{cluster: c, renderer: native.NewRenderer(c, applier, release), metrics: metrics}
}

// Reconcile runs one pass.
func (r *Reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	again, err := r.reconcile(ctx)
	if store.Raced(err) {
		return reconcile.Result{RequeueAfter: afterRace}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

func (r *Reconciler) reconcile(ctx context.Context) (again time.Duration, err error) {
	view, err := r.cluster.Read(ctx)
	p := &pass{Reconciler: r, view: view}
	if damaged, is := errors.AsType[*store.DamagedError](err); is {
		return idleResync, p.publishFault(ctx, &machine.Mark{Cause: names.CauseUnreadableRecord, Message: damaged.Error()})
	}
	if err != nil {
		return 0, err
	}
	p.runner = workflow.ForNetwork(r.cluster, view, r.metrics)
	err = p.run(ctx)
	if !store.Raced(err) {
		err = errors.Join(err, p.runner.CloseUnwatchedWindows(ctx))
	}
	// After an error the workflow in memory may be ahead of the stored one, so nothing is published from it.
	if err != nil {
		return 0, errors.Join(err, p.publishFailure(ctx, err))
	}
	if err := p.publish(ctx); err != nil {
		return 0, err
	}
	r.noteEnd(view.Records.Current)
	if p.report == nil {
		return p.nextPass(), nil
	}
	return p.nextPass(), errors.Join(p.report.Failure, p.report.Broken)
}

func (r *Reconciler) noteEnd(w *store.Workflow) {
	newlyEnded := w != nil && w.Phase.Ended() && w.ID != r.lastEnded
	if newlyEnded && r.workflowEnded != nil {
		r.lastEnded = w.ID
		r.workflowEnded()
	}
}

// nextPass is how long the loop may sleep if no watch wakes it.
func (p *pass) nextPass() time.Duration {
	if p.report != nil && p.report.Early {
		return soon
	}
	again := idleResync
	if p.view.Records.Running() != nil {
		again = runningResync
	}
	if poll := p.cluster.NextLook(); poll != 0 {
		again = poll
	}
	if look := p.renderer.NextLook(); !look.IsZero() {
		again = min(again, max(look.Sub(p.cluster.Now()), soon))
	}
	if change := p.runner.NextWindowChange(); !change.IsZero() {
		again = min(again, max(change.Sub(p.cluster.Now()), afterRace))
	}
	return again
}
