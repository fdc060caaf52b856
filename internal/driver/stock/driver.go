// Package stock is the driver for clusters that run the unmodified Cluster Network Operator.
//
// Stock has no observedGeneration, holds most failures back for two minutes and
// skips some work in silence. So nothing is assumed here: each answer rests on
// applied-cluster, on the operands themselves, or on a sync token.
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
	"github.com/cnoctl/cnoctl/internal/names"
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
	return &Driver{cluster: c.ActingOn(view), view: view}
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
		return failed("the network operator has begun a live migration of its own, which this step would overwrite"), nil
	}
	// A patch left for an absent operator would take effect whenever it returns, with no precondition checked.
	absent, err := d.Absent(ctx)
	if err != nil {
		return phases.Result{}, err
	}
	if absent != nil {
		return phases.Result{Message: awaitedAcceptance, Blocked: absent}, nil
	}
	behind, err := d.wouldSkipHostSupport(ctx, t)
	if err != nil {
		return phases.Result{}, err
	}
	if behind.exists() {
		return phases.Result{Message: behind.message, Blocked: behind.blocked}, nil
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
	// A step that is being put back has had its record deleted once, and must not again.
	phase := t.Workflow.Phase
	firstAttempt := phase.StepBegun() && !phase.StepTookEffect()
	dropsRecord := firstAttempt && t.Step().Takes(migrations.DropRecord)
	if dropsRecord {
		if refusal := beyondAllowed(t, written); refusal != nil {
			message := "the configuration holds more than this step allows: " + refusal.Error()
			return failed(message), d.withdraw(ctx, t, written)
		}
		if err := d.dropRecord(ctx, t); err != nil {
			return phases.Result{}, err
		}
	}
	refusal := d.refusal(t)
	if refusal != "" && !dropsRecord {
		return failed("the network operator refused the change: " + refusal), d.withdraw(ctx, t, written)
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

// beyondAllowed makes the check that stock will skip once its record is deleted. Stock then
// takes the user's whole spec, with any unsafe edit that someone has made beside the step.
func beyondAllowed(t phases.Task, written *operv1.NetworkSpec) *migrations.Refusal {
	alreadyDropped := t.Applied == nil
	if alreadyDropped || t.Step().AllowsAll() {
		return nil
	}
	result := config.Judge(written, t.Applied, config.Cluster{Platform: t.Platform}).Allowing(t.Step().Allows)
	if result.Verdict == config.OK {
		return nil
	}
	return &migrations.Refusal{Verdict: string(result.Verdict), Faults: result.Errors}
}

func failed(message string) phases.Result { return phases.Result{Failed: true, Message: message} }

// dropRecord deletes applied-cluster. Stock does not notice that, and may be backing off for a quarter of an hour.
func (d *Driver) dropRecord(ctx context.Context, t phases.Task) error {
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
	proofs := []func(context.Context, phases.Task) (lag, error){
		d.passEnded, d.published, d.hostSupport, d.encryption, d.ipFamilies, d.rolledOut,
	}
	for _, proof := range proofs {
		behind, err := proof(ctx, t)
		if err != nil {
			return afterSyncTokenError(err)
		}
		if behind.exists() {
			return d.catchUp(ctx, t, behind)
		}
	}
	return phases.Result{Done: true}, nil
}

// Finalize takes the sync token away, and waits until stock and its operands are healthy.
func (d *Driver) Finalize(ctx context.Context, t phases.Task) (phases.Result, error) {
	if err := removeSyncToken(ctx, d.cluster, d.view); err != nil {
		return afterSyncTokenError(err)
	}
	if t.Step().Reboots {
		behind, err := d.workloadsLag(ctx, anyWorkload)
		if err != nil {
			return phases.Result{}, err
		}
		if behind.exists() {
			return phases.Result{Message: behind.message, Progress: behind.key}, nil
		}
	}
	// An operator that is dead or Unmanaged keeps its last conditions, so those alone prove nothing.
	result, err := d.waiting(ctx, t, "the network operator to report that it is healthy")
	if err != nil {
		return result, err
	}
	if result.Blocked != nil {
		return result, nil
	}
	// If stock is still Degraded, it was so before the workflow began. That matters only if stock's passes fail over it.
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

func (l lag) exists() bool { return l.message != "" }

// catchUp waits for a lag to end, and wakes stock if that would help.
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
	blocked, err := d.Absent(ctx)
	if err != nil {
		return phases.Result{}, err
	}
	if blocked == nil {
		// The user's spec, not the step's: stock also acts on edits made since the plan.
		blocked, err = d.fault(ctx, &d.view.Operator.Spec, t.Workflow.Standing)
		if err != nil {
			return phases.Result{}, err
		}
	}
	result := phases.Result{Message: message, Blocked: blocked}
	// Nothing tells stock of a new namespace, and after many failed passes it backs off for a quarter of an hour.
	earlier := t.Workflow.Blocked
	namespaceWasMissing := earlier != nil && earlier.Cause == names.CauseAdditionalNetwork
	if namespaceWasMissing && blocked == nil {
		return result, d.wake(ctx, t, "the namespace exists")
	}
	return result, nil
}

// wake starts a pass, once for each cause and again each minute that the cause lasts.
func (d *Driver) wake(ctx context.Context, t phases.Task, cause string) error {
	w := t.Workflow
	minute := t.Now.Sub(w.PhaseSince) / time.Minute
	return d.view.Records.WakeStock(ctx, fmt.Sprintf("%s step %d minute %d: %s", w.ID, w.Step, minute, cause))
}
