package config

import (
	"net/netip"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
)

// Range is a range of addresses that a spec takes for the cluster's own use.
type Range struct {
	Field  string
	Prefix netip.Prefix
	// role is that of an internal subnet, and else empty.
	role string
}

// rangesOf lists a spec's well-formed ranges, including the subnets that are in effect by default.
func rangesOf(spec *operv1.NetworkSpec) (all []Range) {
	add := func(a addressRange, role string) {
		if a.prefix.IsValid() {
			all = append(all, Range{Field: a.field, Prefix: a.prefix.Masked(), role: role})
		}
	}
	v := &validation{spec: Normalized(spec)}
	for _, pool := range v.checkPools(v.spec).all() {
		add(pool, "")
	}
	if !isOVN(v.spec) {
		return all
	}
	for _, subnet := range v.internalSubnets(clusterFamilies(v.spec) | serviceFamilies(v.spec)) {
		add(subnet.addressRange, subnet.role)
	}
	for i, entry := range orEmpty(ovnOf(v.spec).HybridOverlayConfig).HybridClusterNetwork {
		add(newRange(indexed(hybridField+".hybridClusterNetwork", i)+".cidr", entry.CIDR), "")
	}
	return all
}

// NewRanges lists the ranges of a spec that the applied one does not have for the same use.
func NewRanges(spec, applied *operv1.NetworkSpec) []Range {
	standing := rangesOf(applied)
	return slices.DeleteFunc(rangesOf(spec), func(r Range) bool {
		return slices.ContainsFunc(standing, func(old Range) bool { return old.Prefix == r.Prefix && old.role == r.role })
	})
}

// MovesMasquerade reports whether a spec replaces a masquerade subnet that is in effect.
func MovesMasquerade(spec, applied *operv1.NetworkSpec) bool {
	standing := rangesOf(applied)
	return slices.ContainsFunc(NewRanges(spec, applied), func(r Range) bool {
		return r.role == masquerade && slices.ContainsFunc(standing, func(old Range) bool {
			return old.role == masquerade && familyOf(old.Prefix) == familyOf(r.Prefix)
		})
	})
}

// reservedFor says what a part of the range is kept for; empty if all of it may be used.
func (r Range) reservedFor() string {
	for _, reserved := range []struct {
		cidr, use string
		// masquerade is set where that subnet, which never leaves its node, may lie.
		masquerade bool
	}{
		{cidr: "0.0.0.0/8", use: "hosts that have no address yet"},
		{cidr: "127.0.0.0/8", use: "loopback"},
		{cidr: "169.254.0.0/16", use: "link-local addresses", masquerade: true},
		{cidr: "224.0.0.0/4", use: "multicast"},
		{cidr: "255.255.255.255/32", use: "broadcast"},
		{cidr: "::/127", use: "loopback and the unspecified address"},
		{cidr: "fe80::/10", use: "link-local addresses"},
		{cidr: "ff00::/8", use: "multicast"},
	} {
		allowed := reserved.masquerade && r.role == masquerade
		if !allowed && netip.MustParsePrefix(reserved.cidr).Overlaps(r.Prefix) {
			return reserved.cidr + ", which is reserved for " + reserved.use
		}
	}
	return ""
}
