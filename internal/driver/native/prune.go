package native

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
)

// prune deletes the objects that carry our label and are no longer rendered.
func (o *Operands) prune(ctx context.Context, rendered []*unstructured.Unstructured, spare func(context.Context, ref) (bool, error)) error {
	keep := make(map[ref]bool, len(rendered))
	for _, obj := range rendered {
		keep[refOf(obj)] = true
	}
	for _, kind := range o.kinds {
		owned, err := o.list(ctx, kind)
		if err != nil {
			return fmt.Errorf("listing each %s: %w", kind.Kind, err)
		}
		for i := range owned {
			obj := &owned[i]
			if keep[refOf(obj)] || obj.GetDeletionTimestamp() != nil {
				continue
			}
			spared, err := spare(ctx, refOf(obj))
			if err == nil && !spared {
				err = o.delete(ctx, obj)
			}
			if err != nil {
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
	if o.absent(kind) {
		return nil, nil
	}
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	filled, err := o.cacheFilled(ctx, kind)
	if filled {
		err = o.cached.List(ctx, list, o.label, client.UnsafeDisableDeepCopy)
	} else if err == nil {
		err = o.live.List(ctx, list, o.label, client.InNamespace(o.namespace))
	}
	if kube.Absent(err) {
		o.absentUntil[kind] = time.Now().Add(recheckAfter)
		return nil, nil
	}
	return list.Items, err
}

// absent reports whether a kind was missing a moment ago. Each look for one costs a discovery request.
func (o *Operands) absent(kind schema.GroupVersionKind) bool {
	return o.synced[kind] == nil && time.Now().Before(o.absentUntil[kind])
}
