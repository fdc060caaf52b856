package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// View is one reading of the configuration and the records.
type View struct {
	Records *store.NetworkRecords
	// Config is the cluster config and Operator the operator config. Either may be nil.
	Config   *configv1.Network
	Operator *operv1.Network
	// Infrastructure is empty where the cluster has none.
	Infrastructure configv1.InfrastructureStatus

	dualStackGate bool
}

// Read reads the configuration, then the records, from the API server. A cache
// would show the spec from before our own last edit, which would look like an undo.
func (c *Cluster) Read(ctx context.Context) (*View, error) {
	v, err := c.ReadConfig(ctx)
	if err != nil {
		return nil, err
	}
	v.Records, err = c.Store.Open(ctx)
	return v, err
}

// ReadConfig reads all but the records.
func (c *Cluster) ReadConfig(ctx context.Context) (*View, error) {
	v := &View{}
	var err error
	if v.Config, err = kube.Find[configv1.Network](ctx, c.Live, "", names.Singleton); err != nil {
		return nil, fmt.Errorf("reading the cluster config: %w", err)
	}
	if v.Operator, err = kube.Find[operv1.Network](ctx, c.Live, "", names.Singleton); err != nil {
		return nil, fmt.Errorf("reading the operator config: %w", err)
	}
	infrastructure, err := kube.Find[configv1.Infrastructure](ctx, c.Cached, "", names.Singleton)
	if err != nil {
		return nil, fmt.Errorf("reading the infrastructure: %w", err)
	}
	if infrastructure != nil {
		v.Infrastructure = infrastructure.Status
	}
	if v.Config != nil && len(v.Config.Spec.ServiceNetwork) > 1 {
		v.dualStackGate, err = c.gateEnabled(ctx, string(v.Platform())+"DualStackInstall")
	}
	return v, err
}

func (c *Cluster) gateEnabled(ctx context.Context, name string) (bool, error) {
	gates, err := kube.Find[configv1.FeatureGate](ctx, c.Live, "", names.Singleton)
	if gates == nil {
		return false, err
	}
	return slices.ContainsFunc(gates.Status.FeatureGates, func(release configv1.FeatureGateDetails) bool {
		return slices.Contains(release.Enabled, configv1.FeatureGateAttributes{Name: configv1.FeatureGateName(name)})
	}), nil
}

// Platform is the cloud or other platform that the cluster runs on.
func (v *View) Platform() configv1.PlatformType {
	if status := v.Infrastructure.PlatformStatus; status != nil && status.Type != "" {
		return status.Type
	}
	return configv1.NonePlatformType
}

// Facts is what the rules need to know of the cluster, the host MTU aside.
func (v *View) Facts() config.Cluster {
	return config.Cluster{Platform: v.Platform(), DualStackGate: v.dualStackGate}
}

// Unmanaged reports whether the administrator has told the operator to keep its hands off.
func (v *View) Unmanaged() bool {
	return v.Operator != nil && v.Operator.Spec.ManagementState == operv1.Unmanaged
}

// Desired returns the operator config with the cluster config merged in. A
// cluster config with faults is left out. The spec is nil if there is nothing to go on.
func (v *View) Desired() (*operv1.NetworkSpec, []config.Fault) {
	var spec *operv1.NetworkSpec
	if v.Operator != nil {
		spec = v.Operator.Spec.DeepCopy()
	}
	if v.Config == nil {
		return spec, nil
	}
	if faults := config.CheckClusterConfig(&v.Config.Spec, v.Facts()); len(faults) > 0 {
		return spec, faults
	}
	return config.Merge(&v.Config.Spec, spec), nil
}

// UnmanagedMark is the block while Unmanaged holds.
func UnmanagedMark() *machine.Mark {
	return &machine.Mark{
		Cause: names.CauseUnmanaged, Message: "the operator config has managementState: Unmanaged, so the operator applies nothing",
		Next: `oc patch network.operator.openshift.io cluster --type=merge -p '{"spec":{"managementState":"Managed"}}'`,
	}
}

// LastEditor describes who last changed the spec of either Network object, as far as the API server knows.
func (v *View) LastEditor() string {
	var writes []metav1.ManagedFieldsEntry
	if v.Config != nil {
		writes = append(writes, v.Config.ManagedFields...)
	}
	if v.Operator != nil {
		writes = append(writes, v.Operator.ManagedFields...)
	}
	editor, last := "an edit", time.Time{}
	for _, write := range writes {
		if write.Subresource == "" && write.Manager != names.FieldManager && write.Time != nil && !write.Time.Time.Before(last) {
			editor, last = "an edit by "+write.Manager, write.Time.Time
		}
	}
	return editor
}
