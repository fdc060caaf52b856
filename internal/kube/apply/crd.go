package apply

import (
	"context"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube/crdschema"
	"github.com/cnoctl/cnoctl/internal/names"
)

// definitions is what the applier last saw of the cluster's CRDs.
type definitions struct {
	until time.Time
	// listed has the metadata of each CRD, and misfits the verdict on its objects, until that time.
	listed  map[string]*metav1.ObjectMeta
	misfits map[string][]Misfit
	// final has the CRDs that were found with a schema that is not ours to replace.
	final map[string]bool
}

// ensureCRD creates a CRD if it is absent, and gives its schema to one that we created without.
// Any other is left to whoever wrote it. It returns the stored objects that do not fit the schema.
func (a *Applier) ensureCRD(ctx context.Context, wanted *unstructured.Unstructured) ([]Misfit, error) {
	if err := a.listCRDs(ctx, wanted.GroupVersionKind()); err != nil {
		return nil, err
	}
	name := wanted.GetName()
	live := a.crds.listed[name]
	if live == nil {
		return nil, a.createCRD(ctx, wanted)
	}
	ours := labels.SelectorFromSet(labels.Set(a.owner.Label)).Matches(labels.Set(live.Labels))
	// The digest changes to the rendered one only together with the final schema.
	hasSchema := a.crds.final[name] || live.Annotations[names.HashAnnotation] == HashOf(wanted)
	if !ours || hasSchema {
		return nil, nil
	}
	if misfits, judged := a.crds.misfits[name]; judged {
		return misfits, nil
	}
	found, err := a.giveSchema(ctx, wanted)
	if err == nil {
		a.crds.misfits[name], a.crds.final[name] = found.misfits, found.allFit()
	}
	return found.misfits, err
}

func (a *Applier) listCRDs(ctx context.Context, kind schema.GroupVersionKind) error {
	if !a.now().After(a.crds.until) {
		return nil
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(CRDKind + "List"))
	if err := a.live.List(ctx, list); err != nil {
		return err
	}
	a.crds.until, a.crds.listed, a.crds.misfits = a.now().Add(recheckAfter), map[string]*metav1.ObjectMeta{}, map[string][]Misfit{}
	for _, crd := range list.Items {
		hash := map[string]string{names.HashAnnotation: crd.Annotations[names.HashAnnotation]}
		a.crds.listed[crd.Name] = &metav1.ObjectMeta{Labels: crd.Labels, Annotations: hash}
	}
	return nil
}

func (a *Applier) createCRD(ctx context.Context, wanted *unstructured.Unstructured) error {
	err := a.live.Create(ctx, wanted.DeepCopy(), client.FieldOwner(a.owner.FieldManager))
	if client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	if err == nil {
		logWrite(ctx, "created CRD", RefOf(wanted))
	}
	a.crds.listed[wanted.GetName()] = &metav1.ObjectMeta{}
	return nil
}

// giveSchema replaces a schema that keeps unknown fields. The API server prunes those even as it reads, so while
// any object does not fit, the new schema keeps them too. That also has the next look, by any process, report it again.
func (a *Applier) giveSchema(ctx context.Context, rendered *unstructured.Unstructured) (verdict, error) {
	var wanted, live apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(rendered.Object, &wanted); err != nil {
		return verdict{}, err
	}
	if err := a.live.Get(ctx, client.ObjectKeyFromObject(rendered), &live); err != nil {
		return verdict{}, err
	}
	if !crdschema.KeepsEverything(&live) || crdschema.KeepsEverything(&wanted) {
		return verdict{}, nil
	}
	found, err := a.judgeStored(ctx, &wanted, &live)
	if err != nil {
		return verdict{}, err
	}
	// Every version of a kind that we render has the same schema.
	next, updated := wanted.Spec.Versions[0].Schema.OpenAPIV3Schema, live.DeepCopy()
	if !found.allFit() {
		next = crdschema.Lossless(next)
	} else {
		metav1.SetMetaDataAnnotation(&updated.ObjectMeta, names.HashAnnotation, HashOf(rendered))
	}
	for _, version := range updated.Spec.Versions {
		version.Schema.OpenAPIV3Schema = next
	}
	if equality.Semantic.DeepEqual(updated, &live) {
		return found, nil
	}
	patch := client.MergeFromWithOptions(&live, client.MergeFromWithOptimisticLock{})
	if err := a.live.Patch(ctx, updated, patch, client.FieldOwner(a.owner.FieldManager)); err != nil {
		return verdict{}, err
	}
	logWrite(ctx, "gave CRD its schema", RefOf(rendered))
	return found, nil
}
