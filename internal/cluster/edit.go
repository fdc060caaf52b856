package cluster

import (
	"context"
	"encoding/json"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Edit makes the user's spec read as given, and reports whether that took a write. Each field goes
// to the object that owns it: the operator would overwrite pools and type from the cluster config.
func (c *Cluster) Edit(ctx context.Context, v *View, spec *operv1.NetworkSpec, opts ...client.PatchOption) (bool, error) {
	before := *v
	spec = spec.DeepCopy()
	if v.Config != nil {
		if err := c.EditClusterConfig(ctx, v, config.WithPools(&v.Config.Spec, spec), opts...); err != nil {
			return false, err
		}
		kept := &v.Operator.Spec
		spec.ClusterNetwork, spec.ServiceNetwork, spec.DefaultNetwork.Type = kept.ClusterNetwork, kept.ServiceNetwork, kept.DefaultNetwork.Type
	}
	err := c.EditOperatorConfig(ctx, v, spec, opts...)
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
	answer := &configv1.Network{ObjectMeta: metav1.ObjectMeta{Name: edited.Name}}
	body, err := patch.Data(edited)
	if err == nil && config.DiagnosticsOff(spec) {
		body, err = withoutPlacements(body)
	}
	if err != nil {
		return err
	}
	err = c.patchStrictly(ctx, answer, body, opts)
	if err == nil {
		err = checkNothingPruned(&v.Config.Spec, spec, &answer.Spec)
	}
	if err != nil {
		return fmt.Errorf("editing the cluster config: %w", err)
	}
	v.Config = answer
	return nil
}

// withoutPlacements makes a patch remove the diagnostics' placements too. Any Go client
// stores them, if only as empty blocks, and the API server refuses even those beside Disabled.
func withoutPlacements(patch []byte) ([]byte, error) {
	return jsonpatch.MergeMergePatches(patch, []byte(`{"spec":{"networkDiagnostics":{"sourcePlacement":null,"targetPlacement":null}}}`))
}

// EditOperatorConfig changes the fields in which the operator config, as it was
// read, differs from spec. It writes nothing if there are none.
func (c *Cluster) EditOperatorConfig(ctx context.Context, v *View, spec *operv1.NetworkSpec, opts ...client.PatchOption) error {
	// The Go types always spell out some empty blocks, which the API of an older release does not have.
	identical := func(a, b *operv1.NetworkSpec) bool { return equality.Semantic.DeepEqual(a, b) }
	patch, err := specdiff.MinimalPatch(&v.Operator.Spec, spec, identical)
	if err != nil || patch == nil {
		return err
	}
	body, err := conditionalSpecPatch(v.Operator.ResourceVersion, patch)
	if err != nil {
		return err
	}
	answer := &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: v.Operator.Name}}
	err = c.patchStrictly(ctx, answer, body, opts)
	if err == nil {
		err = checkNothingPruned(&v.Operator.Spec, spec, &answer.Spec)
	}
	if err != nil {
		return fmt.Errorf("editing the operator config: %w", err)
	}
	v.Operator = answer
	return nil
}

// TryEdit sends Edit's writes as a dry run, and leaves the view as it is.
func (c *Cluster) TryEdit(ctx context.Context, v *View, spec *operv1.NetworkSpec) error {
	trial := *v
	_, err := c.Edit(ctx, &trial, spec, client.DryRunAll)
	return err
}

// conditionalSpecPatch wraps a merge patch of the spec so that it applies only to the version that was read.
func conditionalSpecPatch(resourceVersion string, spec json.RawMessage) ([]byte, error) {
	var patch struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
		Spec json.RawMessage `json:"spec"`
	}
	patch.Metadata.ResourceVersion, patch.Spec = resourceVersion, spec
	return json.Marshal(patch)
}

// patchStrictly sends a merge patch that the server must refuse, and not prune, if it names an unknown field.
func (c *Cluster) patchStrictly(ctx context.Context, answer client.Object, body []byte, opts []client.PatchOption) error {
	opts = append(opts, client.FieldOwner(names.FieldManager), client.FieldValidation(metav1.FieldValidationStrict))
	return withUnknownFieldsNamed(c.Live.Patch(ctx, answer, client.RawPatch(types.MergePatchType, body), opts...))
}
