package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube/crdschema"
)

const objectsPerPage = 500

// verdict is what one look at a kind's stored objects has found.
type verdict struct {
	misfits []Misfit
	// rulesUntried is set if objects have yet to meet rules in CEL, which the API server must have first.
	rulesUntried bool
}

func (v verdict) allFit() bool { return len(v.misfits) == 0 && !v.rulesUntried }

// judgeStored judges the objects of the live CRD by the schema of the wanted one.
func (a *Applier) judgeStored(ctx context.Context, wanted, live *apiextensionsv1.CustomResourceDefinition) (found verdict, err error) {
	version := wanted.Spec.Versions[0]
	root := version.Schema.OpenAPIV3Schema
	judge, err := crdschema.NewJudge(root)
	if err != nil {
		return found, err
	}
	hasRules := crdschema.HasRules(root)
	serverHasRules := equality.Semantic.DeepEqual(live.Spec.Versions[0].Schema.OpenAPIV3Schema, crdschema.Lossless(root))
	kind := schema.GroupVersionKind{Group: wanted.Spec.Group, Version: version.Name, Kind: wanted.Spec.Names.Kind + "List"}
	err = a.eachStored(ctx, kind, func(obj *unstructured.Unstructured) (err error) {
		faults := judge.Faults(obj.Object)
		switch {
		case len(faults) > 0 || !hasRules:
		case serverHasRules:
			faults, err = a.brokenRules(ctx, obj)
		default:
			found.rulesUntried = true
		}
		if len(faults) > 0 {
			found.misfits = append(found.misfits, Misfit{RefOf(obj), faults})
		}
		return err
	})
	return found, err
}

func (a *Applier) eachStored(ctx context.Context, listKind schema.GroupVersionKind, visit func(*unstructured.Unstructured) error) error {
	for next := ""; ; {
		page := &unstructured.UnstructuredList{}
		page.SetGroupVersionKind(listKind)
		if err := a.live.List(ctx, page, client.Limit(objectsPerPage), client.Continue(next)); err != nil {
			return fmt.Errorf("listing its objects: %w", err)
		}
		for i := range page.Items {
			if err := visit(&page.Items[i]); err != nil {
				return err
			}
		}
		if next = page.GetContinue(); next == "" {
			return nil
		}
	}
}

// brokenRules has the API server judge an object as a new one, since an update is excused whatever it leaves unchanged.
// The server validates before it finds that the name is taken.
func (a *Applier) brokenRules(ctx context.Context, stored *unstructured.Unstructured) (faults []string, err error) {
	again := stored.DeepCopy()
	again.SetResourceVersion("")
	again.SetOwnerReferences(nil)
	err = a.live.Create(ctx, again, client.DryRunAll)
	refusal, answered := errors.AsType[*apierrors.StatusError](err)
	switch {
	case apierrors.IsAlreadyExists(err), apierrors.IsForbidden(err), apierrors.IsBadRequest(err):
		// The last two are admission's answers, as in a namespace that is being deleted, and say nothing of the schema.
		return nil, nil
	case !answered || !apierrors.IsInvalid(err) || refusal.ErrStatus.Details == nil:
		return nil, err
	}
	for _, cause := range refusal.ErrStatus.Details.Causes {
		// An admission policy's refusal names no field.
		if cause.Field != "" {
			faults = append(faults, cause.Field+": "+cause.Message)
		}
	}
	slices.Sort(faults)
	return faults, nil
}
