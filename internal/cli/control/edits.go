package control

import (
	"cmp"
	"net/netip"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// Edit turns the user's spec into the wanted one. Making it twice changes nothing more.
// RunningMTU is the pod MTU in force, which the spec may leave unset.
type Edit func(spec *operv1.NetworkSpec, runningMTU uint32) error

// SetPodMTU leads to a pod MTU. It also ends a migration that was started by hand.
func SetPodMTU(mtu uint32) Edit {
	return func(spec *operv1.NetworkSpec, _ uint32) error {
		if config.ThirdParty(spec) {
			return refused("the network plugin is %q, whose MTU belongs to its own operator; follow its vendor's procedure",
				spec.DefaultNetwork.Type)
		}
		config.SetPodMTU(spec, mtu)
		if spec.Migration != nil && spec.Migration.NetworkType == "" {
			spec.Migration = nil
		}
		return nil
	}
}

// onOVN is an edit that only OVNKubernetes allows.
func onOVN(what string, edit Edit) Edit {
	return func(spec *operv1.NetworkSpec, runningMTU uint32) error {
		if config.ThirdParty(spec) {
			return refused("the network plugin is %q, a third party's, so %s is a matter for its own operator; "+
				"follow its vendor's procedure", spec.DefaultNetwork.Type, what)
		}
		if plugin := config.Normalized(spec).DefaultNetwork.Type; plugin != operv1.NetworkTypeOVNKubernetes {
			return refused("the network plugin is %q, and cnoctl can manage %s only for OVNKubernetes", plugin, what)
		}
		return edit(spec, runningMTU)
	}
}

// made returns what a pointer points to, after making it if need be.
func made[T any](field **T) *T {
	*field = cmp.Or(*field, new(T))
	return *field
}

// SetIPsec leads to an IPsec mode. With restoreMTU, pods get back the bytes that encryption took.
func SetIPsec(mode operv1.IPsecMode, restoreMTU bool) Edit {
	return onOVN("IPsec", func(spec *operv1.NetworkSpec, runningMTU uint32) error {
		if restoreMTU && config.IPsecMode(spec) == operv1.IPsecModeFull {
			config.SetPodMTU(spec, runningMTU+config.IPsecOverhead)
		}
		if config.IPsecMode(spec) != mode {
			config.SetIPsecMode(spec, mode)
		}
		return nil
	})
}

// EnableIPsec leads to at least the given mode, and so never turns encryption off.
func EnableIPsec(mode operv1.IPsecMode) Edit {
	return unlessIPsecIs(operv1.IPsecModeFull, SetIPsec(mode, false))
}

// DisableIPsec leads to at most the given mode, and so never installs host support.
func DisableIPsec(mode operv1.IPsecMode, restoreMTU bool) Edit {
	return unlessIPsecIs(operv1.IPsecModeDisabled, SetIPsec(mode, restoreMTU))
}

func unlessIPsecIs(mode operv1.IPsecMode, edit Edit) Edit {
	return onOVN("IPsec", func(spec *operv1.NetworkSpec, runningMTU uint32) error {
		if config.IPsecMode(spec) == mode {
			return nil
		}
		return edit(spec, runningMTU)
	})
}

// SetGatewayMode leads to local or shared gateway mode.
func SetGatewayMode(local bool) Edit {
	return onOVN("the gateway mode", func(spec *operv1.NetworkSpec, _ uint32) error {
		made(&made(&spec.DefaultNetwork.OVNKubernetesConfig).GatewayConfig).RoutingViaHost = local
		return nil
	})
}

// SetInternalSubnets moves each subnet that is given, in its own family.
func SetInternalSubnets(join, transit, masquerade []netip.Prefix) Edit {
	return onOVN("the internal subnets", func(spec *operv1.NetworkSpec, _ uint32) error {
		ovn := made(&spec.DefaultNetwork.OVNKubernetesConfig)
		for _, subnet := range join {
			if subnet.Addr().Is4() {
				made(&ovn.IPv4).InternalJoinSubnet, ovn.V4InternalSubnet = subnet.String(), ""
			} else {
				made(&ovn.IPv6).InternalJoinSubnet, ovn.V6InternalSubnet = subnet.String(), ""
			}
		}
		for _, subnet := range transit {
			if subnet.Addr().Is4() {
				made(&ovn.IPv4).InternalTransitSwitchSubnet = subnet.String()
			} else {
				made(&ovn.IPv6).InternalTransitSwitchSubnet = subnet.String()
			}
		}
		for _, subnet := range masquerade {
			if gateway := made(&ovn.GatewayConfig); subnet.Addr().Is4() {
				gateway.IPv4.InternalMasqueradeSubnet = subnet.String()
			} else {
				gateway.IPv6.InternalMasqueradeSubnet = subnet.String()
			}
		}
		return nil
	})
}

func prefixOf(cidr string) netip.Prefix {
	prefix, _ := netip.ParsePrefix(cidr) // one that does not parse matches nothing, and validation names it
	return prefix
}

// AddFamily leads to dual stack. A hostPrefix of 0 is the usual one for the family.
func AddFamily(pods netip.Prefix, hostPrefix uint32, services netip.Prefix) Edit {
	hostPrefix = cmp.Or(hostPrefix, 64)
	if pods.Addr().Is4() && hostPrefix == 64 {
		hostPrefix = 23
	}
	return onOVN("a second address family", func(spec *operv1.NetworkSpec, _ uint32) error {
		isPods := func(pool operv1.ClusterNetworkEntry) bool { return prefixOf(pool.CIDR) == pods }
		if !slices.ContainsFunc(spec.ClusterNetwork, isPods) {
			spec.ClusterNetwork = append(spec.ClusterNetwork,
				operv1.ClusterNetworkEntry{CIDR: pods.String(), HostPrefix: hostPrefix})
		}
		if !slices.ContainsFunc(spec.ServiceNetwork, func(cidr string) bool { return prefixOf(cidr) == services }) {
			spec.ServiceNetwork = append(spec.ServiceNetwork, services.String())
		}
		return nil
	})
}

// DropSecondFamily leads to single stack, and takes that family's internal subnets along.
func DropSecondFamily() Edit {
	return onOVN("a second address family", func(spec *operv1.NetworkSpec, _ uint32) error {
		if len(spec.ServiceNetwork) < 2 {
			return nil
		}
		keep4 := prefixOf(spec.ServiceNetwork[0]).Addr().Is4()
		spec.ServiceNetwork = spec.ServiceNetwork[:1]
		spec.ClusterNetwork = slices.DeleteFunc(spec.ClusterNetwork, func(pool operv1.ClusterNetworkEntry) bool {
			return prefixOf(pool.CIDR).Addr().Is4() != keep4
		})
		ovn := cmp.Or(spec.DefaultNetwork.OVNKubernetesConfig, &operv1.OVNKubernetesConfig{})
		if gateway := cmp.Or(ovn.GatewayConfig, &operv1.GatewayConfig{}); keep4 {
			ovn.IPv6, ovn.V6InternalSubnet, gateway.IPv6 = nil, "", operv1.IPv6GatewayConfig{}
		} else {
			ovn.IPv4, ovn.V4InternalSubnet, gateway.IPv4 = nil, "", operv1.IPv4GatewayConfig{}
		}
		return nil
	})
}

// ExpandPool gives the cluster network with the same address a new mask.
func ExpandPool(to netip.Prefix) Edit {
	return onOVN("the cluster network", func(spec *operv1.NetworkSpec, _ uint32) error {
		var have []string
		for i, pool := range spec.ClusterNetwork {
			have = append(have, pool.CIDR)
			if prefixOf(pool.CIDR).Addr() == to.Addr() {
				spec.ClusterNetwork[i].CIDR = to.String()
				return nil
			}
		}
		return refused("an expansion keeps the address and shortens the mask, and none of the cluster networks %q starts at %s",
			have, to.Addr())
	})
}

// UseOVNKubernetes leads from OpenShiftSDN to OVNKubernetes.
func UseOVNKubernetes() Edit {
	return func(spec *operv1.NetworkSpec, _ uint32) error {
		if config.ThirdParty(spec) {
			return refused("the network plugin is %q, and only OpenShiftSDN can be migrated", spec.DefaultNetwork.Type)
		}
		spec.DefaultNetwork.Type, spec.DefaultNetwork.OpenShiftSDNConfig = operv1.NetworkTypeOVNKubernetes, nil
		if config.MTUMigration(spec) == nil {
			spec.Migration = nil
		}
		return nil
	}
}
