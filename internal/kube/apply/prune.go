package apply

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
)

// Spare reports whether an object that is no longer rendered must stay for now.
type Spare func(context.Context, Ref) (bool, error)

// Prune deletes the objects that carry the owner's label and are no longer rendered.
func (a *Applier) Prune(ctx context.Context, rendered []*unstructured.Unstructured, spare Spare) error {
	keep := make(map[Ref]bool, len(rendered))
	for _, obj := range rendered {
		keep[RefOf(obj)] = true
	}
	for _, kind := range a.owner.Kinds {
		owned, err := a.list(ctx, kind)
		if err != nil {
			return fmt.Errorf("listing each %s: %w", kind.Kind, err)
		}
		for i := range owned {
			obj := &owned[i]
			if keep[RefOf(obj)] || obj.GetDeletionTimestamp() != nil {
				continue
			}
			if err := a.deleteUnlessSpared(ctx, obj, spare); err != nil {
				return fmt.Errorf("deleting %s: %w", RefOf(obj), err)
			}
		}
	}
	return nil
}

func (a *Applier) deleteUnlessSpared(ctx context.Context, obj *unstructured.Unstructured, spare Spare) error {
	spared, err := spare(ctx, RefOf(obj))
	if err != nil {
		return err
	}
	if spared {
		return nil
	}
	// The cache goes on listing an object for a moment after it was deleted.
	gone := write{hash: deleted, resourceVersion: obj.GetResourceVersion()}
	if a.written[RefOf(obj)] == gone {
		return nil
	}
	err = a.live.Delete(ctx, obj, client.Preconditions{UID: ptr.To(obj.GetUID())})
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	if err == nil {
		logWrite(ctx, "pruned object", RefOf(obj))
	}
	a.written[RefOf(obj)] = gone
	return nil
}

func (a *Applier) list(ctx context.Context, kind schema.GroupVersionKind) ([]unstructured.Unstructured, error) {
	if a.absent(kind) {
		return nil, nil
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	synced, err := a.cacheSynced(ctx, kind)
	if synced {
		err = a.cached.List(ctx, list, a.owner.Label, client.UnsafeDisableDeepCopy)
	} else if err == nil {
		err = a.live.List(ctx, list, a.owner.Label, client.InNamespace(a.owner.Namespace))
	}
	if kube.Absent(err) {
		a.absentUntil[kind] = a.now().Add(recheckAfter)
		return nil, nil
	}
	return list.Items, err
}

// absent reports whether a kind was missing a moment ago. Each look for one costs a discovery request.
func (a *Applier) absent(kind schema.GroupVersionKind) bool {
	return a.synced[kind] == nil && a.now().Before(a.absentUntil[kind])
}
