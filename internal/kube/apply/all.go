package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/names"
)

// All applies the objects in order, but for the running workloads that are held back.
// A workload that awaits its turn does not count as rolled out.
func (a *Applier) All(
	ctx context.Context, objects []*unstructured.Unstructured, running Workloads, heldBack, awaitsTurn func(Ref) bool,
) (*Report, error) {
	report := &Report{Objects: objects}
	replaced, failed := running.replacedConfigMaps(objects, heldBack), map[Ref]bool{}
	var failures, broken []error
	for _, obj := range objects {
		key := RefOf(obj)
		// Pods that restarted before their ConfigMap changed would keep the old content for good.
		configMapFailed := slices.ContainsFunc(mountedConfigMaps(obj), func(cm Ref) bool { return failed[cm] })
		if live := running[key]; live != nil && (heldBack(key) || configMapFailed) {
			state := live.State
			state.Observed = state.Observed && !awaitsTurn(key)
			report.Workloads = append(report.Workloads, state)
			report.Behind = true
			continue
		}
		err := a.ensureAndReport(ctx, obj, replaced[key], report)
		if err == nil {
			continue
		}
		failed[key] = true
		switch {
		case kube.Unreachable(err):
			return nil, err
		case Annotated(obj, names.IgnoreErrorsAnnotation):
		case meta.IsNoMatchError(err) && definedIn(objects, obj):
			report.Early = true
		case Annotated(obj, names.NonCriticalAnnotation):
			broken = append(broken, fmt.Errorf("%s: %w", key, err))
		default:
			failures = append(failures, fmt.Errorf("%s: %w", key, err))
		}
	}
	report.Failure, report.Broken = summarize(failures), summarize(broken)
	return report, nil
}

// ensureAndReport ensures one object, and adds a workload's progress to the report.
func (a *Applier) ensureAndReport(ctx context.Context, obj *unstructured.Unstructured, replace bool, report *Report) error {
	if obj.GetKind() == CRDKind {
		misfits, err := a.ensureCRD(ctx, obj)
		report.Misfits = append(report.Misfits, misfits...)
		return err
	}
	applied, err := a.ensure(ctx, obj, replace)
	if err != nil {
		return err
	}
	if applied == nil || !workload.Is(applied) {
		return nil
	}
	state, err := workload.Of(applied)
	report.Workloads = append(report.Workloads, state)
	return err
}

// definedIn reports whether an object's CRD is among the objects.
func definedIn(objects []*unstructured.Unstructured, obj *unstructured.Unstructured) bool {
	return slices.ContainsFunc(objects, func(crd *unstructured.Unstructured) bool {
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		return crd.GetKind() == CRDKind && kind == obj.GetKind()
	})
}

func summarize(failures []error) error {
	if len(failures) > 1 {
		return fmt.Errorf("%w (and %d more)", failures[0], len(failures)-1)
	}
	return errors.Join(failures...)
}

// replacedConfigMaps returns the ConfigMaps to apply even if they were adopted: those that an applied workload mounts.
// A ConfigMap must match its pods' start scripts, so it stays as it is while its workloads are adopted or held back.
func (l Workloads) replacedConfigMaps(objects []*unstructured.Unstructured, held func(Ref) bool) map[Ref]bool {
	replaced := map[Ref]bool{}
	for _, wanted := range objects {
		if live := l[RefOf(wanted)]; live != nil && (adoptedAs(live.Object, wanted) || held(RefOf(wanted))) {
			continue
		}
		for _, mounted := range mountedConfigMaps(wanted) {
			replaced[mounted] = true
		}
	}
	return replaced
}

func mountedConfigMaps(obj *unstructured.Unstructured) (mounted []Ref) {
	field, _, _ := unstructured.NestedFieldNoCopy(obj.Object, "spec", "template", "spec", "volumes")
	volumes, _ := field.([]any)
	for _, volume := range volumes {
		fields, _ := volume.(map[string]any)
		if name, found, _ := unstructured.NestedString(fields, "configMap", "name"); found {
			key := client.ObjectKey{Namespace: obj.GetNamespace(), Name: name}
			mounted = append(mounted, Ref{schema.GroupKind{Kind: "ConfigMap"}, key})
		}
	}
	return mounted
}
