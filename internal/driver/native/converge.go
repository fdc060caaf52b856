package native

import (
	"context"
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/driver/operands"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/names"
)

// converge applies the operands of the applied spec, and only then publishes it.
// The order matters: the MCO reboots nodes on the published status, and a node
// that rebooted before ovnkube-config changed would come back with the old MTU.
func (d *Driver) converge(ctx context.Context) (*apply.Report, error) {
	spec := d.view.Records.Applied
	if d.report != nil && d.reportOf == spec {
		return d.report, nil
	}
	objects, err := d.objects(ctx, spec)
	if err != nil {
		return nil, err
	}
	report, err := d.applyAll(ctx, spec, objects)
	if err != nil {
		return nil, err
	}
	if report.Failure == nil && !report.Early {
		if err := d.publish(ctx, spec); err != nil {
			return nil, err
		}
	}
	report.Stuck, err = d.renderer.applier.FindStuck(ctx, report)
	if err != nil {
		return nil, err
	}
	d.report, d.reportOf = report, spec
	return report, nil
}

func (d *Driver) applyAll(
	ctx context.Context, spec *operv1.NetworkSpec, objects []*unstructured.Unstructured,
) (*apply.Report, error) {
	order := operands.OrderFor(d.live, spec, d.renderer.Release.Version)
	heldBack := func(key apply.Ref) bool { return order.Holds(key) || d.frozen(spec, d.live[key].Object) }
	report, err := d.renderer.applier.All(d.whileCurrent(ctx), objects, d.live, heldBack, order.Holds)
	if err != nil {
		return nil, err
	}
	if report.Failure != nil || report.Broken != nil {
		// A write that was held back for an outdated reading is no fault of its operand.
		if err := d.view.Records.CheckFresh(ctx); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// whileCurrent lets operands be written only while the records are as this pass read them. A pass that was
// held up would otherwise put back an older spec's. An install has no older spec, and is spared the reads.
func (d *Driver) whileCurrent(ctx context.Context) context.Context {
	if installing := len(d.live) == 0; installing {
		return ctx
	}
	return kube.WithFence(ctx, d.view.Records.CheckFresh)
}

// frozen keeps a workload at its old release until an MTU migration has ended:
// a network pod that restarts on a node which has not yet rebooted may not come up.
func (d *Driver) frozen(spec *operv1.NetworkSpec, live *unstructured.Unstructured) bool {
	w := d.view.Records.Running()
	// The last step's spec has no migration any more, but its nodes have yet to reboot.
	endingMigration := w != nil && w.Approved && w.Plan.Steps[w.Step-1].Machines.NoMTUMigration
	// A rollout would restart ovnkube-node on top of a live change's own batches.
	changingLive := w != nil && w.Approved && w.Plan.Live()
	migrating := config.MTUMigration(spec) != nil || endingMigration || changingLive
	return migrating && live.GetAnnotations()[names.VersionAnnotation] != d.renderer.Release.Version
}

// publish writes the cluster config's status. That kind has no status subresource.
func (d *Driver) publish(ctx context.Context, spec *operv1.NetworkSpec) error {
	read := d.view.Config
	if read == nil {
		return nil
	}
	updated := read.DeepCopy()
	updated.Status = config.ClusterStatus(spec, updated.Status)
	if equality.Semantic.DeepEqual(updated.Status, read.Status) {
		return nil
	}
	patch := client.MergeFromWithOptions(read, client.MergeFromWithOptimisticLock{})
	live := d.renderer.Cluster.ActingOn(d.view).Live
	if err := live.Patch(ctx, updated, patch, client.FieldOwner(names.FieldManager)); err != nil {
		return fmt.Errorf("publishing the cluster config's status: %w", err)
	}
	d.view.Config = updated
	return nil
}

// Repair undoes drift from the applied spec, and prunes what that no longer renders.
// It runs on every pass, with or without a workflow.
func (d *Driver) Repair(ctx context.Context) (*apply.Report, error) {
	if d.view.Records.Applied == nil {
		return &apply.Report{}, nil
	}
	report, err := d.converge(ctx)
	if err != nil {
		return nil, err
	}
	// The old pods may still need what is no longer rendered.
	if !report.Healthy() {
		return report, nil
	}
	return report, d.renderer.applier.Prune(d.whileCurrent(ctx), report.Objects, d.stillNeeded)
}
