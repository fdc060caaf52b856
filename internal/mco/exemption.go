package mco

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	operatorv1 "github.com/openshift/api/operator/v1"
	"github.com/openshift/machine-config-operator/pkg/apihelpers"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// RebootExemption returns a Block if the cluster's node disruption policy would let
// the MCO install an MTU migration without a reboot. The nodes would then report a
// config they never booted, and nothing else in this package could tell.
func (o *Observer) RebootExemption(ctx context.Context) (*Block, error) {
	mc, err := kube.Find[operatorv1.MachineConfiguration](ctx, o.live, "", names.Singleton)
	if err != nil {
		return nil, fmt.Errorf("reading the node disruption policy: %w", err)
	}
	if mc == nil {
		return nil, nil
	}
	// The daemons obey the status; the spec is what the status is about to become.
	if !exemptsMigration(mc.Status.NodeDisruptionPolicyStatus.ClusterPolicies) &&
		!exemptsMigration(apihelpers.MergeClusterPolicies(mc.Spec.NodeDisruptionPolicy)) {
		return nil, nil
	}
	return &Block{RebootExempt,
		fmt.Sprintf("spec.nodeDisruptionPolicy of MachineConfiguration cluster exempts %s and %s from rebooting, so an MTU migration would not take effect",
			migrationUnit, migrationScript),
		"oc edit machineconfiguration cluster"}, nil
}

// exemptsMigration needs both the unit and the script covered: one change without
// a policy is enough for a reboot.
func exemptsMigration(policy operatorv1.NodeDisruptionPolicyClusterStatus) bool {
	reboots := func(actions []operatorv1.NodeDisruptionPolicyStatusAction) bool {
		return apihelpers.CheckNodeDisruptionActionsForTargetActions(actions, operatorv1.RebootStatusAction)
	}
	unitExempt := slices.ContainsFunc(policy.Units, func(u operatorv1.NodeDisruptionPolicyStatusUnit) bool {
		return u.Name == migrationUnit && !reboots(u.Actions)
	})
	// A file's policy is that of the longest path that is the file or a folder above it.
	var closest operatorv1.NodeDisruptionPolicyStatusFile
	for _, f := range policy.Files {
		if within(migrationScript, f.Path) && len(f.Path) > len(closest.Path) {
			closest = f
		}
	}
	return unitExempt && closest.Path != "" && !reboots(closest.Actions)
}

// within reports whether file is root itself or lies below it.
func within(file, root string) bool {
	return strings.HasPrefix(file+"/", strings.TrimSuffix(path.Clean(root), "/")+"/")
}
