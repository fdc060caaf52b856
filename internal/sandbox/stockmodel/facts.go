package stockmodel

import (
	"context"
	"errors"
	"strconv"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/release"
)

// facts are what a pass reads of the cluster, once, at its start.
type facts struct {
	release  release.Release
	cluster  *configv1.Network
	platform configv1.PlatformType
	hosted   bool
	// statusLabel is the value of the label on tracked workloads.
	statusLabel string
	// hostMTU is zero if it is not known.
	hostMTU uint32
	masters int32
	// node, master and controlPlane have no resource version if they do not exist.
	node, master    *appsv1.DaemonSet
	controlPlane    *appsv1.Deployment
	machineOperator *configv1.ClusterOperator
	machineConfigs  mcfgv1.MachineConfigList
	pools           mcfgv1.MachineConfigPoolList
}

func (p *process) gather(ctx context.Context) (*facts, error) {
	f := &facts{
		release: p.release, cluster: clusterConfig(), statusLabel: "stand-alone",
		node:            &appsv1.DaemonSet{ObjectMeta: named(ovnNamespace, nodeName)},
		master:          &appsv1.DaemonSet{ObjectMeta: named(ovnNamespace, masterName)},
		controlPlane:    &appsv1.Deployment{ObjectMeta: named(ovnNamespace, controlPlaneName)},
		machineOperator: &configv1.ClusterOperator{ObjectMeta: named("", "machine-config")},
	}
	var infra configv1.Infrastructure
	var masters corev1.NodeList
	probed := &corev1.ConfigMap{ObjectMeta: named(operatorNamespace, "mtu")}
	c, key := p.live, client.ObjectKey{Name: configName}
	var controlPlane client.Object = f.controlPlane
	if p.release.Before(14) {
		controlPlane = f.master
	}
	if err := errors.Join(
		c.Get(ctx, key, f.cluster), c.Get(ctx, key, &infra), c.Get(ctx, key, &configv1.Proxy{}),
		readAll(ctx, c, probed, f.node, controlPlane, f.machineOperator),
		c.List(ctx, &f.machineConfigs, client.HasLabels{roleLabel}), c.List(ctx, &f.pools),
		p.env.Client.List(ctx, &masters, client.HasLabels{masterLabel}),
	); err != nil {
		return nil, err
	}
	f.platform, f.masters = platformOf(&infra), int32(len(masters.Items))
	if f.hosted = infra.Status.ControlPlaneTopology == configv1.ExternalTopologyMode; f.hosted {
		f.statusLabel = infra.Status.InfrastructureName
	}
	if mtu, err := strconv.ParseUint(probed.Data["mtu"], 10, 32); err == nil {
		f.hostMTU = uint32(mtu)
	}
	return f, nil
}

func platformOf(infra *configv1.Infrastructure) configv1.PlatformType {
	if infra.Status.PlatformStatus == nil {
		return ""
	}
	return infra.Status.PlatformStatus.Type
}

func exists(obj client.Object) bool { return obj.GetResourceVersion() != "" }
