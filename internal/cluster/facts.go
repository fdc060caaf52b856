package cluster

import (
	"context"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/migrations"
)

// Facts gathers what a planner needs to know.
func (c *Cluster) Facts(ctx context.Context, v *View) (migrations.Facts, error) {
	machines, err := c.Machines(ctx)
	if err != nil {
		return migrations.Facts{}, err
	}
	readHostMTU := c.HostMTU
	// A migration raises br-ex only for as long as it lasts, and NMState reports that figure.
	if v.Config != nil && v.Config.Status.Migration != nil && v.Config.Status.Migration.MTU != nil {
		readHostMTU = c.probedMTU
	}
	host, err := readHostMTU(ctx)
	if err != nil {
		return migrations.Facts{}, err
	}
	node, err := kube.Find[appsv1.DaemonSet](ctx, c.Live, names.OVNNamespace, names.OVNNode)
	if err != nil {
		return migrations.Facts{}, fmt.Errorf("reading DaemonSet %s: %w", names.OVNNode, err)
	}
	facts := migrations.Facts{
		Platform:     v.Platform(),
		HostMTU:      host,
		Encrypting:   node != nil && node.Annotations[names.IPsecEnabledAnnotation] == "true",
		UserIPsec:    machines.UserIPsec(),
		ForeignIPsec: machines.ForeignIPsec(),
		IPsecOnHosts: machines.HasMachineConfig(names.IPsecWorkerMachineConfig) || machines.UserIPsec(),
		Now:          c.Now(),
	}
	if facts.LiveUnfinished, err = c.LiveUnfinished(ctx, v); err != nil {
		return migrations.Facts{}, err
	}
	facts.Roles, facts.Devices = machines.Roles(), migrations.HostDevices{}
	for _, role := range machines.HostMTURoles() {
		devices, err := c.MachineClient().Devices(ctx, role)
		if err != nil {
			return migrations.Facts{}, err
		}
		if len(devices) > 0 {
			facts.Devices[role] = devices
		}
	}
	if workers := facts.Devices["worker"]; len(workers) > 0 {
		facts.Uplink = workers[0]
	}
	proxy, err := kube.Find[configv1.Proxy](ctx, c.Live, "", names.Singleton)
	if err != nil {
		return migrations.Facts{}, fmt.Errorf("reading the proxy config: %w", err)
	}
	facts.Proxy = proxy != nil && proxy.Spec.HTTPProxy+proxy.Spec.HTTPSProxy != ""
	if v.Config != nil {
		facts.Published = v.Config.Status
	}
	// On a new cluster the pools appear only once there is a network.
	installed := facts.Published.NetworkType != ""
	facts.NoMachineConfigOperator = v.Infrastructure.ControlPlaneTopology == configv1.ExternalTopologyMode || installed && !machines.HasPools()
	return facts, nil
}
