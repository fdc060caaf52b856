package native

import (
	"context"

	"k8s.io/client-go/rest"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Backend is cnoctl's side of a cluster that runs our operator: it asks and watches, and the operator works.
type Backend struct{}

// Permissions are none beyond submitting.
func (Backend) Permissions() []access.Rule { return nil }

// Obstacles leaves out an operator that is down: its node reboots in every migration, and it resumes by itself.
func (Backend) Obstacles(
	_ context.Context, _ *cluster.Cluster, view *cluster.View, _ migrations.Plan,
) ([]machine.Mark, error) {
	if view.Unmanaged() {
		return []machine.Mark{*cluster.UnmanagedMark()}, nil
	}
	return nil, nil
}

// Runner is always the operator.
func (Backend) Runner(context.Context, *cluster.Cluster) (string, error) { return "the operator", nil }

// Notes tells of an edit that waits behind the workflow.
func (Backend) Notes(view *cluster.View, _ string) []string {
	w := view.Records.Running()
	if desired, _ := view.Desired(); w.Approved && desired != nil {
		if overtaken, err := workflow.Overtaken(w, desired); err == nil && overtaken {
			return []string{"a newer edit waits until this workflow ends"}
		}
	}
	return nil
}

// Interruption is the operator's to mark.
func (Backend) Interruption(context.Context, *cluster.Cluster, *cluster.View) (*machine.Mark, error) {
	return nil, nil
}

// Settle is the operator's to do.
func (Backend) Settle(context.Context, *cluster.Cluster, *cluster.View) error { return nil }

// Drive leaves the work to the operator.
func (Backend) Drive(context.Context, *cluster.Cluster, *rest.Config, *kube.Signal, func(error)) error {
	return nil
}

// Restore writes the step's spec back to applied-cluster, where only an edit by hand can have replaced it.
func (Backend) Restore(ctx context.Context, _ *cluster.Cluster, view *cluster.View) (bool, error) {
	w := view.Records.Running()
	err := view.Records.SetApplied(ctx, w.Plan.SpecAfter(w.Step))
	return err == nil, err
}

// Traces refuses: here the records are the operator's own.
func (Backend) Traces(context.Context, *cluster.Cluster, *cluster.View) ([]driver.Trace, error) {
	return nil, driver.ErrRecordsInUse
}
