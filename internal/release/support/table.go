package support

import (
	"cmp"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

const firstWithoutSDN = 17

// change is a row of the table.
type change struct {
	// name is the command that makes the change.
	name string
	// madeBy reports whether a step from one spec to another makes it.
	madeBy func(before, after *operv1.NetworkSpec) bool
	limits []limit
}

// changes is the table. Its facts come from the release branches of the stock operator and the Machine Config Operator.
func changes() []change {
	poolsOfHosted := limit{
		hosted: true, ofMachines: true,
		why:  "takes its address ranges from the HostedCluster, and any edit made here is denied or put back",
		next: "see spec.networking of the HostedCluster, on the management cluster",
	}
	return []change{
		{name: "migrate mtu", madeBy: migratesMTU},
		{name: "ipsec enable, ipsec disable", madeBy: changesIPsec, limits: []limit{{
			releases: before(15),
			why:      "has no ipsecConfig.mode and installs no IPsec support on hosts (there, an empty ipsecConfig turns IPsec on, with no reboot)",
		}}},
		{name: "migrate gateway", madeBy: changesGatewayMode},
		{name: "migrate subnets --join, --transit", madeBy: movesJoinOrTransit, limits: []limit{{
			releases: before(14), why: "cannot move the join or transit subnet of a running cluster",
		}}},
		{name: "migrate subnets --masquerade", madeBy: movesMasquerade, limits: []limit{{
			releases: before(17), why: "restarts no pod for a new masquerade subnet, so each node would switch at some later restart",
		}}},
		{name: "migrate cluster-network", madeBy: expandsClusterNetwork, limits: []limit{
			poolsOfHosted,
			{releases: before(13), liftedByForce: true, why: "cannot expand the cluster network"},
		}},
		{name: "migrate dual-stack", madeBy: addsFamily, limits: []limit{
			poolsOfHosted,
			{releases: []uint{11}, platform: configv1.VSpherePlatformType, why: "has no dual stack on vSphere"},
			{
				releases: []uint{13}, platform: configv1.VSpherePlatformType, ofMachines: true,
				why: "gives a kubelet on vSphere one address only, so no node would become dual stack",
			},
		}},
		{name: "migrate single-stack", madeBy: dropsFamily, limits: []limit{poolsOfHosted}},
		{name: "migrate ovn-kubernetes", madeBy: leavesSDN, limits: []limit{{
			from: firstWithoutSDN, liftedByForce: true, why: "has no OpenShiftSDN, and no migration from it; the last release with both is 4.16",
			next: "oc get network.config.openshift.io cluster -o yaml",
		}}},
	}
}

// liveLimit stands apart, since no pair of specs shows that a change is live.
func liveLimit() limit {
	return limit{releases: before(14), why: "sets its routers' MTU from ovnkube-master, which a live change does not restart"}
}

func migratesMTU(_, after *operv1.NetworkSpec) bool { return config.MTUMigration(after) != nil }

func changesIPsec(before, after *operv1.NetworkSpec) bool {
	return config.IPsecMode(before) != config.IPsecMode(after)
}

func changesGatewayMode(before, after *operv1.NetworkSpec) bool {
	return gatewayOf(before).RoutingViaHost != gatewayOf(after).RoutingViaHost
}

func movesJoinOrTransit(before, after *operv1.NetworkSpec) bool {
	return changesRunningOVN(before, after) && joinAndTransit(before) != joinAndTransit(after)
}

func movesMasquerade(before, after *operv1.NetworkSpec) bool {
	from, to := gatewayOf(before), gatewayOf(after)
	return changesRunningOVN(before, after) && (from.IPv4 != to.IPv4 || from.IPv6 != to.IPv6)
}

func expandsClusterNetwork(before, after *operv1.NetworkSpec) bool {
	sameStack := config.DualStack(before) == config.DualStack(after)
	samePlugin := before.DefaultNetwork.Type == after.DefaultNetwork.Type
	return sameStack && samePlugin && !slices.Equal(before.ClusterNetwork, after.ClusterNetwork)
}

func addsFamily(before, after *operv1.NetworkSpec) bool {
	return !config.DualStack(before) && config.DualStack(after)
}

func dropsFamily(before, after *operv1.NetworkSpec) bool { return addsFamily(after, before) }

func leavesSDN(before, after *operv1.NetworkSpec) bool {
	return before.DefaultNetwork.Type == operv1.NetworkTypeOpenShiftSDN && after.DefaultNetwork.Type == operv1.NetworkTypeOVNKubernetes
}

// changesRunningOVN is false where subnets only come or go, with the plugin or with their address family.
func changesRunningOVN(before, after *operv1.NetworkSpec) bool {
	return before.DefaultNetwork.Type == after.DefaultNetwork.Type && config.DualStack(before) == config.DualStack(after)
}

func ovnOf(spec *operv1.NetworkSpec) *operv1.OVNKubernetesConfig {
	if spec.DefaultNetwork.Type != operv1.NetworkTypeOVNKubernetes {
		return &operv1.OVNKubernetesConfig{}
	}
	return cmp.Or(spec.DefaultNetwork.OVNKubernetesConfig, &operv1.OVNKubernetesConfig{})
}

func gatewayOf(spec *operv1.NetworkSpec) *operv1.GatewayConfig {
	return cmp.Or(ovnOf(spec).GatewayConfig, &operv1.GatewayConfig{})
}

type internalSubnets struct{ join4, join6, transit4, transit6 string }

func joinAndTransit(spec *operv1.NetworkSpec) internalSubnets {
	ovn := ovnOf(spec)
	v4, v6 := cmp.Or(ovn.IPv4, &operv1.IPv4OVNKubernetesConfig{}), cmp.Or(ovn.IPv6, &operv1.IPv6OVNKubernetesConfig{})
	return internalSubnets{
		join4: cmp.Or(v4.InternalJoinSubnet, ovn.V4InternalSubnet), transit4: v4.InternalTransitSwitchSubnet,
		join6: cmp.Or(v6.InternalJoinSubnet, ovn.V6InternalSubnet), transit6: v6.InternalTransitSwitchSubnet,
	}
}
