// Package stock is the driver for clusters that run the unmodified Cluster Network Operator.
//
// Stock has no observedGeneration, holds most failures back for two minutes and
// skips some work in silence. So nothing is assumed here: each answer rests on
// applied-cluster, on the operands themselves, or on a fence.
package stock

import (
	"cmp"
	"context"
	"fmt"
	"time"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
)

const awaitedAcceptance = "the network operator to accept the change"

// Driver carries steps out for one reading of the cluster.
type Driver struct {
	cluster *cluster.Cluster
	view    *cluster.View
}

// NewDriver returns the driver for one reading of the cluster.
func NewDriver(c *cluster.Cluster, view *cluster.View) *Driver {
	return &Driver{cluster: c, view: view}
}

// Render patches the step into the user's spec, and is done once applied-cluster shows it.
func (d *Driver) Render(ctx context.Context, t phases.Task) (phases.Result, error) {
	written, _ := d.view.Desired()
	wanted, err := specFor(t, written)
	if err != nil {
		return phases.Result{}, err
	}
	if t.Accepted() && config.Equivalent(wanted, written) {
		return phases.Result{Done: true}, nil
	}
	if config.LiveMigration(written) && !config.LiveMigration(t.Step().Spec) {
		return phases.Result{Failed: true, Message: "the network operator has begun a live migration of its own, which this step would overwrite"}, nil
	}
	// A patch left for an absent operator would take effect whenever it returns, past every gate.
	if absent, err := d.absent(ctx); err != nil || absent != nil {
		return phases.Result{Message: awaitedAcceptance, Blocked: absent}, err
	}
	if behind, err := d.wouldSkipHostSupport(ctx, t); err != nil || behind.message != "" {
		return phases.Result{Message: behind.message, Blocked: behind.blocked}, err
	}
	if err := d.tryEdit(ctx, t, wanted); err != nil {
		return workflow.AfterFailedEdit(d.view, t, err)
	}
	patched, err := d.cluster.Edit(ctx, d.view, wanted)
	if err != nil {
		return workflow.AfterFailedEdit(d.view, t, err)
	}
	if patched {
		return phases.Result{Message: awaitedAcceptance}, nil
	}
	return d.awaitVerdict(ctx, t, written)
}

// awaitVerdict follows a step that is in the user's spec, and that stock has not accepted yet.
func (d *Driver) awaitVerdict(ctx context.Context, t phases.Task, written *operv1.NetworkSpec) (phases.Result, error) {
	w := t.Workflow
	resets := w.Plan.Kind == migrations.ForceReset && w.Step == 1 && w.Phase == machine.Rendering
	if resets {
		if err := d.forget(ctx, t); err != nil {
			return phases.Result{}, err
		}
	}
	refusal := d.refusal(t)
	if refusal != "" && !resets {
		return phases.Result{Failed: true, Message: "the network operator refused the change: " + refusal}, d.withdraw(ctx, t, written)
	}
	result, err := d.waiting(ctx, t, awaitedAcceptance)
	if d.specComplaint() != "" {
		result.Progress = outwaitingComplaint
	}
	// Without its record stock may take the spec at any pass, so the workflow goes on following it.
	if refusal != "" {
		result.Blocked = cmp.Or(result.Blocked, d.degradedMark())
	}
	return result, err
}

// forget deletes applied-cluster. Stock does not notice that, and may be backing off for a quarter of an hour.
func (d *Driver) forget(ctx context.Context, t phases.Task) error {
	if err := d.view.Records.DeleteApplied(ctx); err != nil {
		return err
	}
	return d.wake(ctx, t, "deleted "+t.Workflow.Basis)
}

// withdraw takes a refused first step back out of the user's spec, so that stock is not left degraded.
func (d *Driver) withdraw(ctx context.Context, t phases.Task, written *operv1.NetworkSpec) error {
	if !t.Workflow.CanReject() {
		return nil
	}
	restored, err := specdiff.Carry(written, t.Before(), t.Step().Spec)
	if err != nil {
		return err
	}
	_, err = d.cluster.Edit(ctx, d.view, restored)
	return err
}

// Holds reports whether both specs still have the step. Stock acts on any edit at
// once, so someone who takes our patch out again has interrupted the change.
func (d *Driver) Holds(t phases.Task) bool { return t.Accepted() && d.Sent(t) }

// Sent reports whether the user's spec has the step.
func (d *Driver) Sent(t phases.Task) bool {
	written, _ := d.view.Desired()
	wanted, err := specFor(t, written)
	return err == nil && config.Equivalent(wanted, written)
}

// RollOut is done once the operands show the step.
func (d *Driver) RollOut(ctx context.Context, t phases.Task) (phases.Result, error) {
	for _, proof := range []func(context.Context, phases.Task) (lag, error){d.fenced, d.published, d.hostSupport, d.encryption, d.ipFamilies, d.rolledOut} {
		behind, err := proof(ctx, t)
		if err != nil {
			return afterFenceError(err)
		}
		if behind.message != "" {
			return d.catchUp(ctx, t, behind)
		}
	}
	return phases.Result{Done: true}, nil
}

// Finalize takes the fence away, and waits until stock and its operands are healthy.
func (d *Driver) Finalize(ctx context.Context, t phases.Task) (phases.Result, error) {
	if err := removeFence(ctx, d.cluster, d.view); err != nil {
		return afterFenceError(err)
	}
	if t.Step().Reboots {
		if behind, err := d.workloadsLag(ctx, anyWorkload); err != nil || behind.message != "" {
			return phases.Result{Message: behind.message, Progress: behind.key}, err
		}
	}
	// An operator that is dead or Unmanaged keeps its last conditions, so those alone prove nothing.
	result, err := d.waiting(ctx, t, "the network operator to report that it is healthy")
	if err != nil || result.Blocked != nil {
		return result, err
	}
	// Any complaint that is left stood before the workflow began. It matters only if stock's passes fail over it.
	degraded := d.view.Condition(operv1.OperatorStatusTypeDegraded)
	if degraded.Status != operv1.ConditionTrue || !failsPasses(degraded.Reason) {
		return phases.Result{Done: true}, nil
	}
	mayBeStale := degraded.Reason == invalidOperatorConfig && t.Now.Sub(t.Workflow.PhaseSince) < refusalWait
	if !mayBeStale {
		result.Blocked = d.degradedMark()
	}
	return result, nil
}

// lag is what stock has still to do. The zero value is nothing.
type lag struct {
	message, key string
	// wake is set where stock would otherwise sit out its three-minute timer. A new value wakes it again.
	wake string
	// blocked is set where only a person can end the wait.
	blocked *machine.Mark
}

func (d *Driver) catchUp(ctx context.Context, t phases.Task, behind lag) (phases.Result, error) {
	if behind.wake != "" {
		if err := d.wake(ctx, t, behind.wake); err != nil {
			return phases.Result{}, err
		}
	}
	result, err := d.waiting(ctx, t, behind.message)
	result.Progress, result.Blocked = behind.key, cmp.Or(result.Blocked, behind.blocked)
	return result, err
}

// waiting says what is awaited and, if stock cannot deliver it, why.
func (d *Driver) waiting(ctx context.Context, t phases.Task, message string) (phases.Result, error) {
	blocked, err := d.absent(ctx)
	if err == nil && blocked == nil {
		// The user's spec, not the step's: stock also acts on edits made since the plan.
		blocked, err = d.fault(ctx, &d.view.Operator.Spec, t.Workflow.Standing)
	}
	// Nothing tells stock of a new namespace, and after many failed passes it backs off for a quarter of an hour.
	if was := t.Workflow.Blocked; err == nil && blocked == nil && was != nil && was.Cause == causeAdditionalNetwork {
		err = d.wake(ctx, t, "the namespace exists")
	}
	return phases.Result{Message: message, Blocked: blocked}, err
}

// wake starts a pass, once for each cause and again each minute that the cause lasts.
func (d *Driver) wake(ctx context.Context, t phases.Task, cause string) error {
	w := t.Workflow
	return d.view.Records.Touch(ctx, fmt.Sprintf("%s step %d minute %d: %s", w.ID, w.Step, t.Now.Sub(w.PhaseSince)/time.Minute, cause))
}
