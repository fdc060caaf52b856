package config

import (
	"fmt"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
)

// pools are the parsed service and cluster networks.
type pools struct {
	service, cluster []addressRange
	// families of the cluster networks; 0 if one of them does not parse.
	families family
}

func (p pools) all() []addressRange {
	return append(append([]addressRange{}, p.service...), p.cluster...)
}

// checkPools holds the rules that both Network objects share.
func (r *report) checkPools(spec *operv1.NetworkSpec) pools {
	var p pools
	for i, text := range spec.ServiceNetwork {
		p.service = append(p.service, newRange(indexed(serviceField, i), text))
	}
	for i, entry := range spec.ClusterNetwork {
		p.cluster = append(p.cluster, newRange(indexed(clusterField, i)+".cidr", entry.CIDR))
	}
	services := r.checkCIDRs(p.service, "172.30.0.0/16")
	p.families = r.checkCIDRs(p.cluster, "10.128.0.0/14")

	switch n := len(p.service); {
	case n == 0:
		r.refuse(serviceField, "is empty; give one CIDR, or one of each IP family")
	case n > 2, n == 2 && (services == ipv4 || services == ipv6):
		r.refuse(serviceField, "has %d entries, %q; give one CIDR, or one of each IP family", n, spec.ServiceNetwork)
	case services != 0 && p.families != 0 && services != p.families:
		r.refuse(serviceField,
			"%q is %s but the cluster networks are %s; both must cover the same IP families",
			spec.ServiceNetwork, services, p.families)
	}
	if len(p.cluster) == 0 {
		r.refuse(clusterField, "is empty; give at least one entry, such as cidr 10.128.0.0/14 with hostPrefix 23")
	}
	for i, pool := range p.cluster {
		r.checkHostPrefix(indexed(clusterField, i)+".hostPrefix", pool, spec.ClusterNetwork[i].HostPrefix, !ThirdParty(spec))
	}
	all := p.all()
	for i, j := range earlierOverlaps(all) {
		if j >= 0 {
			r.refuse(all[i].field, "%s", overlapMessage(all[i], all[j]))
		}
	}
	return p
}

// checkCIDRs returns the families of the ranges, or 0 if one does not parse.
func (r *report) checkCIDRs(ranges []addressRange, example string) family {
	var families family
	allParse := true
	for _, each := range ranges {
		switch {
		case !each.prefix.IsValid():
			r.refuse(each.field, "%q is not a CIDR; give an address and a mask length, such as %s", each.text, example)
			allParse = false
		case each.mapped():
			r.warn(each.field, "%q is an IPv4-mapped range and counts as IPv4; write it as %s", each.text, each.prefix)
		}
		families |= familyOf(each.prefix)
	}
	if !allParse {
		return 0
	}
	return families
}

func (r *report) checkHostPrefix(field string, pool addressRange, hostPrefix uint32, required bool) {
	if !pool.prefix.IsValid() || hostPrefix == 0 && !required {
		return
	}
	mask, bits := pool.writtenMask()
	switch {
	case mask > bits-2:
		r.refuse(field,
			"%q is too small to give a node any block; use a mask of /%d or shorter, and a hostPrefix from there to %d",
			pool.text, bits-2, bits-2)
	case hostPrefix == 0:
		r.refuse(field, "is missing; give the mask length of each node's share of %q, from %d to %d", pool.text, mask, bits-2)
	case hostPrefix < mask || hostPrefix > bits-2:
		r.refuse(field, "%d does not fit %q; use %d to %d", hostPrefix, pool.text, mask, bits-2)
	}
}

func (a addressRange) mapped() bool { return a.prefix.Addr().Is4() && strings.Contains(a.text, ":") }

// writtenMask returns the mask and address lengths that a hostPrefix refers to.
func (a addressRange) writtenMask() (mask, bits uint32) {
	if a.mapped() {
		return uint32(a.prefix.Bits()) + 96, 128
	}
	return uint32(a.prefix.Bits()), uint32(a.prefix.Addr().BitLen())
}

func overlapMessage(later, earlier addressRange) string {
	return fmt.Sprintf("%q overlaps %q (%s); choose ranges that share no address", later.text, earlier.text, earlier.field)
}
