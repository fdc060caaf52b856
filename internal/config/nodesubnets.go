package config

import (
	"net/netip"

	operv1 "github.com/openshift/api/operator/v1"
)

// NodeSubnets says how many more nodes the cluster networks of one IP family have room for.
type NodeSubnets struct {
	// Family is IPv4 or IPv6.
	Family string `json:"family"`
	Total  int    `json:"total"`
	Free   int    `json:"free"`
}

// FreeNodeSubnets counts by family, with one subnet of each taken by every node.
// It gives nothing under a third-party plugin, which shares addresses out in its own way.
func FreeNodeSubnets(spec *operv1.NetworkSpec, nodes int) (counts []NodeSubnets) {
	if spec == nil || ThirdParty(spec) {
		return nil
	}
	totals := map[string]int{}
	for _, entry := range spec.ClusterNetwork {
		prefix, err := netip.ParsePrefix(entry.CIDR)
		if err != nil || int(entry.HostPrefix) < prefix.Bits() {
			continue
		}
		family := "IPv4"
		if prefix.Addr().Is6() {
			family = "IPv6"
		}
		totals[family] += subnetsIn(prefix, int(entry.HostPrefix))
	}
	for _, family := range []string{"IPv4", "IPv6"} {
		if total := totals[family]; total > 0 {
			counts = append(counts, NodeSubnets{Family: family, Total: total, Free: max(total-nodes, 0)})
		}
	}
	return counts
}

// subnetsIn follows OVN-Kubernetes' allocator. That uses at most 2^24 subnets of a range,
// and in a large IPv6 range skips those whose number ends in 16 zero bits.
func subnetsIn(prefix netip.Prefix, hostPrefix int) int {
	bits := min(hostPrefix-prefix.Bits(), 24)
	if prefix.Addr().Is6() && bits >= 16 {
		return 1<<bits - 1<<(bits-16)
	}
	return 1 << bits
}
