package config

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
)

// internalSubnet is a range that OVN-Kubernetes keeps for its own routers.
type internalSubnet struct {
	addressRange
	role     string // join, transit or masquerade
	family   family // of the field, whatever its value
	explicit bool
	oldName  bool // set through v4InternalSubnet or v6InternalSubnet
}

const masquerade = "masquerade"

// internalSubnets lists the subnets that are set or are in effect by default.
// Of two that conflict, the later is at fault.
func (v *validation) internalSubnets(families family) []internalSubnet {
	ovn := ovnOf(v.spec)
	v4, v6, gateway := orEmpty(ovn.IPv4), orEmpty(ovn.IPv6), orEmpty(ovn.GatewayConfig)
	subnet := func(role string, f family, field, text, fallback string) internalSubnet {
		return internalSubnet{addressRange: newRange(ovnField+field, cmp.Or(text, fallback)), role: role, family: f, explicit: text != ""}
	}
	return slices.DeleteFunc([]internalSubnet{
		v.withOldName(subnet("join", ipv4, ".ipv4.internalJoinSubnet", v4.InternalJoinSubnet, "100.64.0.0/16"), ".v4InternalSubnet", ovn.V4InternalSubnet),
		v.withOldName(subnet("join", ipv6, ".ipv6.internalJoinSubnet", v6.InternalJoinSubnet, "fd98::/64"), ".v6InternalSubnet", ovn.V6InternalSubnet),
		subnet("transit", ipv4, ".ipv4.internalTransitSwitchSubnet", v4.InternalTransitSwitchSubnet, "100.88.0.0/16"),
		subnet("transit", ipv6, ".ipv6.internalTransitSwitchSubnet", v6.InternalTransitSwitchSubnet, "fd97::/64"),
		subnet(masquerade, ipv4,
			".gatewayConfig.ipv4.internalMasqueradeSubnet", gateway.IPv4.InternalMasqueradeSubnet, "169.254.0.0/17"),
		subnet(masquerade, ipv6,
			".gatewayConfig.ipv6.internalMasqueradeSubnet", gateway.IPv6.InternalMasqueradeSubnet, "fd69::/112"),
	}, func(s internalSubnet) bool { return !s.explicit && !families.has(s.family) })
}

// withOldName reconciles a join subnet with the older field for it.
func (v *validation) withOldName(join internalSubnet, field, text string) internalSubnet {
	switch {
	case text == "":
	case !join.explicit:
		join.addressRange, join.explicit, join.oldName = newRange(ovnField+field, text), true, true
	case text != join.text:
		v.refuse(ovnField+field,
			"%q differs from %q in %s, its newer name; remove it, or spell both alike", text, join.text, join.field)
	}
	return join
}

func (v *validation) checkInternalSubnets(p pools) []internalSubnet {
	subnets := v.internalSubnets(clusterFamilies(v.spec) | serviceFamilies(v.spec))
	taken := p.all()
	for _, subnet := range subnets {
		if !subnet.explicit {
			v.checkDefaultSubnet(subnet, p, subnets)
			continue
		}
		if !v.checkSubnetForm(subnet, p.families) {
			continue
		}
		if problem := v.sizeProblem(subnet, p); problem != "" {
			v.refuse(subnet.field, "%q %s", subnet.text, problem)
		}
		if i := slices.IndexFunc(taken, func(a addressRange) bool { return a.prefix.Overlaps(subnet.prefix) }); i >= 0 {
			v.refuse(subnet.field, "%s", overlapMessage(subnet.addressRange, taken[i]))
		}
		taken = append(taken, subnet.addressRange)
	}
	return subnets
}

// checkSubnetForm reports whether the subnet is sound enough for further checks.
func (v *validation) checkSubnetForm(s internalSubnet, families family) bool {
	longest := map[family]int{ipv4: 30, ipv6: 125}[s.family]
	if s.family == ipv4 && s.role == masquerade {
		longest = 29
	}
	switch {
	case !s.prefix.IsValid():
		v.refuse(s.field, "%q is not a CIDR; give an %s address and a mask length", s.text, s.family)
		return false
	case families != 0 && !families.has(s.family):
		v.refuse(s.field, "is set to %q, but no cluster network is %s; remove it", s.text, s.family)
		return false
	case familyOf(s.prefix) != s.family && s.oldName:
		v.refuseIfNew(identity{"subnet family", s.field, s.text}, s.field, "%q is %s; give an %s range", s.text, familyOf(s.prefix), s.family)
	case s.oldName: // the CRD has no rules for it
	case familyOf(s.prefix) != s.family:
		v.schema(s.field, "%q is %s; give an %s range", s.text, familyOf(s.prefix), s.family)
	case s.prefix.Bits() > longest:
		v.schema(s.field, "%q is too small; use a mask of /%d or shorter", s.text, longest)
	case s.family == ipv4 && s.prefix.Addr().As4()[0] == 0:
		v.schema(s.field, "%q starts with 0; use a range whose first octet is not 0", s.text)
	}
	return true
}

func (v *validation) checkDefaultSubnet(s internalSubnet, p pools, subnets []internalSubnet) {
	for _, pool := range p.all() {
		if pool.prefix.Overlaps(s.prefix) {
			v.refuseIfNew(identity{"default subnet", pool.text, s.text}, pool.field, "%s", s.defaultOverlapMessage(pool))
		}
	}
	for _, other := range subnets {
		if other.explicit && other.prefix.Overlaps(s.prefix) {
			v.warnOfFatal(identity{"on default subnet", other.text, s.text},
				other.field, "%s", s.defaultOverlapMessage(other.addressRange))
		}
	}
	if problem := v.sizeProblem(s, p); problem != "" {
		v.warn(s.field, "the default, %s, %s", s.text, problem)
	}
}

func (s internalSubnet) defaultOverlapMessage(other addressRange) string {
	return fmt.Sprintf("%q overlaps %s, the default %s subnet; choose another range, or move that subnet with %s",
		other.text, s.text, s.role, s.field)
}

// sizeProblem says why a join or transit subnet cannot give an address to every
// node that the cluster networks have room for, or returns "".
func (v *validation) sizeProblem(s internalSubnet, p pools) string {
	if s.role == masquerade {
		return ""
	}
	nodes := new(big.Int)
	for i, pool := range p.cluster {
		if bits, sound := nodeBits(pool, v.spec.ClusterNetwork[i].HostPrefix); sound && familyOf(pool.prefix) == familyOf(s.prefix) {
			nodes.Add(nodes, new(big.Int).Lsh(big.NewInt(1), bits))
		}
	}
	reserved := int64(3)
	if familyOf(s.prefix) == ipv4 {
		reserved = 4
	}
	needed := new(big.Int).Add(nodes, big.NewInt(reserved))
	longest := s.prefix.Addr().BitLen() - new(big.Int).Sub(needed, big.NewInt(1)).BitLen()
	if s.prefix.Bits() <= longest {
		return ""
	}
	return fmt.Sprintf("is too small for the %s nodes that the cluster networks allow; "+
		"it needs %s addresses, a mask of /%d or shorter", nodes, needed, longest)
}

// nodeBits returns log2 of the number of nodes a cluster network has room for,
// and whether its CIDR and hostPrefix are sound.
func nodeBits(pool addressRange, hostPrefix uint32) (uint, bool) {
	if !pool.prefix.IsValid() {
		return 0, false
	}
	mask, bits := pool.writtenMask()
	return uint(hostPrefix - mask), mask <= hostPrefix && hostPrefix <= bits-2
}
