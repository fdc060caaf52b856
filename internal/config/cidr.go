package config

import (
	"cmp"
	"net"
	"net/netip"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
)

// family is a set of IP families.
type family uint8

const (
	ipv4 family = 1 << iota
	ipv6
)

func (f family) has(other family) bool { return f&other != 0 }

func (f family) String() string {
	return [...]string{"no family", "IPv4", "IPv6", "IPv4 and IPv6"}[f]
}

// familyOf returns 0 for the zero Prefix.
func familyOf(p netip.Prefix) family {
	switch {
	case !p.IsValid():
		return 0
	case p.Addr().Is4():
		return ipv4
	}
	return ipv6
}

// parseCIDR keeps host bits, and returns the zero Prefix for bad text. It uses
// net.ParseCIDR, as the operands do, so an IPv4-mapped range counts as IPv4.
func parseCIDR(text string) netip.Prefix {
	ip, network, err := net.ParseCIDR(text)
	if err != nil {
		return netip.Prefix{}
	}
	addr, _ := netip.AddrFromSlice(ip)
	ones, bits := network.Mask.Size()
	if network.IP.To4() != nil {
		return netip.PrefixFrom(addr.Unmap(), ones-(bits-32))
	}
	return netip.PrefixFrom(addr, ones)
}

func clusterFamilies(spec *operv1.NetworkSpec) (all family) {
	for _, entry := range spec.ClusterNetwork {
		all |= familyOf(parseCIDR(entry.CIDR))
	}
	return all
}

func serviceFamilies(spec *operv1.NetworkSpec) (all family) {
	for _, text := range spec.ServiceNetwork {
		all |= familyOf(parseCIDR(text))
	}
	return all
}

// addressRange is a CIDR and the field it came from.
type addressRange struct {
	field, text string
	prefix      netip.Prefix
}

func newRange(field, text string) addressRange {
	return addressRange{field, text, parseCIDR(text)}
}

// earlierOverlaps gives, for each range, the index of the first range before it
// that it overlaps, or -1. CIDRs either nest or are apart, so one sorted sweep
// with a stack of the enclosing ranges finds them all.
func earlierOverlaps(ranges []addressRange) []int {
	first := make([]int, len(ranges))
	var order []int
	for i, r := range ranges {
		first[i] = i
		if r.prefix.IsValid() {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(i, j int) int {
		a, b := ranges[i].prefix.Masked(), ranges[j].prefix.Masked()
		return cmp.Or(a.Addr().Compare(b.Addr()), a.Bits()-b.Bits(), i-j)
	})
	var enclosing []int // at most one for each mask length
	for _, i := range order {
		enclosing = slices.DeleteFunc(enclosing, func(j int) bool { return !ranges[j].prefix.Overlaps(ranges[i].prefix) })
		for _, j := range enclosing {
			first[i], first[j] = min(first[i], j), min(first[j], i)
		}
		if n := len(enclosing); n == 0 || ranges[enclosing[n-1]].prefix.Bits() != ranges[i].prefix.Bits() {
			enclosing = append(enclosing, i)
		}
	}
	for i := range first {
		if first[i] == i {
			first[i] = -1
		}
	}
	return first
}
