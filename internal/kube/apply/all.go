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

// All leaves alone the live workloads that are held back. One that awaits its turn does not count as rolled out.
func (a *Applier) All(ctx context.Context, objects []*unstructured.Unstructured, running Workloads, heldBack, awaitsTurn func(Ref) bool) (*Report, error) {
	report := &Report{Objects: objects}
	replaced, failed := running.replacedConfigMaps(objects, heldBack), map[Ref]bool{}
	var failures, broken []error
	for _, obj := range objects {
		key := RefOf(obj)
		// Pods that restarted before their ConfigMap changed would keep the old content for good.
		unready := slices.ContainsFunc(mountedConfigMaps(obj), func(cm Ref) bool { return failed[cm] })
		if live := running[key]; live != nil && (heldBack(key) || unready) {
			held := live.State
			held.Observed = held.Observed && !awaitsTurn(key)
			report.Workloads, report.Behind = append(report.Workloads, held), true
			continue
		}
		applied, err := a.ensure(ctx, obj, replaced[key])
		if err == nil && applied != nil && workload.Is(applied) {
			var state workload.State
			state, err = workload.Of(applied)
			report.Workloads = append(report.Workloads, state)
		}
		switch failed[key] = err != nil; {
		case kube.Unreachable(err):
			return nil, err
		case err == nil || Annotated(obj, names.IgnoreErrorsAnnotation):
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

// replacedConfigMaps returns the ConfigMaps that pods of ours mount. Stock's content may not suit our
// start scripts, nor ours those of a workload that is adopted or held back.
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
			mounted = append(mounted, Ref{schema.GroupKind{Kind: "ConfigMap"}, client.ObjectKey{Namespace: obj.GetNamespace(), Name: name}})
		}
	}
	return mounted
}
