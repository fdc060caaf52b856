package stockmodel

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	machineConfigAnnotation = "network.operator.openshift.io/rendered-machineconfig-state"
	clusterOperatorManager  = client.FieldOwner("network-operator")
)

// machineConfigState is the form of that annotation.
type machineConfigState struct {
	RenderedMachineConfig []struct{ Name, Role string }
}

func clusterOperator() *configv1.ClusterOperator {
	return &configv1.ClusterOperator{ObjectMeta: named("", "network")}
}

// recall reads what an earlier process left on the ClusterOperator. Its
// failures are not among that, so a restart clears Degraded for a moment.
func (p *process) recall(ctx context.Context) error {
	co := clusterOperator()
	if found, err := read(ctx, p.live, co); !found {
		return err
	}
	p.report.installed, p.report.machineConfigs = len(co.Status.Versions) > 0, map[string]bool{}
	var state machineConfigState
	if text := co.Annotations[machineConfigAnnotation]; text != "" {
		if err := json.Unmarshal([]byte(text), &state); err != nil {
			return err
		}
	}
	for _, mc := range state.RenderedMachineConfig {
		p.report.machineConfigs[mc.Role] = true
	}
	return nil
}

// publishOrPostpone leaves a failure to the end of the step, which tries again and returns it.
func (p *process) publishOrPostpone(ctx context.Context) {
	p.report.stale = p.publish(ctx) != nil
}

// publish prunes, writes the operator config's status, then copies it to the ClusterOperator.
func (p *process) publish(ctx context.Context) error {
	if !p.report.stale {
		return nil
	}
	co, err := p.tidy(ctx)
	if err != nil {
		return err
	}
	conditions, err := p.writeOperatorStatus(ctx)
	if err == nil {
		err = p.writeClusterOperator(ctx, co, conditions)
	}
	p.report.stale = err != nil
	return err
}

// writeOperatorStatus applies every condition it read, and so comes to co-own those of others.
func (p *process) writeOperatorStatus(ctx context.Context) ([]operv1.OperatorCondition, error) {
	config, now := operatorConfig(), p.env.Clock.Now()
	if found, err := read(ctx, p.live, config); !found {
		missing := condition("Degraded", true, cause{"NoOperConfig", "Failed to get networks.operator.openshift.io cluster"})
		missing.LastTransitionTime = metav1.NewTime(now)
		return []operv1.OperatorCondition{missing}, err
	}
	var body struct {
		metav1.PartialObjectMetadata `json:",inline"`
		Status                       struct {
			Version    string                     `json:"version"`
			Conditions []operv1.OperatorCondition `json:"conditions"`
		} `json:"status"`
	}
	body.APIVersion, body.Kind, body.Name = operv1.GroupVersion.String(), "Network", configName
	body.Status.Version, body.Status.Conditions = p.release.String(), p.report.conditions(config.Status.Conditions, p.upgradeBlock(&config.Spec), now)
	if config.Status.Version == p.release.String() && equality.Semantic.DeepEqual(config.Status.Conditions, body.Status.Conditions) {
		return body.Status.Conditions, nil
	}
	if p.release.Before(14) {
		// These releases update the object as they read it.
		body.ResourceVersion = config.ResourceVersion
	}
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	patch, manager := client.RawPatch(types.ApplyPatchType, data), client.FieldOwner(managerPrefix+"status-manager")
	if p.release.HasStatusSubresource() {
		err = p.live.Status().Patch(ctx, config, patch, manager, client.ForceOwnership)
	} else {
		err = p.live.Patch(ctx, config, patch, manager, client.ForceOwnership)
	}
	return config.Status.Conditions, err
}

// upgradeBlock says why the cluster may not move to the next release, if it may not.
func (p *process) upgradeBlock(spec *operv1.NetworkSpec) cause {
	if p.release.Is(16) && spec.DefaultNetwork.Type == sdnType {
		return cause{"OpenShiftSDNConfigured", "The next release has no OpenShiftSDN. Migrate to OVN-Kubernetes first."}
	}
	return cause{}
}

// tidy returns the ClusterOperator, created and annotated if need be, after pruning by its list.
func (p *process) tidy(ctx context.Context) (*configv1.ClusterOperator, error) {
	co := clusterOperator()
	found, err := read(ctx, p.live, co)
	if err == nil && !found {
		err = p.live.Create(ctx, co, clusterOperatorManager)
	}
	if err == nil {
		err = p.annotate(ctx, co)
	}
	if err == nil && p.report.related != nil {
		err = p.prune(ctx, co.Status.RelatedObjects)
	}
	return co, err
}

func (p *process) writeClusterOperator(ctx context.Context, co *configv1.ClusterOperator, conditions []operv1.OperatorCondition) error {
	before := co.Status.DeepCopy()
	if p.report.related != nil {
		co.Status.RelatedObjects = slices.Clone(p.report.related)
	}
	if p.report.installed {
		co.Status.Versions = []configv1.OperandVersion{{Name: "operator", Version: p.release.String()}}
	}
	if copyConditions(&co.Status, conditions); equality.Semantic.DeepEqual(before, &co.Status) {
		return nil
	}
	return p.live.Status().Update(ctx, co, clusterOperatorManager)
}

func (p *process) annotate(ctx context.Context, co *configv1.ClusterOperator) error {
	var state machineConfigState
	for _, role := range slices.Sorted(maps.Keys(p.report.machineConfigs)) {
		state.RenderedMachineConfig = append(state.RenderedMachineConfig, struct{ Name, Role string }{machineConfigName(role), role})
	}
	text, err := json.Marshal(state)
	have := co.Annotations[machineConfigAnnotation]
	if err != nil || have == string(text) || have == "" && len(state.RenderedMachineConfig) == 0 {
		return err
	}
	metav1.SetMetaDataAnnotation(&co.ObjectMeta, machineConfigAnnotation, string(text))
	return p.live.Update(ctx, co, clusterOperatorManager)
}
