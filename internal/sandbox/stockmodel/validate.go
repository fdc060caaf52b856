package stockmodel

import (
	"cmp"
	"fmt"
	"math"
	"net/netip"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/sandbox/release"
)

const maxMTU = 65536

type faults []string

func (f *faults) addIf(broken bool, format string, args ...any) {
	if broken {
		*f = append(*f, fmt.Sprintf(format, args...))
	}
}

// ranges are the address ranges in use.
type ranges []netip.Prefix

// claim adds a range, or says what it overlaps.
func (r *ranges) claim(prefix netip.Prefix) string {
	if i := slices.IndexFunc(*r, prefix.Overlaps); i >= 0 {
		return fmt.Sprintf("CIDRs %s and %s overlap", (*r)[i], prefix.Masked())
	}
	*r = append(*r, prefix.Masked())
	return ""
}

func hasFamily(cidrs []string, v6 bool) bool {
	return slices.ContainsFunc(cidrs, func(cidr string) bool { return isIPv6(cidr) == v6 })
}

func minMTU(spec *operv1.NetworkSpec) uint32 {
	if hasFamily(clusterCIDRs(spec), true) {
		return 1280
	}
	return 576
}

// clusterConfigFault returns the first fault, or nothing.
func clusterConfigFault(cluster *configv1.NetworkSpec, platform configv1.PlatformType, r release.Release) string {
	var spec operv1.NetworkSpec
	merge(&spec, cluster)
	found, _ := poolFaults(&spec, r, func(_, _, overlap string) string { return overlap })
	found.addIf(cluster.NetworkType == "", "spec.networkType is required")
	// 4.11 looks at the platform only once the change has reached the operator config.
	unsupported := !r.Before(12) && !slices.Contains(dualStackPlatforms(r), platform)
	found.addIf(len(cluster.ServiceNetwork) == 2 && unsupported, "%s is not one of the supported platforms for dual stack", platform)
	return cmp.Or(found...)
}

func dualStackPlatforms(r release.Release) []configv1.PlatformType {
	platforms := []configv1.PlatformType{configv1.BareMetalPlatformType, configv1.NonePlatformType}
	for platform, since := range map[configv1.PlatformType]uint{
		configv1.VSpherePlatformType: 12, configv1.OpenStackPlatformType: 14, configv1.KubevirtPlatformType: 20,
	} {
		if !r.Before(since) {
			platforms = append(platforms, platform)
		}
	}
	return platforms
}

func inUse(name, cidr, overlap string) string {
	return fmt.Sprintf("whole or subset of %s CIDR %s is already in use: %s", name, cidr, overlap)
}

func poolFaults(spec *operv1.NetworkSpec, r release.Release, wordOverlap func(name, cidr, overlap string) string) (found faults, used ranges) {
	services, clusters := spec.ServiceNetwork, clusterCIDRs(spec)
	for _, cidr := range services {
		prefix, err := netip.ParsePrefix(cidr)
		if found.addIf(err != nil, "could not parse spec.serviceNetwork %s: invalid CIDR address: %[1]s", cidr); err == nil {
			overlap := used.claim(prefix)
			found.addIf(overlap != "", "%s", wordOverlap("ServiceNetwork", cidr, overlap))
		}
	}
	found.addIf(len(services) == 0, "spec.serviceNetwork must have at least 1 entry")
	found.addIf(len(services) > 2 || len(services) == 2 && isIPv6(services[0]) == isIPv6(services[1]),
		"spec.serviceNetwork must contain at most one IPv4 and one IPv6 network")
	for _, entry := range spec.ClusterNetwork {
		prefix, err := netip.ParsePrefix(entry.CIDR)
		if found.addIf(err != nil, "could not parse spec.clusterNetwork %s", entry.CIDR); err != nil {
			continue
		}
		if host, longest := int(entry.HostPrefix), prefix.Addr().BitLen()-2; host != 0 || isOwn(r, spec.DefaultNetwork.Type) {
			found.addIf(host < prefix.Bits(), "hostPrefix %d is larger than its cidr %s", host, entry.CIDR)
			found.addIf(host > longest, "hostPrefix %d is too small, must be a /%d or larger", host, longest)
		}
		overlap := used.claim(prefix)
		found.addIf(overlap != "", "%s", wordOverlap("ClusterNetwork", entry.CIDR, overlap))
	}
	found.addIf(len(clusters) == 0, "spec.clusterNetwork must have at least 1 entry")
	differ := hasFamily(services, true) != hasFamily(clusters, true) || hasFamily(services, false) != hasFamily(clusters, false)
	found.addIf(len(found) == 0 && differ,
		"spec.clusterNetwork and spec.serviceNetwork must either both be IPv4-only, both be IPv6-only, or both be dual-stack")
	return found, used
}

func validate(spec *operv1.NetworkSpec, r release.Release) faults {
	found, used := poolFaults(spec, r, inUse)
	found.addIf(spec.DefaultNetwork.Type == sdnType && r.RefusesSDN(), "unsupported network type %q", sdnType)
	if mtu := podMTU(spec); mtu != nil && isOwn(r, spec.DefaultNetwork.Type) {
		found.addIf(*mtu < minMTU(spec) || *mtu > maxMTU, "invalid MTU %d", *mtu)
	}
	if ovn := spec.DefaultNetwork.OVNKubernetesConfig; ovn != nil && spec.DefaultNetwork.Type == ovnType {
		port := ptr.Deref(ovn.GenevePort, 1)
		found.addIf(port < 1 || port > math.MaxUint16, "invalid GenevePort %d", port)
		for _, subnet := range internalSubnets(ovn) {
			found = append(found, subnet.faults(spec, &used)...)
		}
	}
	found.addIf(ptr.Deref(spec.DisableMultiNetwork, false) && len(spec.AdditionalNetworks) > 0, "additional networks cannot be specified without deploying Multus")
	if spec.Migration != nil && !r.Before(22) {
		found.addIf(spec.Migration.NetworkType != "", "network type migration is not supported")
		found.addIf(spec.Migration.Features != nil, "network feature migration is not supported")
	}
	return found
}

// subnet is one of OVN-Kubernetes' own ranges.
type subnet struct {
	name, cidr string
	// perNode is true if it needs an address for each node.
	perNode bool
}

// internalSubnets returns those that are set.
func internalSubnets(ovn *operv1.OVNKubernetesConfig) []subnet {
	v4, v6 := ptr.Deref(ovn.IPv4, operv1.IPv4OVNKubernetesConfig{}), ptr.Deref(ovn.IPv6, operv1.IPv6OVNKubernetesConfig{})
	gateway := ptr.Deref(ovn.GatewayConfig, operv1.GatewayConfig{})
	return slices.DeleteFunc([]subnet{
		{"v4InternalJoinSubnet", cmp.Or(v4.InternalJoinSubnet, ovn.V4InternalSubnet), true},
		{"v6InternalJoinSubnet", cmp.Or(v6.InternalJoinSubnet, ovn.V6InternalSubnet), true},
		{"v4InternalTransitSwitchSubnet", v4.InternalTransitSwitchSubnet, true},
		{"v6InternalTransitSwitchSubnet", v6.InternalTransitSwitchSubnet, true},
		{"v4InternalMasqueradeSubnet", gateway.IPv4.InternalMasqueradeSubnet, false},
		{"v6InternalMasqueradeSubnet", gateway.IPv6.InternalMasqueradeSubnet, false},
	}, func(s subnet) bool { return s.cidr == "" })
}

func (s subnet) faults(spec *operv1.NetworkSpec, used *ranges) (found faults) {
	v6 := isIPv6(s.cidr)
	found.addIf(!hasFamily(clusterCIDRs(spec), v6), "%s %s and ClusterNetwork must have matching IP families", s.name, s.cidr)
	prefix, err := netip.ParsePrefix(s.cidr)
	if found.addIf(err != nil, "%s is invalid: invalid CIDR address: %s", s.name, s.cidr); err != nil {
		return found
	}
	needed := 4.0
	if v6 {
		needed = 3
	}
	for _, entry := range spec.ClusterNetwork {
		if pool, err := netip.ParsePrefix(entry.CIDR); err == nil && isIPv6(entry.CIDR) == v6 {
			needed += math.Ldexp(1, int(entry.HostPrefix)-pool.Bits())
		}
	}
	found.addIf(s.perNode && math.Ldexp(1, prefix.Addr().BitLen()-prefix.Bits()) < needed,
		"%s %s is not large enough for the maximum number of nodes which can be supported by ClusterNetwork", s.name, s.cidr)
	overlap := used.claim(prefix)
	found.addIf(overlap != "", "%s", inUse(s.name, s.cidr, overlap))
	return found
}
