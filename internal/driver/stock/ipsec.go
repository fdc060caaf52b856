package stock

import (
	"context"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/phases"
)

// hostSupport waits for stock to create, or to delete, the step's MachineConfigs.
func (d *Driver) hostSupport(ctx context.Context, t phases.Task) (lag, error) {
	step := t.Step()
	if !slices.Contains(step.MachineConfigs, names.IPsecMasterMachineConfig) {
		return lag{}, nil
	}
	machines, err := d.cluster.Machines(ctx)
	if err != nil {
		return lag{}, err
	}
	wanted := config.IPsecMode(step.Spec) != operv1.IPsecModeDisabled
	outstanding := func(name string) bool { return machines.HasMachineConfig(name) != wanted }
	if !slices.ContainsFunc(step.MachineConfigs, outstanding) {
		return lag{}, nil
	}
	if !wanted {
		// Stock takes any absent pod for a sign that encryption is still being turned off.
		behind, err := d.workloadsLag(ctx, named(names.OVNNode))
		if err != nil {
			return lag{}, err
		}
		if behind.exists() {
			return behind, nil
		}
		return lag{message: "the network operator to delete the IPsec MachineConfigs", wake: "host support is to go"}, nil
	}
	behind, err := d.machineConfigOperatorLag(ctx)
	if err != nil {
		return lag{}, err
	}
	support, err := d.supportToPutBack(ctx, t, behind)
	if err != nil || support == nil {
		return behind, err
	}
	behind = lag{message: "the IPsec MachineConfigs to be back", wake: "host support is back"}
	return behind, d.putBack(ctx, *support)
}

func (d *Driver) machineConfigOperatorLag(ctx context.Context) (lag, error) {
	co, err := kube.Find[configv1.ClusterOperator](ctx, d.cluster.Live, "", "machine-config")
	if err != nil {
		return lag{}, fmt.Errorf("reading ClusterOperator machine-config: %w", err)
	}
	if why := busy(co); why != "" {
		behind := lag{message: "ClusterOperator machine-config, which is " + why +
			"; until it settles, the network operator makes no IPsec MachineConfig"}
		behind.blocked, err = d.ownPause(ctx)
		return behind, err
	}
	return lag{
		message: "the network operator to create the IPsec MachineConfigs",
		wake:    "machine-config settled at " + co.ResourceVersion,
	}, nil
}

// ownPause is not nil while it is our pause that keeps the MCO from settling.
// Lifting it costs a reboot that nobody has consented to.
func (d *Driver) ownPause(ctx context.Context) (*machine.Mark, error) {
	pool, err := kube.Find[mcfgv1.MachineConfigPool](ctx, d.cluster.Live, "", "master")
	if err != nil {
		return nil, err
	}
	pausedByUs := pool != nil && pool.Spec.Paused && pool.Annotations[names.PausedByAnnotation] != ""
	if !pausedByUs {
		return nil, nil
	}
	upToDate := pool.Spec.Configuration.Name == pool.Status.Configuration.Name
	if upToDate {
		return nil, nil
	}
	return &machine.Mark{
		Cause: names.CausePoolPaused,
		Message: "pool master, which cnoctl paused, has work pending, and so the MCO cannot settle; " +
			"unpausing it is safe, and reboots the masters once more",
		Next: mco.UnpauseCommand("master"),
	}, nil
}

// wouldSkipHostSupport holds a merged or scheduled round back while the MCO is busy. Once paused pools have work pending
// it stays degraded, so stock must make the MachineConfigs in the very pass that accepts the step.
func (d *Driver) wouldSkipHostSupport(ctx context.Context, t phases.Task) (lag, error) {
	step := t.Step()
	pausesPools := !step.Targets.IsZero() || t.Workflow.Schedule.Paces()
	addsHostSupport := config.IPsecMode(step.Spec) != operv1.IPsecModeDisabled &&
		slices.Contains(step.MachineConfigs, names.IPsecMasterMachineConfig)
	if t.Accepted() || !pausesPools || !addsHostSupport {
		return lag{}, nil
	}
	behind, err := d.machineConfigOperatorLag(ctx)
	settled := behind.wake != ""
	if err != nil || settled {
		return lag{}, err
	}
	support, err := d.supportToPutBack(ctx, t, behind)
	if err != nil || support != nil {
		return lag{}, err
	}
	return behind, nil
}

// busy says why stock would skip the IPsec MachineConfigs; empty if it would not.
func busy(co *configv1.ClusterOperator) string {
	if co == nil {
		return "missing"
	}
	holds := func(condition configv1.ClusterStatusConditionType) bool {
		return slices.ContainsFunc(co.Status.Conditions, func(c configv1.ClusterOperatorStatusCondition) bool {
			return c.Type == condition && c.Status == configv1.ConditionTrue
		})
	}
	switch {
	case holds(configv1.OperatorDegraded):
		return "degraded"
	case holds(configv1.OperatorProgressing):
		return "progressing"
	case !holds(configv1.OperatorAvailable):
		return "not available"
	}
	return ""
}

// encryption follows the switch on ovnkube-node, then the daemons that come or go with it.
func (d *Driver) encryption(ctx context.Context, t phases.Task) (lag, error) {
	on := config.IPsecMode(t.Step().Spec) == operv1.IPsecModeFull
	wasOn := config.IPsecMode(t.Before()) == operv1.IPsecModeFull
	if !isOVN(t.Step().Spec) || on == wasOn {
		return lag{}, nil
	}
	// Stock writes ovnkube-node after the daemons, so it is read first.
	node, err := d.daemonSet(ctx, names.OVNNode)
	if err != nil {
		return lag{}, err
	}
	switched := node != nil && (node.Annotations[names.IPsecEnabledAnnotation] == "true") == on
	if !switched {
		return lag{message: "the network operator to update " + names.OVNNode}, nil
	}
	rolling, leaving := []string{names.OVNNode}, []string{names.IPsecContainerized, names.IPsecHost}
	if on {
		rolling, leaving = []string{names.OVNNode, names.IPsecHost}, []string{names.IPsecContainerized}
		host, err := d.daemonSet(ctx, names.IPsecHost)
		if err != nil {
			return lag{}, err
		}
		if host == nil {
			return lag{message: "the network operator to create " + names.IPsecHost}, nil
		}
	}
	behind, err := d.workloadsLag(ctx, named(rolling...))
	if err != nil {
		return lag{}, err
	}
	if behind.exists() {
		return behind, nil
	}
	for _, name := range leaving {
		left, err := d.daemonSet(ctx, name)
		if err != nil {
			return lag{}, err
		}
		if left != nil {
			return lag{message: "the network operator to delete " + name, wake: names.OVNNode + " has rolled out"}, nil
		}
	}
	return lag{}, nil
}
