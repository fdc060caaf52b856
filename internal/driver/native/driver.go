// Package native is the driver for clusters that run our own operator: it renders the operands and applies them.
//
// The operands are written and pruned by these rules:
//
//   - One is written only if the live object lacks something of the rendered one, so an idle operator writes nothing
//     but its Lease. fluxcd/pkg/ssa is not used because it sends a dry run for every object in every pass.
//   - The label cnoctl.io/managed is the inventory. It survives a restart, and what we did not apply is never
//     touched.
//   - Pruning follows the rollout, so that IPsec's daemons and host packages outlive encryption on every node.
//   - None has an owner reference, or deleting the operator config would make the garbage collector take the network
//     down.
//   - IPsec goes from Disabled through External to Full, and back the same way. Host support is thus proven before
//     encryption, and no containerized daemon is needed.
package native

import (
	"context"
	"errors"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/driver/operands"
	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
	"github.com/cnoctl/cnoctl/render"
)

// Driver carries steps out for one pass of the operator.
type Driver struct {
	renderer *Renderer
	view     *cluster.View

	facts    *render.Facts
	live     apply.Workloads
	report   *apply.Report
	reportOf *operv1.NetworkSpec
}

// NewDriver returns the driver for one reading of the cluster.
func NewDriver(renderer *Renderer, view *cluster.View) *Driver {
	return &Driver{renderer: renderer, view: view}
}

// renderError is a fault of the spec, so retrying cannot help.
type renderError struct{ error }

func (d *Driver) objects(ctx context.Context, spec *operv1.NetworkSpec) ([]*unstructured.Unstructured, error) {
	if d.facts == nil {
		live, err := operands.Workloads(ctx, d.renderer.applier)
		if err != nil {
			return nil, err
		}
		facts, err := d.renderer.Facts(ctx, d.view, live)
		if err != nil {
			return nil, err
		}
		d.facts, d.live = &facts, live
	}
	objects, err := d.renderer.Objects(config.Recorded(spec), *d.facts)
	if err != nil {
		return nil, renderError{err}
	}
	return objects, nil
}

// Check returns a *migrations.Refusal if one of the specs cannot be rendered.
func (d *Driver) Check(ctx context.Context, specs ...*operv1.NetworkSpec) error {
	for _, spec := range specs {
		_, err := d.objects(ctx, spec)
		if fault, final := errors.AsType[renderError](err); final {
			faults := []migrations.Fault{{Field: "spec", Message: fault.Error()}}
			return &migrations.Refusal{Verdict: string(config.Invalid), Faults: faults}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Render records the step's spec as applied, once it is known to render. The goal
// must render too, or nodes would reboot for a plan that cannot end.
func (d *Driver) Render(ctx context.Context, t phases.Task) (phases.Result, error) {
	spec, records := t.Step().Spec, d.view.Records
	if err := d.Check(ctx, t.Workflow.Plan.Goal(), spec); err != nil {
		if _, final := errors.AsType[*migrations.Refusal](err); final {
			return phases.Result{Failed: true, Message: err.Error()}, nil
		}
		return phases.Result{}, err
	}
	if t.Workflow.Step == 1 {
		if err := d.writeEdit(ctx, t); err != nil {
			return workflow.AfterFailedEdit(d.view, t, err)
		}
	}
	if t.Step().Takes(migrations.DropRecord) {
		if err := records.DeleteApplied(ctx); err != nil {
			return phases.Result{}, err
		}
	}
	if !equality.Semantic.DeepEqual(records.Applied, spec) {
		if err := records.SetApplied(ctx, spec); err != nil {
			return phases.Result{}, err
		}
	}
	return phases.Result{Done: true}, nil
}

// writeEdit makes the user's spec name the goal.
func (d *Driver) writeEdit(ctx context.Context, t phases.Task) error {
	plan := t.Workflow.Plan
	unwritten := len(plan.Edit) > 0 && !editProvenWritten(t)
	if !unwritten && !t.Workflow.Aborting() {
		return nil
	}
	edited, err := specdiff.Apply(&d.view.Operator.Spec, plan.Edit)
	if err != nil {
		return err
	}
	// The edit that is being undone may have been written after the abort was planned.
	if plan.Undoes != nil {
		edited, err = specdiff.Carry(edited, plan.Goal(), plan.Undoes)
		if err != nil {
			return err
		}
	}
	// The edit may go to two objects, and must not be stored in one if the other refuses it.
	if err := d.renderer.Cluster.TryEdit(ctx, d.view, edited); err != nil {
		return err
	}
	_, err = d.renderer.Cluster.ActingOn(d.view).Edit(ctx, d.view, edited)
	return err
}

// editProvenWritten relies on the edit being written before the step is recorded as applied.
// A step that changes nothing is accepted from the start, and so proves nothing.
func editProvenWritten(t phases.Task) bool {
	return t.Accepted() && !config.Equivalent(t.Before(), t.Step().Spec)
}

// Holds looks at applied-cluster alone: an edit of the user's spec waits its turn.
func (*Driver) Holds(t phases.Task) bool { return t.Accepted() }

// RollOut applies the operands and waits for them. What the step no longer
// renders goes last, so IPsec's daemons outlive encryption on every node.
func (d *Driver) RollOut(ctx context.Context, t phases.Task) (phases.Result, error) {
	changed, err := d.changedBy(ctx, t)
	if err != nil {
		return phases.Result{}, err
	}
	// Nodes may be rebooting already, so pods that this step did not replace may be down.
	// That excuses nothing on a network that has never been up.
	wasUp := d.view.Condition(operv1.OperatorStatusTypeAvailable).Status == operv1.ConditionTrue
	result, err := d.await(ctx, func(s workload.State) bool {
		downForReboot := wasUp && s.Current() && !changed[s.Namespace+"/"+s.Name]
		return s.Healthy() || downForReboot
	})
	if err != nil {
		return phases.Result{}, err
	}
	if !result.Done {
		return result, nil
	}
	return result, d.renderer.applier.Prune(d.whileCurrent(ctx), d.report.Objects, d.stillNeeded)
}

// Finalize waits, after a round of reboots, for the network to be up on every node again.
func (d *Driver) Finalize(ctx context.Context, t phases.Task) (phases.Result, error) {
	if !t.Step().Reboots {
		return phases.Result{Done: true}, nil
	}
	return d.await(ctx, workload.State.Healthy)
}

func (d *Driver) await(ctx context.Context, done func(workload.State) bool) (phases.Result, error) {
	report, err := d.converge(ctx)
	if err != nil {
		return phases.Result{}, err
	}
	if report.Failure != nil {
		blocked := apply.FailureMark(report.Failure)
		return phases.Result{Message: "the network's objects to be written", Blocked: blocked}, nil //nolint:nilerr // the mark reports it
	}
	lagging := report.Lagging(done)
	message, key := workload.Describe(lagging)
	if report.Early {
		return phases.Result{Message: "the API server to serve the new CustomResourceDefinitions"}, nil
	}
	return phases.Result{Done: len(lagging) == 0, Message: message, Progress: key, Blocked: report.Stuck}, nil
}

// changedBy returns the objects, as namespace/name, that a step renders differently from the one before.
func (d *Driver) changedBy(ctx context.Context, t phases.Task) (map[string]bool, error) {
	// A new plugin's pods come up only with the reboots.
	if t.Step().ManualReboot {
		return nil, nil
	}
	hashes := map[apply.Ref]string{}
	// The previous release's objects cannot be rendered, so with a new release every object counts as changed.
	newRelease := t.Workflow.Plan.Release != ""
	if before := t.Before(); before != nil && !newRelease {
		// A spec that no longer renders counts as having rendered nothing.
		objects, _ := d.objects(ctx, before)
		for _, obj := range objects {
			hashes[apply.RefOf(obj)] = apply.HashOf(obj)
		}
	}
	objects, err := d.objects(ctx, t.Step().Spec)
	changed := map[string]bool{}
	for _, obj := range objects {
		if hashes[apply.RefOf(obj)] != apply.HashOf(obj) {
			changed[apply.RefOf(obj).ObjectKey.String()] = true
		}
	}
	return changed, err
}
