package stock

import (
	"context"

	operv1 "github.com/openshift/api/operator/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/phases"
)

// tryEdit sends a step's edit as a dry run, so that an edit of two objects,
// or of several fields, is stored whole or not at all.
func (d *Driver) tryEdit(ctx context.Context, t phases.Task, wanted *operv1.NetworkSpec) error {
	trial := *d.view
	patched, err := d.cluster.Edit(ctx, &trial, wanted, client.DryRunAll)
	if err != nil {
		return err
	}
	if !patched {
		return nil
	}
	_, faults := trial.Desired()
	altered := len(faults) == 0 && !NewDriver(d.cluster, &trial).Sent(t)
	if altered {
		return apierrors.NewBadRequest("the edit is not stored as it was sent; a mutating webhook or policy may be undoing it")
	}
	return nil
}

// TryStep sends the edit of a workflow's present step as a dry run.
func TryStep(ctx context.Context, c *cluster.Cluster, view *cluster.View, w *store.Workflow) error {
	t := phases.Task{Workflow: w, Applied: view.Records.Applied}
	written, _ := view.Desired()
	wanted, err := specFor(t, written)
	if err != nil {
		return err
	}
	return NewDriver(c, view).tryEdit(ctx, t, wanted)
}

// StepUntouched reports whether nothing of the running step has reached stock or the machines.
func StepUntouched(view *cluster.View) bool {
	w := view.Records.Running()
	t := phases.Task{Workflow: w, Applied: view.Records.Applied}
	if w.Phase.StepTookEffect() || workflow.PartlyStored(view, t) {
		return false
	}
	// A step that changes nothing looks accepted from the start.
	return !t.Accepted() || config.Equivalent(t.Before(), t.Step().Spec)
}

// RefusedAfterReset returns stock's refusal of a step that has already deleted applied-cluster; empty if there is none.
func RefusedAfterReset(c *cluster.Cluster, view *cluster.View) string {
	if !view.Records.SetAside() || view.Records.Applied != nil {
		return ""
	}
	return NewDriver(c, view).refusal(phases.Task{Workflow: view.Records.Running(), Now: c.Now()})
}
