package config

import (
	"fmt"
	"net"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
)

const (
	hybridField = ovnField + ".hybridOverlayConfig"
	maxPort     = 65535

	standardGenevePort = 6081
)

func (v *validation) checkOVN(p pools) {
	ovn := ovnOf(v.spec)
	v.checkPort(ovnField+".genevePort", *ovn.GenevePort)
	if ovn.Transport == operv1.TransportOptionNoOverlay {
		v.refuseIfNew(identity{rule: "transport"}, ovnField+".transport",
			"NoOverlay is a preview feature that cnoctl cannot deploy; use Geneve, or leave it out")
	}
	subnets := v.checkInternalSubnets(p)
	if ovn.HybridOverlayConfig != nil {
		v.checkHybrid(ovn.HybridOverlayConfig, p, subnets)
	}
	v.warnOfClearTunnels(*ovn.GenevePort)
	v.warnOfHostPrefixes(p)
	v.warnOfAuditDestination(ovn.PolicyAuditConfig.Destination)
}

func (r *report) checkPort(field string, port uint32) {
	if port < 1 || port > maxPort {
		r.refuse(field, "%d is not a port; use 1 to %d", port, maxPort)
	}
}

// warnOfClearTunnels covers a port that ovs-monitor-ipsec, which knows only the standard one, would not protect.
func (v *validation) warnOfClearTunnels(port uint32) {
	if IPsecMode(v.spec) == operv1.IPsecModeFull && port != standardGenevePort {
		v.warnOfFatal(identity{rule: "IPsec port", value: fmt.Sprint(port)}, ovnField+".genevePort",
			"Open vSwitch encrypts only port %d, so with IPsec Full the traffic on port %d would still go in the clear; use %[1]d",
			standardGenevePort, port)
	}
}

func (v *validation) checkHybrid(hybrid *operv1.HybridOverlayConfig, p pools, subnets []internalSubnet) {
	const portField, networksField = hybridField + ".hybridOverlayVXLANPort", hybridField + ".hybridClusterNetwork"
	switch port := hybrid.HybridOverlayVXLANPort; {
	case port == nil:
	case *port == 0:
		v.warn(portField, "0 is not a port; use 1 to %d, or leave it out for 4789", maxPort)
	case *port > maxPort:
		v.refuseIfNew(identity{rule: "hybrid port", value: fmt.Sprint(*port)}, portField,
			"%d is not a port; use 1 to %d", *port, maxPort)
	}
	v.warnOfHybridPortOnVSphere(portField, hybrid.HybridOverlayVXLANPort)
	networks := hybrid.HybridClusterNetwork
	if len(networks) > 1 {
		v.refuseIfNew(identity{rule: "hybrid count", value: fmt.Sprint(networks)}, networksField,
			"has %d entries, but only the first, %q, would be used; give one", len(networks), networks[0].CIDR)
	}
	if len(networks) == 0 {
		return
	}
	network := newRange(networksField+"[0].cidr", networks[0].CIDR)
	if strings.ContainsAny(network.text, "\r\x00") {
		// Never excused, because ovnkube's config file cannot hold it.
		v.refuse(network.field, "%q holds a control character; give a CIDR, such as 10.132.0.0/14", network.text)
		return
	}
	if !network.prefix.IsValid() {
		v.refuseIfNew(identity{rule: "hybrid CIDR", value: network.text}, network.field,
			"%q is not a CIDR; give an address and a mask length, such as 10.132.0.0/14", network.text)
		return
	}
	if own := familyOf(network.prefix); p.families != 0 && own != p.families {
		v.refuseIfNew(identity{"hybrid family", network.text, p.families.String()}, network.field,
			"%q is %s and the cluster networks are %s, so OVN-Kubernetes would not start; a hybrid network needs a single-stack cluster of its own family",
			network.text, own, p.families)
	}
	taken := p.all()
	for _, subnet := range subnets {
		if subnet.explicit {
			taken = append(taken, subnet.addressRange)
		} else if subnet.prefix.Overlaps(network.prefix) {
			v.warnOfFatal(identity{"hybrid on default subnet", network.text, subnet.text},
				network.field, "%s", subnet.defaultOverlapMessage(network))
		}
	}
	for _, other := range taken {
		if other.prefix.Overlaps(network.prefix) {
			v.refuseIfNew(identity{"hybrid overlap", network.text, other.text}, network.field, "%s", overlapMessage(network, other))
		}
	}
}

// warnOfHostPrefixes covers layouts that pass validation but that ovnkube
// refuses when it starts.
func (v *validation) warnOfHostPrefixes(p pools) {
	var firstV4 uint32
	for i, pool := range p.cluster {
		field, hostPrefix := indexed(clusterField, i)+".hostPrefix", v.spec.ClusterNetwork[i].HostPrefix
		if _, sound := nodeBits(pool, hostPrefix); !sound {
			continue
		}
		isV4 := familyOf(pool.prefix) == ipv4
		if isV4 && firstV4 == 0 {
			firstV4 = hostPrefix
		}
		// An expansion keeps the address, and with it any fault that stands.
		id := identity{"host prefix", pool.prefix.Addr().String(), fmt.Sprint(hostPrefix)}
		switch mask, _ := pool.writtenMask(); {
		case hostPrefix == mask:
			v.warnOfFatal(id, field,
				"%d gives all of %q to one node, and OVN-Kubernetes refuses to start with that; make it longer than the mask",
				hostPrefix, pool.text)
		case !isV4 && hostPrefix != 64:
			v.warnOfFatal(id, field, "OVN-Kubernetes refuses to start with an IPv6 hostPrefix of %d; use 64", hostPrefix)
		case isV4 && hostPrefix != firstV4:
			v.warnOfFatal(id, field, "OVN-Kubernetes refuses to start when IPv4 host prefixes differ; use %d, not %d", firstV4, hostPrefix)
		}
	}
}

func (v *validation) warnOfAuditDestination(destination string) {
	scheme, target, _ := strings.Cut(destination, ":")
	_, _, err := net.SplitHostPort(target)
	if destination == "null" || destination == "libc" || scheme == "unix" && target != "" || scheme == "udp" && err == nil {
		return
	}
	v.warn(ovnField+".policyAuditConfig.destination",
		`%q is not a known destination; use "null", libc, udp:HOST:PORT or unix:PATH`, destination)
}
