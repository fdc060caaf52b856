package native

import (
	"context"
	"errors"
	"fmt"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workload"
)

// Report is how the operands stand against the applied spec.
type Report struct {
	Objects   []*unstructured.Unstructured
	Workloads []workload.State
	// Failure names the objects that could not be applied.
	Failure error
}

// Lagging returns the workloads that fail a test.
func (r *Report) Lagging(test func(workload.State) bool) []workload.State {
	return slices.DeleteFunc(slices.Clone(r.Workloads), test)
}

// Healthy reports whether everything is applied and every critical workload is rolled out.
func (r *Report) Healthy() bool {
	return r.Failure == nil && len(r.Lagging(healthy)) == 0
}

func healthy(s workload.State) bool { return !s.Critical || s.RolledOut() }

// converge applies the operands of the applied spec, and only then publishes it.
// The order matters: the MCO reboots nodes on the published status, and a node
// that rebooted before ovnkube-config changed would come back with the old MTU.
func (d *Driver) converge(ctx context.Context) (*Report, error) {
	spec := d.view.Ledger.Applied
	if d.report != nil && d.reportOf == spec {
		return d.report, nil
	}
	objects, err := d.objects(ctx, spec)
	if err != nil {
		return nil, err
	}
	report := &Report{Objects: objects}
	var failures []error
	for _, obj := range objects {
		live, err := d.renderer.Operands.ensure(ctx, obj)
		if cluster.Unreachable(err) {
			return nil, err
		}
		if err == nil {
			err = report.track(live)
		}
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", refOf(obj), err))
		}
	}
	if report.Failure = summarize(failures); report.Failure == nil {
		if err := d.publish(ctx, spec); err != nil {
			return nil, err
		}
	}
	d.report, d.reportOf = report, spec
	return report, nil
}

func summarize(failures []error) error {
	if len(failures) > 1 {
		return fmt.Errorf("%w (and %d more)", failures[0], len(failures)-1)
	}
	return errors.Join(failures...)
}

func (r *Report) track(live *unstructured.Unstructured) error {
	switch live.GetKind() {
	case "DaemonSet":
		return trackAs[appsv1.DaemonSet](r, live, workload.OfDaemonSet)
	case "Deployment":
		return trackAs[appsv1.Deployment](r, live, workload.OfDeployment)
	}
	return nil
}

func trackAs[T any](r *Report, live *unstructured.Unstructured, state func(*T) workload.State) error {
	var typed T
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &typed); err != nil {
		return err
	}
	r.Workloads = append(r.Workloads, state(&typed))
	return nil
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
	if err := d.renderer.Cluster.Live.Patch(ctx, updated, patch, client.FieldOwner(names.FieldManager)); err != nil {
		return fmt.Errorf("publishing the cluster config's status: %w", err)
	}
	d.view.Config = updated
	return nil
}

// Repair puts the operands back as the applied spec has them. It runs on every pass, workflow or none.
func (d *Driver) Repair(ctx context.Context) (*Report, error) {
	if d.view.Ledger.Applied == nil {
		return &Report{}, nil
	}
	report, err := d.converge(ctx)
	if err != nil || !report.Healthy() {
		return report, err
	}
	return report, d.renderer.Operands.prune(ctx, report.Objects)
}
