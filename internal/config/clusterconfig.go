package config

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
)

// CheckClusterConfig returns the faults of a Network.config.openshift.io spec.
// Dual stack passes when the platform is not known.
func CheckClusterConfig(spec *configv1.NetworkSpec, c Cluster) []Fault {
	var r report
	merged := Merge(orEmpty(spec), nil)
	r.checkPools(merged)
	if merged.DefaultNetwork.Type == "" {
		r.refuse("spec.networkType", "is empty; name the plugin, such as OVNKubernetes")
	}
	if serviceFamilies(merged) == ipv4|ipv6 && !c.allowsDualStack() {
		r.refuse(serviceField,
			"%q is dual stack, which platform %q does not support; use one IP family", merged.ServiceNetwork, c.Platform)
	}
	if len(r.errors) == 0 {
		return nil
	}
	return r.refusals()
}

func (c Cluster) allowsDualStack() bool {
	switch c.Platform {
	case "", configv1.BareMetalPlatformType, configv1.NonePlatformType, configv1.VSpherePlatformType,
		configv1.OpenStackPlatformType, configv1.KubevirtPlatformType:
		return true
	case configv1.AWSPlatformType, configv1.AzurePlatformType, configv1.GCPPlatformType:
		return c.DualStackGate
	}
	return false
}

// Merge returns a copy of the operator config with the pools and the type of
// the cluster config, and Managed if it had no state. Either may be nil.
func Merge(cluster *configv1.NetworkSpec, operator *operv1.NetworkSpec) *operv1.NetworkSpec {
	out := orEmpty(operator).DeepCopy()
	fill(&out.ManagementState, operv1.Managed)
	if cluster == nil {
		return out
	}
	out.DefaultNetwork.Type = operv1.NetworkType(cluster.NetworkType)
	out.ServiceNetwork = slices.Clone(cluster.ServiceNetwork)
	out.ClusterNetwork = nil
	for _, entry := range cluster.ClusterNetwork {
		out.ClusterNetwork = append(out.ClusterNetwork, operv1.ClusterNetworkEntry(entry))
	}
	return out
}

// ClusterStatus returns the status of the cluster config once applied is in
// effect. It keeps the conditions, and what a third-party plugin has written.
func ClusterStatus(applied *operv1.NetworkSpec, current configv1.NetworkStatus) configv1.NetworkStatus {
	status := *current.DeepCopy()
	if applied == nil {
		return status
	}
	applied = AsApplied(applied)
	ours := !ThirdParty(applied)
	if ours || status.NetworkType == "" {
		status.NetworkType = string(applied.DefaultNetwork.Type)
	}
	if ours || len(status.ServiceNetwork) == 0 {
		status.ServiceNetwork = applied.ServiceNetwork
	}
	if ours || len(status.ClusterNetwork) == 0 {
		status.ClusterNetwork = nil
		for _, entry := range applied.ClusterNetwork {
			status.ClusterNetwork = append(status.ClusterNetwork, configv1.ClusterNetworkEntry(entry))
		}
	}
	if mtu := PodMTU(applied); mtu != 0 {
		status.ClusterNetworkMTU = int(mtu)
	}
	status.Migration = migrationStatus(applied.Migration)
	return status
}

func migrationStatus(migration *operv1.NetworkMigration) *configv1.NetworkMigration {
	if migration == nil {
		return nil
	}
	status := &configv1.NetworkMigration{NetworkType: migration.NetworkType}
	if mtu := migration.MTU; mtu != nil {
		status.MTU = &configv1.MTUMigration{
			Network: (*configv1.MTUMigrationValues)(mtu.Network),
			Machine: (*configv1.MTUMigrationValues)(mtu.Machine),
		}
	}
	return status
}

// WithPools returns a copy of a cluster config with the pools and the type of an operator config.
func WithPools(cluster *configv1.NetworkSpec, operator *operv1.NetworkSpec) *configv1.NetworkSpec {
	out := orEmpty(cluster).DeepCopy()
	out.ServiceNetwork, out.ClusterNetwork = slices.Clone(operator.ServiceNetwork), nil
	for _, pool := range operator.ClusterNetwork {
		out.ClusterNetwork = append(out.ClusterNetwork, configv1.ClusterNetworkEntry(pool))
	}
	if !strings.EqualFold(out.NetworkType, string(operator.DefaultNetwork.Type)) {
		out.NetworkType = string(operator.DefaultNetwork.Type)
	}
	return out
}
