package mco

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

type operator struct{ sim.Env }

// Operator is hop 1. It copies the network's status to the ControllerConfig,
// and keeps ClusterOperator machine-config.
func Operator(env sim.Env) *sim.Loop {
	watches := sim.On(&configv1.Network{}, &configv1.Proxy{}, &mcfgv1.ControllerConfig{}, &mcfgv1.MachineConfigPool{})
	o := operator{env}
	return sim.NewLoop(env, sim.HopOperator, watches, func(ctx context.Context, pass *sim.Pass) error {
		pools, err := Pools(ctx, env.Client)
		if err != nil {
			return err
		}
		return errors.Join(o.copyNetwork(ctx, pass, pools), o.report(ctx, pass, pools))
	})
}

func (o operator) copyNetwork(ctx context.Context, pass *sim.Pass, pools []mcfgv1.MachineConfigPool) error {
	var network configv1.Network
	var proxy configv1.Proxy
	var config mcfgv1.ControllerConfig
	cluster := client.ObjectKey{Name: "cluster"}
	if err := o.Client.Get(ctx, cluster, &network); err != nil {
		return client.IgnoreNotFound(err)
	}
	if err := o.Client.Get(ctx, cluster, &proxy); client.IgnoreNotFound(err) != nil {
		return err
	}
	if err := o.Client.Get(ctx, client.ObjectKey{Name: ControllerConfigName}, &config); err != nil {
		return client.IgnoreNotFound(err)
	}
	want := config.DeepCopy()
	applyNetwork(&want.Spec, &network, proxy.Status)
	if equality.Semantic.DeepEqual(want.Spec, config.Spec) {
		return nil
	}
	delay := o.Delays.Operator
	switch {
	case stalled(pools):
		delay = o.Delays.OperatorStall
	case slices.ContainsFunc(pools, func(p mcfgv1.MachineConfigPool) bool { return p.Name == master && p.Spec.Paused }):
		delay = o.Delays.OperatorPaused
	}
	if !pass.Due("copy", delay) {
		return nil
	}
	// A merge patch would drop the required fields that are null.
	return o.Client.Update(ctx, want)
}

// stalled reports whether the real operator would be stuck at the end of a pass.
func stalled(pools []mcfgv1.MachineConfigPool) bool {
	for i := range pools {
		pool := &pools[i]
		rolling := !PoolIs(pool, mcfgv1.MachineConfigPoolUpdated) || pool.Status.Configuration.Name != pool.Spec.Configuration.Name
		if PoolIs(pool, mcfgv1.MachineConfigPoolDegraded) || pool.Name == master && rolling && !pool.Spec.Paused {
			return true
		}
	}
	return false
}

func applyNetwork(spec *mcfgv1.ControllerConfigSpec, network *configv1.Network, proxy configv1.ProxyStatus) {
	networkType := network.Status.NetworkType
	spec.Network, spec.Proxy = nil, nil
	if migration := network.Status.Migration; migration != nil {
		networkType = migration.NetworkType
		if migration.MTU != nil {
			spec.Network = &mcfgv1.NetworkInfo{MTUMigration: migration.MTU}
		}
	}
	spec.NetworkType = cmp.Or(networkType, spec.NetworkType)
	spec.IPFamilies = ipFamilies(network.Spec.ServiceNetwork)
	if proxy != (configv1.ProxyStatus{}) {
		spec.Proxy = &proxy
	}
}

func ipFamilies(serviceNetwork []string) mcfgv1.IPFamiliesType {
	var v4, v6 bool
	for _, cidr := range serviceNetwork {
		isV6 := strings.Contains(cidr, ":")
		v4, v6 = v4 || !isV6, v6 || isV6
	}
	switch {
	case !v6:
		return mcfgv1.IPFamiliesIPv4
	case !v4:
		return mcfgv1.IPFamiliesIPv6
	case strings.Contains(serviceNetwork[0], ":"):
		return mcfgv1.IPFamiliesDualStackIPv6Primary
	}
	return mcfgv1.IPFamiliesDualStack
}

// trouble says why the ClusterOperator is degraded, if it is. A degraded pool
// shows only once the operator has given up waiting for it.
func (o operator) trouble(pass *sim.Pass, pools []mcfgv1.MachineConfigPool) string {
	var troubles []string
	for i := range pools {
		pool := &pools[i]
		if PoolIs(pool, mcfgv1.MachineConfigPoolDegraded) && pass.Lasted("degraded/"+pool.Name, o.Delays.OperatorStall) {
			troubles = append(troubles, fmt.Sprintf("error MachineConfigPool %s is not ready, retrying", pool.Name))
		}
		if pool.Name == master && pool.Spec.Paused && pool.Status.Configuration.Name != pool.Spec.Configuration.Name {
			troubles = append(troubles, "error required MachineConfigPool master is paused and cannot sync until it is unpaused")
		}
	}
	return strings.Join(troubles, "; ")
}

func (o operator) report(ctx context.Context, pass *sim.Pass, pools []mcfgv1.MachineConfigPool) error {
	var co configv1.ClusterOperator
	if err := o.Client.Get(ctx, client.ObjectKey{Name: "machine-config"}, &co); err != nil {
		return client.IgnoreNotFound(err)
	}
	want := configv1.ClusterOperatorStatusCondition{
		Type: configv1.OperatorDegraded, Status: configv1.ConditionFalse, LastTransitionTime: metav1.NewTime(pass.Now),
	}
	if want.Message = o.trouble(pass, pools); want.Message != "" {
		want.Status, want.Reason = configv1.ConditionTrue, "RequiredPoolsFailed"
	}
	for i, have := range co.Status.Conditions {
		// Conditions with another reason were staged by a test, and stay.
		ours := have.Status == configv1.ConditionFalse || have.Reason == "RequiredPoolsFailed"
		if have.Type == want.Type && ours && have.Message != want.Message {
			co.Status.Conditions[i] = want
			return o.Client.Status().Update(ctx, &co)
		}
	}
	return nil
}
