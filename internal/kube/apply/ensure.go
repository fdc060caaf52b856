package apply

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	// CRDKind is created if absent, and never pruned.
	CRDKind = "CustomResourceDefinition"
	// recheckAfter is how long the list of CRDs and the absence of a kind are cached. No watch covers either.
	recheckAfter = time.Minute
)

// ensure applies an object unless it is up to date, and returns the live object;
// nil if it was skipped. Replace overrides an earlier adoption.
func (a *Applier) ensure(
	ctx context.Context, wanted *unstructured.Unstructured, replace bool,
) (*unstructured.Unstructured, error) {
	key, kind := RefOf(wanted), wanted.GroupVersionKind()
	optional := Annotated(wanted, names.IgnoreErrorsAnnotation)
	if Annotated(wanted, names.CreateWaitAnnotation) || optional && a.absent(kind) {
		return nil, nil
	}
	live, err := a.Read(ctx, kind, key.ObjectKey)
	if optional && kube.Absent(err) {
		a.absentUntil[kind] = a.now().Add(recheckAfter)
	}
	if err != nil {
		return nil, err
	}
	if live != nil && a.UpToDate(live, wanted, replace) {
		return live, nil
	}
	// This comes before the apply, so that pods restart only once. After it the object
	// would count as up to date, and a failure here would never be retried.
	if live != nil {
		if err := retry.RetryOnConflict(retry.DefaultRetry, func() error { return a.takeFields(ctx, wanted) }); err != nil {
			return nil, err
		}
	}
	return a.apply(ctx, wanted)
}

// UpToDate reports whether a live object needs no apply. Replace overrides an earlier adoption.
func (a *Applier) UpToDate(live, wanted *unstructured.Unstructured, replace bool) bool {
	if Annotated(wanted, names.CreateOnlyAnnotation) {
		return true
	}
	if !replace && adoptedAs(live, wanted) {
		return true
	}
	unchangedSinceApply := a.written[RefOf(wanted)] == write{HashOf(wanted), live.GetResourceVersion()}
	return unchangedSinceApply || contains(live.Object, wanted.Object)
}

func (a *Applier) apply(ctx context.Context, wanted *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	applied := wanted.DeepCopy()
	configuration := client.ApplyConfigurationFromUnstructured(applied)
	if err := a.live.Apply(ctx, configuration, client.FieldOwner(a.owner.FieldManager), client.ForceOwnership); err != nil {
		return nil, err
	}
	a.written[RefOf(wanted)] = write{HashOf(wanted), applied.GetResourceVersion()}
	logWrite(ctx, "applied object", RefOf(wanted))
	return applied, nil
}

// takeFields makes us the owner of what an earlier operator or a GitOps tool wrote.
// The next apply then drops the fields that we do not render.
func (a *Applier) takeFields(ctx context.Context, wanted *unstructured.Unstructured) error {
	// The cache strips managedFields.
	live := &unstructured.Unstructured{}
	live.SetGroupVersionKind(wanted.GroupVersionKind())
	if err := a.live.Get(ctx, client.ObjectKeyFromObject(wanted), live); err != nil {
		return client.IgnoreNotFound(err)
	}
	former := sets.New[string]()
	entries := live.GetManagedFields()
	for i, entry := range entries {
		earlier := strings.HasPrefix(entry.Manager, "cluster-network-operator") && entry.Manager != a.owner.FieldManager
		if entry.Subresource == "" && (earlier || kube.IsGitOps(entry.Manager)) {
			// The library merges only updates, and it makes no difference how the fields were written.
			entries[i].Operation = metav1.ManagedFieldsOperationUpdate
			former.Insert(entry.Manager)
		}
	}
	if len(former) == 0 {
		return nil
	}
	merged := live.DeepCopy()
	merged.SetManagedFields(entries)
	if err := csaupgrade.UpgradeManagedFields(merged, former, a.owner.FieldManager); err != nil {
		return err
	}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{ResourceVersion: live.GetResourceVersion(), ManagedFields: merged.GetManagedFields()},
	})
	if err != nil {
		return err
	}
	return a.live.Patch(ctx, merged, client.RawPatch(types.MergePatchType, patch))
}
