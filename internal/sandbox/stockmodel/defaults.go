package stockmodel

import (
	"cmp"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox/release"
)

const (
	ovnType = operv1.NetworkTypeOVNKubernetes
	sdnType = operv1.NetworkTypeOpenShiftSDN

	sdnOverhead = 50
)

// isOwn reports whether stock deploys this plugin. Any other is a third party's.
func isOwn(r release.Release, plugin operv1.NetworkType) bool {
	return plugin == ovnType || plugin == sdnType && r.Before(17)
}

func merge(spec *operv1.NetworkSpec, cluster *configv1.NetworkSpec) {
	spec.ManagementState = cmp.Or(spec.ManagementState, operv1.Managed)
	spec.DefaultNetwork.Type = operv1.NetworkType(cluster.NetworkType)
	spec.ServiceNetwork, spec.ClusterNetwork = slices.Clone(cluster.ServiceNetwork), nil
	for _, entry := range cluster.ClusterNetwork {
		spec.ClusterNetwork = append(spec.ClusterNetwork, operv1.ClusterNetworkEntry(entry))
	}
}

func canonicalize(spec *operv1.NetworkSpec) {
	for _, known := range []operv1.NetworkType{ovnType, sdnType} {
		if strings.EqualFold(string(spec.DefaultNetwork.Type), string(known)) {
			spec.DefaultNetwork.Type = known
		}
	}
}

func orDefault[T any](field **T, value T) *T {
	if *field == nil {
		*field = &value
	}
	return *field
}

// fillDefaults carries only the MTU forward from applied, which may be nil.
func fillDefaults(spec, applied *operv1.NetworkSpec, facts *facts) {
	own := isOwn(facts.release, spec.DefaultNetwork.Type)
	spec.LogLevel = cmp.Or(spec.LogLevel, operv1.Normal)
	orDefault(&spec.DisableMultiNetwork, false)
	orDefault(&spec.UseMultiNetworkPolicy, false)
	if *orDefault(&spec.DeployKubeProxy, !own) || spec.DefaultNetwork.Type == sdnType {
		proxy, everywhere := orDefault(&spec.KubeProxyConfig, operv1.ProxyConfig{}), "0.0.0.0"
		if len(spec.ClusterNetwork) > 0 && isIPv6(spec.ClusterNetwork[0].CIDR) {
			everywhere = "::"
		}
		proxy.BindAddress = cmp.Or(proxy.BindAddress, everywhere)
	}
	if !own {
		return
	}
	mtu := facts.hostMTU - overhead(spec)
	if applied != nil && applied.DefaultNetwork.Type == spec.DefaultNetwork.Type && podMTU(applied) != nil {
		mtu = *podMTU(applied)
	}
	if spec.DefaultNetwork.Type == sdnType {
		sdn := orDefault(&spec.DefaultNetwork.OpenShiftSDNConfig, operv1.OpenShiftSDNConfig{})
		sdn.Mode = cmp.Or(sdn.Mode, operv1.SDNModeNetworkPolicy)
		orDefault(&sdn.MTU, mtu)
		orDefault(&sdn.VXLANPort, 4789)
		orDefault(&sdn.EnableUnidling, true)
		return
	}
	ovn := orDefault(&spec.DefaultNetwork.OVNKubernetesConfig, operv1.OVNKubernetesConfig{})
	orDefault(&ovn.MTU, mtu)
	orDefault(&ovn.GenevePort, 6081)
	orDefault(&ovn.GatewayConfig, operv1.GatewayConfig{})
	audit := orDefault(&ovn.PolicyAuditConfig, operv1.PolicyAuditConfig{})
	orDefault(&audit.RateLimit, 20)
	orDefault(&audit.MaxFileSize, 50)
	audit.Destination, audit.SyslogFacility = cmp.Or(audit.Destination, "null"), cmp.Or(audit.SyslogFacility, "local0")
}

// podMTU points into the spec, or is nil.
func podMTU(spec *operv1.NetworkSpec) *uint32 {
	switch network := spec.DefaultNetwork; {
	case network.Type == ovnType && network.OVNKubernetesConfig != nil:
		return network.OVNKubernetesConfig.MTU
	case network.Type == sdnType && network.OpenShiftSDNConfig != nil:
		return network.OpenShiftSDNConfig.MTU
	}
	return nil
}

func overhead(spec *operv1.NetworkSpec) uint32 {
	switch {
	case spec.DefaultNetwork.Type == sdnType:
		return sdnOverhead
	case ipsecMode(spec) == operv1.IPsecModeFull:
		return 146
	}
	return 100
}

func ipsecMode(spec *operv1.NetworkSpec) operv1.IPsecMode {
	ovn := spec.DefaultNetwork.OVNKubernetesConfig
	if ovn == nil || ovn.IPsecConfig == nil {
		return operv1.IPsecModeDisabled
	}
	return cmp.Or(ovn.IPsecConfig.Mode, operv1.IPsecModeFull)
}

func mtuMigration(spec *operv1.NetworkSpec) *operv1.MTUMigration {
	if spec.Migration == nil {
		return nil
	}
	return spec.Migration.MTU
}

func isIPv6(cidr string) bool { return strings.Contains(cidr, ":") }

func clusterCIDRs(spec *operv1.NetworkSpec) []string {
	var cidrs []string
	for _, entry := range spec.ClusterNetwork {
		cidrs = append(cidrs, entry.CIDR)
	}
	return cidrs
}
