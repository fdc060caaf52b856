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
	"github.com/cnoctl/cnoctl/internal/specdiff"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
)

// refusalWait is how long a complaint that was there before may stand before it
// counts as stock's answer to our patch: three passes of about 27 seconds.
const refusalWait = 90 * time.Second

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
	const awaited = "the network operator to accept the change"
	// A patch left for an absent operator would take effect whenever it returns, past every gate.
	if absent, err := d.absent(ctx); err != nil || absent != nil {
		return phases.Result{Message: awaited, Blocked: absent}, err
	}
	if behind, err := d.wouldSkipHostSupport(ctx, t); err != nil || behind.message != "" {
		return phases.Result{Message: behind.message, Blocked: behind.blocked}, err
	}
	if patched, err := d.cluster.Edit(ctx, d.view, wanted); err != nil || patched {
		return phases.Result{Message: awaited}, err
	}
	if t.Workflow.Plan.Kind == migrations.ForceReset && t.Workflow.Step == 1 && t.Workflow.Phase == machine.Rendering {
		if err := d.forget(ctx, t); err != nil {
			return phases.Result{}, err
		}
	}
	if complaint := d.refusal(t); complaint != "" {
		return phases.Result{Failed: true, Message: "the network operator refused the change: " + complaint}, d.withdraw(ctx, t, written)
	}
	return d.waiting(ctx, t, awaited)
}

// forget deletes applied-cluster. Stock does not notice that, and may be backing off for a quarter of an hour.
func (d *Driver) forget(ctx context.Context, t phases.Task) error {
	if err := d.view.Ledger.DeleteApplied(ctx); err != nil {
		return err
	}
	return d.wake(ctx, t, "deleted "+t.Workflow.Basis)
}

// refusal returns stock's own words if it has refused the spec as it now stands.
func (d *Driver) refusal(t phases.Task) string {
	degraded := d.view.Condition(operv1.OperatorStatusTypeDegraded)
	if degraded.Status != operv1.ConditionTrue || degraded.Reason != invalidOperatorConfig && degraded.Reason != invalidClusterConfig {
		return ""
	}
	// Degraded outlives its cause by a whole pass.
	if degraded.Message == t.Workflow.Standing && t.Now.Sub(t.Workflow.PhaseSince) < refusalWait {
		return ""
	}
	return degraded.Message
}

// withdraw takes a refused first step back out of the user's spec, so that stock is not left degraded.
func (d *Driver) withdraw(ctx context.Context, t phases.Task, written *operv1.NetworkSpec) error {
	if !t.Workflow.CanReject() || t.Workflow.Plan.Kind == migrations.ForceReset {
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
			return phases.Result{}, err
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
		return phases.Result{}, err
	}
	if t.Step().Reboots {
		if behind, err := d.workloadsLag(ctx, anyWorkload); err != nil || behind.message != "" {
			return phases.Result{Message: behind.message, Progress: behind.key}, err
		}
	}
	// An operator that is dead or Unmanaged keeps its last conditions, so those alone prove nothing.
	result, err := d.waiting(ctx, t, "the network operator to report that it is healthy")
	if err != nil || result.Blocked != nil || d.view.Condition(operv1.OperatorStatusTypeDegraded).Status == operv1.ConditionTrue {
		return result, err
	}
	return phases.Result{Done: true}, nil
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
	return d.view.Ledger.Touch(ctx, fmt.Sprintf("%s step %d minute %d: %s", w.ID, w.Step, t.Now.Sub(w.PhaseSince)/time.Minute, cause))
}
