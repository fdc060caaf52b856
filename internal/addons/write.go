package addons

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/names"
)

// WriteSpec gives the NetworkAddonsConfig a spec, or deletes it for nil, and returns the new SpecRevision.
// It fails with a conflict if the object has changed since the view was read.
func (c *Client) WriteSpec(ctx context.Context, v *View, spec *api.Spec) (string, error) {
	live := client.WithFieldOwner(c.Cluster.Live, names.FieldManager)
	if spec == nil {
		if v.Object == nil {
			return "", nil
		}
		asRead := client.Preconditions{UID: new(v.Object.GetUID()), ResourceVersion: new(v.Object.GetResourceVersion())}
		return "", client.IgnoreNotFound(live.Delete(ctx, v.Object, asRead))
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(spec)
	if err != nil {
		return "", err
	}
	obj := NewObject()
	if v.Object != nil {
		obj = v.Object.DeepCopy()
	}
	obj.Object["spec"] = fields
	if v.Object == nil {
		err = live.Create(ctx, obj)
	} else {
		err = live.Update(ctx, obj)
	}
	return SpecRevision(obj), err
}
