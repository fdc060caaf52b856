package native

import (
	"context"
	"errors"
	"fmt"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// Report is how the operands stand against the applied spec.
type Report struct {
	Objects   []*unstructured.Unstructured
	Workloads []workload.State
	// Failure names the objects that could not be applied, and that the network needs.
	Failure error
	// Broken names those that could not be applied and hold nothing else up, such as an additional network.
	Broken error
	// Early is set while the API server does not yet serve a kind whose CRD has only just been created.
	Early bool
	// Behind is set while a workload is held back, so that the release is not yet the one that runs.
	Behind bool
	// Stuck names the pod that keeps a critical workload from rolling out.
	Stuck *machine.Mark
}

// Lagging returns the workloads that fail a test.
func (r *Report) Lagging(test func(workload.State) bool) []workload.State {
	return slices.DeleteFunc(slices.Clone(r.Workloads), test)
}

// Healthy reports whether everything is applied and every critical workload is rolled out.
func (r *Report) Healthy() bool {
	return r.Failure == nil && !r.Early && len(r.Lagging(healthy)) == 0
}

func healthy(s workload.State) bool { return !s.Critical || s.RolledOut() }

func annotated(obj *unstructured.Unstructured, key string) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(obj.Object, "metadata", "annotations", key)
	return found
}

// converge applies the operands of the applied spec, and only then publishes it.
// The order matters: the MCO reboots nodes on the published status, and a node
// that rebooted before ovnkube-config changed would come back with the old MTU.
func (d *Driver) converge(ctx context.Context) (*Report, error) {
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
	if report.Stuck, err = d.renderer.stuck.look(ctx, d.renderer.Cluster, report.Lagging(healthy)); err != nil {
		return nil, err
	}
	d.report, d.reportOf = report, spec
	return report, nil
}

func (d *Driver) applyAll(ctx context.Context, spec *operv1.NetworkSpec, objects []*unstructured.Unstructured) (*Report, error) {
	order := d.live.order(spec, d.renderer.Release.Version)
	heldBack := func(key ref) bool { return order.holds(key) || d.frozen(spec, d.live[key].object) }
	return d.renderer.Operands.applyAll(ctx, objects, d.live, heldBack, order.holds)
}

// applyAll leaves alone the live workloads that are held back. One that awaits its turn does not count as rolled out.
func (o *Operands) applyAll(ctx context.Context, objects []*unstructured.Unstructured, running liveWorkloads, heldBack, awaitsTurn func(ref) bool) (*Report, error) {
	report := &Report{Objects: objects}
	replaced, failed := running.replacedConfigMaps(objects, heldBack), map[ref]bool{}
	var failures, broken []error
	for _, obj := range objects {
		key := refOf(obj)
		// Pods that restarted before their ConfigMap changed would keep the old content for good.
		unready := slices.ContainsFunc(mountedConfigMaps(obj), func(cm ref) bool { return failed[cm] })
		if live := running[key]; live != nil && (heldBack(key) || unready) {
			held := live.state
			held.Observed = held.Observed && !awaitsTurn(key)
			report.Workloads, report.Behind = append(report.Workloads, held), true
			continue
		}
		applied, err := o.ensure(ctx, obj, replaced[key])
		if err == nil && applied != nil && workload.Is(applied) {
			var state workload.State
			state, err = workload.Of(applied)
			report.Workloads = append(report.Workloads, state)
		}
		switch failed[key] = err != nil; {
		case kube.Unreachable(err):
			return nil, err
		case err == nil || annotated(obj, names.IgnoreErrorsAnnotation):
		case meta.IsNoMatchError(err) && definedIn(objects, obj):
			report.Early = true
		case annotated(obj, names.NonCriticalAnnotation):
			broken = append(broken, fmt.Errorf("%s: %w", key, err))
		default:
			failures = append(failures, fmt.Errorf("%s: %w", key, err))
		}
	}
	report.Failure, report.Broken = summarize(failures), summarize(broken)
	return report, nil
}

// frozen keeps a workload at its old release until an MTU migration has ended:
// a network pod that restarts on a node which has not yet rebooted may not come up.
func (d *Driver) frozen(spec *operv1.NetworkSpec, live *unstructured.Unstructured) bool {
	w := d.view.Records.Running()
	migrating := config.MTUMigration(spec) != nil || w != nil && w.Approved && w.Plan.Steps[w.Step-1].Machines.NoMTUMigration
	return migrating && live.GetAnnotations()[names.VersionAnnotation] != d.renderer.Release.Version
}

// definedIn reports whether an object's CRD is among the objects.
func definedIn(objects []*unstructured.Unstructured, obj *unstructured.Unstructured) bool {
	return slices.ContainsFunc(objects, func(crd *unstructured.Unstructured) bool {
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		return crd.GetKind() == crdKind && kind == obj.GetKind()
	})
}

func summarize(failures []error) error {
	if len(failures) > 1 {
		return fmt.Errorf("%w (and %d more)", failures[0], len(failures)-1)
	}
	return errors.Join(failures...)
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
	if d.view.Records.Applied == nil {
		return &Report{}, nil
	}
	report, err := d.converge(ctx)
	if err != nil || !report.Healthy() {
		return report, err
	}
	return report, d.renderer.Operands.prune(ctx, report.Objects, d.stillNeeded)
}
