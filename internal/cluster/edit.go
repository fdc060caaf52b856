package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/specdiff"
)

// EditOperatorConfig changes the fields in which the operator config, as it was
// read, differs from spec. It writes nothing if there are none.
func (c *Cluster) EditOperatorConfig(ctx context.Context, v *View, spec *operv1.NetworkSpec, opts ...client.PatchOption) error {
	patch, err := specdiff.Patch(&v.Operator.Spec, spec)
	if err != nil || patch == nil {
		return err
	}
	edited := v.Operator.DeepCopy()
	if err := c.patchSpec(ctx, edited, patch, opts); err != nil {
		return fmt.Errorf("editing the operator config: %w", err)
	}
	v.Operator = edited
	return nil
}

// patchSpec sends a merge patch, conditional on the version that was read.
func (c *Cluster) patchSpec(ctx context.Context, obj client.Object, spec json.RawMessage, opts []client.PatchOption) error {
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
		Spec json.RawMessage `json:"spec"`
	}
	patch.Metadata.ResourceVersion, patch.Spec = obj.GetResourceVersion(), spec
	body, err := json.Marshal(patch)
	if err != nil {
		return err
	}
	return c.Live.Patch(ctx, obj, client.RawPatch(types.MergePatchType, body), append(opts, client.FieldOwner(names.FieldManager))...)
}
