package stockmodel

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
)

const editOperatorConfig = "Use 'oc edit network.operator.openshift.io cluster' to"

// accept is the start of a pass: merge, validate, fill defaults, compare with
// the applied record, render. An error that sets no condition is one that stock
// only logs.
func (p *process) accept(ctx context.Context) (*rendering, error) {
	config := operatorConfig()
	found, err := read(ctx, p.live, config)
	if err == nil && !found {
		p.report.setDegraded(operatorConfigLevel, cause{"NoOperatorConfig", "Operator configuration /cluster was deleted"})
	}
	if !found || config.Spec.ManagementState == operv1.Unmanaged {
		return nil, err
	}
	facts, err := p.gather(ctx)
	if err != nil {
		return nil, err
	}
	if err := p.mergeInto(ctx, config, facts); err != nil {
		return nil, p.failUnlessConflict("MergeClusterConfig", "Internal error while merging cluster configuration and operator configuration", err)
	}
	canonicalize(&config.Spec)
	if faults := validate(&config.Spec, p.release); len(faults) > 0 {
		return nil, p.refuse("The operator configuration is invalid (invalid configuration: %v). "+editOperatorConfig+" fix.", faults)
	}
	filled, err := p.fillAndCompare(ctx, config, facts)
	if err != nil {
		return nil, err
	}
	if !reflect.DeepEqual(filled.Spec, config.Spec) {
		if err := p.writeBack(ctx, filled); err != nil {
			return nil, p.failUnlessConflict("UpdateOperatorConfig", "Internal error while updating operator configuration", err)
		}
	}
	r, err := render(filled, facts)
	if err != nil {
		return nil, p.failLate("RenderError", "Internal error while rendering operator configuration", err)
	}
	p.report.stale = true
	p.publishOrPostpone(ctx)
	return r, nil
}

func (p *process) refuse(format string, faults []string) error {
	message := fmt.Sprintf(format, faults)
	p.report.setDegraded(operatorConfigLevel, cause{"InvalidOperatorConfig", message})
	return errors.New(message)
}

func (p *process) fillAndCompare(ctx context.Context, config *operv1.Network, facts *facts) (*operv1.Network, error) {
	applied, err := p.readApplied(ctx)
	if err != nil {
		return nil, err
	}
	if facts.hostMTU == 0 {
		return nil, p.failLate("MTUProbeFailed", "Failed to probe MTU", errors.New("timed out getting result from MTU prober"))
	}
	filled := config.DeepCopy()
	if applied != nil {
		fillDefaults(applied, applied, facts)
	}
	fillDefaults(&filled.Spec, applied, facts)
	if applied == nil {
		return filled, nil
	}
	if faults := unsafeChanges(applied, &filled.Spec, facts); len(faults) > 0 {
		return nil, p.refuse("Not applying unsafe configuration change: invalid configuration: %v. "+editOperatorConfig+" undo the change.", faults)
	}
	return filled, nil
}

// readApplied returns nil if there is no record.
func (p *process) readApplied(ctx context.Context) (*operv1.NetworkSpec, error) {
	record := &corev1.ConfigMap{ObjectMeta: named(operatorNamespace, appliedName)}
	if found, err := read(ctx, p.live, record); !found {
		return nil, err
	}
	var spec operv1.NetworkSpec
	return &spec, json.Unmarshal([]byte(record.Data["applied"]), &spec)
}

func (p *process) mergeInto(ctx context.Context, config *operv1.Network, facts *facts) error {
	if clusterConfigFault(&facts.cluster.Spec, facts.platform, p.release) != "" {
		return nil
	}
	before := config.Spec.DeepCopy()
	if merge(&config.Spec, &facts.cluster.Spec); reflect.DeepEqual(before, &config.Spec) {
		return nil
	}
	return p.writeBack(ctx, config)
}

// writeBack applies the whole object as read, so stock comes to co-own all of it but the migration.
func (p *process) writeBack(ctx context.Context, config *operv1.Network) error {
	written := config.DeepCopy()
	written.Spec.Migration = nil
	return p.apply(ctx, written, "operconfig")
}

// followClusterConfig is stock's second controller. It runs beside passes, on
// a change to the cluster config, and applies an otherwise empty operator config.
func (p *process) followClusterConfig(ctx context.Context) error {
	cluster, infra := clusterConfig(), &configv1.Infrastructure{ObjectMeta: named("", configName)}
	if found, err := read(ctx, p.env.Client, cluster); !found || cluster.Generation == p.seen.clusterConfig {
		return err
	}
	if found, err := read(ctx, p.live, infra); !found {
		return err
	}
	var trouble cause
	if fault := clusterConfigFault(&cluster.Spec, platformOf(infra), p.release); fault != "" {
		trouble = cause{"InvalidClusterConfig", fmt.Sprintf(
			"The cluster configuration is invalid (%s). Use 'oc edit network.config.openshift.io cluster' to fix.", fault)}
	} else if err := p.copyClusterConfig(ctx, cluster); err != nil {
		return err
	}
	p.report.setDegraded(clusterConfigLevel, trouble)
	p.seen.clusterConfig = cluster.Generation
	return nil
}

// copyClusterConfig keeps the two settings of the user's that an empty config would overwrite.
func (p *process) copyClusterConfig(ctx context.Context, cluster *configv1.Network) error {
	have, config := operatorConfig(), operatorConfig()
	if _, err := read(ctx, p.live, have); err != nil {
		return err
	}
	config.Spec.ManagementState, config.Spec.DisableNetworkDiagnostics = have.Spec.ManagementState, have.Spec.DisableNetworkDiagnostics
	merge(&config.Spec, &cluster.Spec)
	return p.apply(ctx, config, "clusterconfig")
}
