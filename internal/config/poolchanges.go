package config

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
)

func (c *comparison) comparePools() {
	from, to := c.applied.ServiceNetwork, c.next.ServiceNetwork
	converts := len(from) != len(to) && len(from) > 0 && len(to) > 0
	switch {
	case slices.Equal(from, to):
	case c.applied.Migration != nil:
		c.refuse(serviceField,
			"cannot change from %q to %q while the applied configuration has a migration block; "+
				"finish the migration and remove spec.migration first, or %s", from, to, undoInClusterConfig)
	case converts:
		c.compareConversion(len(to) > len(from))
	default:
		c.refuse(serviceField, "cannot change from %q to %q on a running cluster; %s", from, to, undoInClusterConfig)
	}
	// A switch of plugin restarts every pod, so it may bring new cluster networks.
	if !converts && !c.switchesPlugin() {
		c.compareClusterNetworks(c.applied.ClusterNetwork, c.next.ClusterNetwork)
	}
}

// compareConversion judges a change between single and dual stack.
func (c *comparison) compareConversion(toDual bool) {
	single, dual := c.next, c.applied
	if toDual {
		single, dual = dual, single
	}
	from, to := c.applied.ServiceNetwork, c.next.ServiceNetwork
	convertible := []configv1.PlatformType{configv1.BareMetalPlatformType, configv1.NonePlatformType, configv1.VSpherePlatformType}
	if platform := c.cluster.Platform; toDual && !slices.Contains(convertible, platform) {
		where := fmt.Sprintf("on platform %q", platform)
		if platform == "" {
			where = "when the platform is not known (offline, pass --platform)"
		}
		c.refuse(serviceField,
			"cannot change from %q to %q %s: only BareMetal, None and VSphere convert to dual stack; %s",
			from, to, where, undoInClusterConfig)
	}
	if from[0] != to[0] {
		c.refuse(serviceField,
			"cannot change from %q to %q: a conversion keeps %q first; %s", from, to, from[0], undoInClusterConfig)
		return
	}
	kept, primary := len(single.ClusterNetwork), clusterFamilies(single)
	isPrimary := func(e operv1.ClusterNetworkEntry) bool { return primary.has(familyOf(parseCIDR(e.CIDR))) }
	if kept > len(dual.ClusterNetwork) || !slices.Equal(single.ClusterNetwork, dual.ClusterNetwork[:kept]) || slices.ContainsFunc(dual.ClusterNetwork[kept:], isPrimary) {
		c.refuse(clusterField,
			"cannot change from %s to %s: "+
				"a conversion leaves the %s entries unchanged at the head of the list, "+
				"and adds or removes only the other family; %s",
			describeEntries(c.applied.ClusterNetwork), describeEntries(c.next.ClusterNetwork), primary, undoInClusterConfig)
	}
}

func (c *comparison) compareClusterNetworks(from, to []operv1.ClusterNetworkEntry) {
	switch {
	case slices.Equal(from, to):
	case !isOVN(c.next):
		c.refuse(clusterField,
			"cannot change from %s to %s under network type %q; %s",
			describeEntries(from), describeEntries(to), c.next.DefaultNetwork.Type, undoInClusterConfig)
	case len(from) != len(to):
		c.refuse(clusterField,
			"cannot change from %s to %s: entries can be widened, but not added or removed; %s",
			describeEntries(from), describeEntries(to), undoInClusterConfig)
	default:
		for i, j := range pairByAddress(from, to) {
			c.compareEntry(indexed(clusterField, i), from[j], to[i])
		}
	}
}

// pairByAddress gives, for each entry of to, the index of the entry of from that
// it continues: the one at the same address, else the first one left over. The
// lists are of one length.
func pairByAddress(from, to []operv1.ClusterNetworkEntry) []int {
	byAddress := make(map[netip.Addr]int, len(from))
	for j, entry := range from {
		byAddress[parseCIDR(entry.CIDR).Addr()] = j
	}
	pairs, used := make([]int, len(to)), make([]bool, len(from))
	var moved []int
	for i, entry := range to {
		if j, found := byAddress[parseCIDR(entry.CIDR).Addr()]; found && !used[j] {
			pairs[i], used[j] = j, true
		} else {
			moved = append(moved, i)
		}
	}
	for j := range from {
		if !used[j] {
			pairs[moved[0]], moved = j, moved[1:]
		}
	}
	return pairs
}

func (c *comparison) compareEntry(field string, from, to operv1.ClusterNetworkEntry) {
	switch before, after := parseCIDR(from.CIDR), parseCIDR(to.CIDR); {
	case before.Addr() != after.Addr():
		c.refuse(field+".cidr",
			"cannot change from %q to %q: an expansion keeps the address and shortens the mask; %s",
			from.CIDR, to.CIDR, undoInClusterConfig)
	case after.Bits() > before.Bits():
		c.refuse(field+".cidr", "cannot shrink from %q to %q; %s", from.CIDR, to.CIDR, undoInClusterConfig)
	case after.Bits() < before.Bits() && after != after.Masked():
		c.warn(field+".cidr",
			"%q has host bits set, so it stands for %s; check that all of that range is free", to.CIDR, after.Masked())
	}
	if from.HostPrefix != to.HostPrefix {
		c.refuse(field+".hostPrefix",
			"cannot change from %d to %d on a running cluster; %s", from.HostPrefix, to.HostPrefix, undoInClusterConfig)
	}
}

func describeEntries(entries []operv1.ClusterNetworkEntry) string {
	parts := make([]string, len(entries))
	for i, entry := range entries {
		parts[i] = fmt.Sprintf("%q", entry.CIDR)
		if entry.HostPrefix != 0 {
			parts[i] += fmt.Sprintf(" hostPrefix %d", entry.HostPrefix)
		}
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
