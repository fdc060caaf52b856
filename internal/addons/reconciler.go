package addons

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/status"
)

// Watches wake the loop. The timers notice what none of them covers, such as another operator leaving.
const (
	idleResync    = time.Minute
	runningResync = 10 * time.Second
	soon          = 100 * time.Millisecond
	untilServed   = 2 * time.Second
)

// Reconciler turns edits of the NetworkAddonsConfig into workflows, advances them and reports.
// It keeps nothing that a restart would lose.
type Reconciler struct {
	Client   *Client
	Operands *Operands
	Release  Release
	// Metrics may be nil.
	Metrics *status.Metrics
	as      Who
}

// NewReconciler returns the Reconciler of an operator that runs as Native or Alone.
func NewReconciler(c *Client, as Who, release Release) *Reconciler {
	return &Reconciler{Client: c, Operands: NewOperands(c.Cluster), Release: release, as: as}
}

// Reconcile runs one pass.
func (r *Reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	again, err := r.reconcile(ctx)
	if store.Raced(err) {
		return reconcile.Result{RequeueAfter: soon}, nil
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: again}, nil
}

func (r *Reconciler) reconcile(ctx context.Context) (time.Duration, error) {
	view, err := r.Client.Read(ctx)
	switch {
	case err != nil:
		return 0, err
	case view.Unserved:
		return untilServed, r.Client.create(ctx, api.CRD())
	case view.Unused():
		return idleResync, nil
	}
	owner, err := r.Client.Owner(ctx)
	if err != nil {
		return 0, err
	}
	outranked := owner.Who == KubeVirt || (owner.Who == Native && r.as != Native)
	if outranked {
		return idleResync, nil
	}
	p := &pass{Reconciler: r, view: view}
	if view.Damage != nil {
		p.fault = &machine.Mark{Cause: names.CauseUnreadableRecord, Message: view.Damage.Error()}
		return idleResync, p.publish(ctx)
	}
	if err := p.run(ctx); err != nil {
		return 0, errors.Join(err, p.publishFailure(ctx, err))
	}
	if err := p.publish(ctx); err != nil {
		return 0, err
	}
	again := idleResync
	if view.Records.Running() != nil {
		again = runningResync
	}
	if look := r.Operands.NextLook(); !look.IsZero() {
		again = min(again, max(look.Sub(r.Client.Cluster.Now()), soon))
	}
	return again, p.retry
}

// publishFailure reports a pass that failed. The record is read again, since the one in memory may be ahead of it.
func (p *pass) publishFailure(ctx context.Context, failure error) (err error) {
	if store.Raced(failure) || kube.Unreachable(failure) {
		return nil
	}
	if p.view, err = p.Client.Read(ctx); err != nil {
		return err
	}
	p.fault = &machine.Mark{Cause: failedToApply, Message: failure.Error()}
	return p.publish(ctx)
}

// CreateNamespace creates the add-ons' namespace if it is absent.
func (c *Client) CreateNamespace(ctx context.Context) error {
	onlyNamespace, err := State{}.Objects(c.Platform)
	if err != nil {
		return err
	}
	return c.create(ctx, onlyNamespace[0])
}

// create leaves an object that exists as it is.
func (c *Client) create(ctx context.Context, obj client.Object) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	wanted := &unstructured.Unstructured{Object: fields}
	err = c.Cluster.Live.Get(ctx, client.ObjectKeyFromObject(obj), wanted.DeepCopy())
	if kube.Absent(err) {
		err = c.Cluster.Live.Create(ctx, wanted, client.FieldOwner(names.FieldManager))
	}
	if client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("creating %s: %w", obj.GetName(), err)
	}
	return nil
}
