package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/specdiff"
)

// Edit makes the user's spec read as given, and reports whether that took a write. Each field goes
// to the object that owns it: the operator would overwrite pools and type from the cluster config.
func (c *Cluster) Edit(ctx context.Context, v *View, spec *operv1.NetworkSpec) (bool, error) {
	before := *v
	spec = spec.DeepCopy()
	if v.Config != nil {
		if err := c.EditClusterConfig(ctx, v, config.WithPools(&v.Config.Spec, spec)); err != nil {
			return false, err
		}
		kept := &v.Operator.Spec
		spec.ClusterNetwork, spec.ServiceNetwork, spec.DefaultNetwork.Type = kept.ClusterNetwork, kept.ServiceNetwork, kept.DefaultNetwork.Type
	}
	err := c.EditOperatorConfig(ctx, v, spec)
	return v.Config != before.Config || v.Operator != before.Operator, err
}

// EditClusterConfig changes the fields in which the cluster config, as it was read, differs from spec.
func (c *Cluster) EditClusterConfig(ctx context.Context, v *View, spec *configv1.NetworkSpec, opts ...client.PatchOption) error {
	if v.Config == nil {
		return nil
	}
	edited := v.Config.DeepCopy()
	edited.Spec = *spec.DeepCopy()
	if equality.Semantic.DeepEqual(edited.Spec, v.Config.Spec) {
		return nil
	}
	patch := client.MergeFromWithOptions(v.Config, client.MergeFromWithOptimisticLock{})
	if err := c.Live.Patch(ctx, edited, patch, append(opts, client.FieldOwner(names.FieldManager))...); err != nil {
		return fmt.Errorf("editing the cluster config: %w", err)
	}
	v.Config = edited
	return nil
}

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
