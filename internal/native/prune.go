package native

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
)

// prune deletes the objects that carry our label and are no longer rendered.
func (o *Operands) prune(ctx context.Context, rendered []*unstructured.Unstructured) error {
	keep := make(map[ref]bool, len(rendered))
	for _, obj := range rendered {
		keep[refOf(obj)] = true
	}
	for _, kind := range ownedKinds() {
		owned, err := o.list(ctx, kind)
		if err != nil {
			return fmt.Errorf("listing each %s: %w", kind.Kind, err)
		}
		for i := range owned {
			obj := &owned[i]
			if keep[refOf(obj)] || obj.GetDeletionTimestamp() != nil {
				continue
			}
			if err := o.delete(ctx, obj); err != nil {
				return fmt.Errorf("deleting %s: %w", refOf(obj), err)
			}
		}
	}
	return nil
}

func (o *Operands) delete(ctx context.Context, obj *unstructured.Unstructured) error {
	// The cache goes on listing an object for a moment after it was deleted.
	gone := write{hash: deleted, resourceVersion: obj.GetResourceVersion()}
	if o.written[refOf(obj)] == gone {
		return nil
	}
	if err := o.live.Delete(ctx, obj, client.Preconditions{UID: ptr.To(obj.GetUID())}); client.IgnoreNotFound(err) != nil {
		return err
	}
	o.written[refOf(obj)] = gone
	return nil
}

func (o *Operands) list(ctx context.Context, kind schema.GroupVersionKind) ([]unstructured.Unstructured, error) {
	if !o.watched[kind] && time.Now().Before(o.absentUntil[kind]) {
		return nil, nil
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	_, err := o.blank(ctx, kind)
	if err == nil {
		err = o.cached.List(ctx, list, managed(), client.UnsafeDisableDeepCopy)
	}
	if cluster.Absent(err) {
		// Each look for a missing kind costs a discovery request.
		o.absentUntil[kind] = time.Now().Add(time.Minute)
		return nil, nil
	}
	return list.Items, err
}
