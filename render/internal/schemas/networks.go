package schemas

import "fmt"

func userDefinedNetwork() schema {
	return root(fields{
		"spec":   topologies("Layer2", "Layer3").immutable(),
		"status": object(fields{"conditions": conditions()}),
	}, "spec")
}

func clusterUserDefinedNetwork() schema {
	noOverlay := object(fields{"outboundSNAT": oneOf("Enabled", "Disabled"), "routing": oneOf("Managed", "Unmanaged")}, "outboundSNAT", "routing")
	network := topologies("Layer2", "Layer3", "Localnet").
		choice("topology", "Localnet", "localnet", localnet()).
		with("transport", oneOf("NoOverlay", "EVPN")).
		choice("transport", "NoOverlay", "noOverlay", noOverlay).
		choice("transport", "EVPN", "evpn", evpn()).
		check("!has(self.transport) || has(self.layer2) && self.layer2.role == 'Primary' || has(self.layer3) && self.layer3.role == 'Primary'",
			"only a primary network can choose its transport").
		check("!has(self.noOverlay) || has(self.layer3)", "NoOverlay needs the topology Layer3").
		check("!has(self.evpn) || has(self.evpn.macVRF) == has(self.layer2)", "set evpn.macVRF if the topology is Layer2, and only then").
		check("!has(self.evpn) || !has(self.layer3) || has(self.evpn.ipVRF)", "the topology Layer3 needs evpn.ipVRF").
		immutable()
	return root(fields{
		"spec":   object(fields{"namespaceSelector": selector(), "network": network}, "namespaceSelector", "network"),
		"status": object(fields{"conditions": conditions()}),
	}, "spec")
}

func topologies(names ...string) schema {
	return object(fields{"topology": oneOf(names...)}, "topology").
		choice("topology", "Layer2", "layer2", layer2()).
		choice("topology", "Layer3", "layer3", layer3())
}

func layer3() schema {
	subnet := object(fields{"cidr": networkCIDR(), "hostSubnet": integer(1, 127)}, "cidr").
		check("!has(self.hostSubnet) || self.hostSubnet > cidr(self.cidr).prefixLength()", "hostSubnet must be longer than the mask of cidr").
		check("!has(self.hostSubnet) || self.hostSubnet < 32 || self.cidr.contains(':')", "an IPv4 hostSubnet is at most 31")
	return object(fields{"role": oneOf("Primary", "Secondary"), "subnets": perFamily(subnet, ".cidr")}, "role", "subnets").
		withMTU(".cidr").
		primaryOnly("joinSubnets", perFamily(networkCIDR(), ""))
}

func layer2() schema {
	whole := networkCIDR().check("cidr(self) == cidr(self).masked()", "must have no bits set beyond its mask")
	gateway := address().upTo(45).check("isIP(self)", "must be an IP address")
	return addressed(oneOf("Primary", "Secondary")).
		check("has(self.subnets) || self.role == 'Secondary'", "a primary network needs subnets").
		primaryOnly("joinSubnets", perFamily(networkCIDR(), "")).
		primaryOnly("defaultGatewayIPs", perFamily(gateway, "")).
		primaryOnly("reservedSubnets", listOf(whole).upTo(25)).
		primaryOnly("infrastructureSubnets", listOf(whole).upTo(4)).
		within("reservedSubnets", "subnets", "containsCIDR").
		within("infrastructureSubnets", "subnets", "containsCIDR").
		within("defaultGatewayIPs", "subnets", "containsIP").
		within("defaultGatewayIPs", "infrastructureSubnets", "containsIP").
		check("!has(self.defaultGatewayIPs) || has(self.subnets) && self.defaultGatewayIPs.size() == self.subnets.size()", "give one default gateway for each subnet").
		check("!has(self.reservedSubnets) || !has(self.infrastructureSubnets) || "+
			"!self.reservedSubnets.exists(a, self.infrastructureSubnets.exists(b, cidr(a).containsCIDR(b) || cidr(b).containsCIDR(a)))",
			"reservedSubnets and infrastructureSubnets must not overlap")
}

func localnet() schema {
	vlan := object(fields{"mode": oneOf("Access")}, "mode").choice("mode", "Access", "access", object(fields{"id": integer(1, 4094)}, "id"))
	s := addressed(oneOf("Secondary")).
		with("physicalNetworkName", matching("^[^,:]+$").upTo(253)).
		with("vlan", vlan).
		with("excludeSubnets", listOf(networkCIDR()).upTo(25)).
		check("!has(self.excludeSubnets) || has(self.subnets)", "excludeSubnets needs subnets").
		within("excludeSubnets", "subnets", "containsCIDR")
	s.Required = append(s.Required, "physicalNetworkName")
	return s
}

// addressed is a flat network, in which OVN-Kubernetes may assign the addresses.
func addressed(role schema) schema {
	ipam := object(fields{"mode": oneOf("Enabled", "Disabled"), "lifecycle": oneOf("Persistent")}).notEmpty().
		check("!(has(self.lifecycle) && has(self.mode) && self.mode == 'Disabled')", "a lifecycle needs the mode Enabled")
	return object(fields{"role": role, "ipam": ipam, "subnets": perFamily(networkCIDR(), "")}, "role").
		withMTU("").
		check("has(self.subnets) != (has(self.ipam) && has(self.ipam.mode) && self.ipam.mode == 'Disabled')", "either give subnets, or set ipam.mode to Disabled")
}

func evpn() schema {
	// A route target has six bytes: two for a wildcard or a small AS number and four for the value, or four and two.
	const owner, value = "self.split(':')[0]", "uint(self.split(':')[1])"
	target := matching(`^(\*|[0-9]+|[0-9]+(\.[0-9]+){3}):[0-9]+$`).upTo(21).check(fmt.Sprintf(
		"self.contains('.') ? isIP(%[1]s) && %[2]s <= 65535u : "+
			"self.startsWith('*') || uint(%[1]s) <= 65535u ? %[2]s <= 4294967295u : uint(%[1]s) <= 4294967295u && %[2]s <= 65535u", owner, value),
		"does not fit the six bytes of a route target")
	vrf := object(fields{"vni": integer(1, 1<<24-1), "routeTarget": target}, "vni")
	return object(fields{"vtep": text().upTo(253), "macVRF": vrf, "ipVRF": vrf}, "vtep").
		check("!has(self.macVRF) || !has(self.ipVRF) || self.macVRF.vni != self.ipVRF.vni", "each VRF needs a vni of its own")
}

// networkCIDR is checked twice, because the format lets leading zeros through.
func networkCIDR() schema { return cidr().upTo(43).check("isCIDR(self)", "must be a CIDR") }

// perFamily is a list with an item for one address family or each. Path leads from an item to its address.
func perFamily(item schema, path string) schema {
	return listOf(item).upTo(2).
		check(fmt.Sprintf("self.size() < 2 || self[0]%[1]s.contains(':') != self[1]%[1]s.contains(':')", path), "give at most one for each address family")
}

func (s schema) withMTU(path string) schema {
	return s.with("mtu", integer(576, 65536)).
		check(fmt.Sprintf("!has(self.mtu) || self.mtu >= 1280 || !has(self.subnets) || self.subnets.all(s, !s%s.contains(':'))", path), "IPv6 needs an mtu of at least 1280")
}

func (s schema) primaryOnly(name string, field schema) schema {
	return s.with(name, field).check(fmt.Sprintf("self.role == 'Primary' || !has(self.%s)", name), name+" needs the role Primary")
}

// within has each item of one list lie in a CIDR of another, if both are given.
func (s schema) within(inner, outer, contains string) schema {
	return s.check(
		fmt.Sprintf("!has(self.%[1]s) || !has(self.%[2]s) || self.%[1]s.all(i, self.%[2]s.exists(o, cidr(o).%[3]s(i)))", inner, outer, contains),
		fmt.Sprintf("each of %s must lie in one of %s", inner, outer))
}
