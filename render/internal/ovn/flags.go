package ovn

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/nodeidentity"
)

const configDir = "/run/ovnkube-config"

// subnets is a subnet for each IP family. An empty one is left to ovnkube.
type subnets struct{ v4, v6 string }

func (s subnets) String() string { return strings.Trim(s.v4+","+s.v6, ",") }

// defaultMasquerade gives a new cluster the large subnets that user-defined
// networks need, and an existing cluster whatever it was installed with.
func defaultMasquerade(recorded *string) (subnets, error) {
	if recorded == nil {
		return subnets{"169.254.0.0/17", "fd69::/112"}, nil
	}
	var s subnets
	if *recorded == "" {
		return s, nil
	}
	for cidr := range strings.SplitSeq(*recorded, ",") {
		prefix, err := netip.ParsePrefix(cidr)
		if err != nil {
			return s, fmt.Errorf("annotation %s of DaemonSet %s: %w", names.MasqueradeAnnotation, names.OVNNode, err)
		}
		if prefix.Addr().Is4() {
			s.v4 = cidr
		} else {
			s.v6 = cidr
		}
	}
	return s, nil
}

// flag is "--name=value" in one argument, so that no value can pass for a flag.
// An empty value gives no argument.
func flag(name, value string) []string {
	if value == "" {
		return nil
	}
	return []string{"--" + name + "=" + value}
}

// sharedFlags are those on which the nodes and the cluster manager must agree.
func (n network) sharedFlags() []string {
	v4, v6 := n.families()
	flags := slices.Concat(
		flag("config-file", configDir+"/"+names.OVNConfigKey),
		flag("gateway-mode", n.gatewayMode()),
		flag("gateway-v4-join-subnet", cmp.Or(v4.InternalJoinSubnet, n.ovn.V4InternalSubnet)),
		flag("gateway-v6-join-subnet", cmp.Or(v6.InternalJoinSubnet, n.ovn.V6InternalSubnet)),
		flag("gateway-v4-masquerade-subnet", cmp.Or(n.gateway.IPv4.InternalMasqueradeSubnet, n.masquerade.v4)),
		flag("gateway-v6-masquerade-subnet", cmp.Or(n.gateway.IPv6.InternalMasqueradeSubnet, n.masquerade.v6)),
		[]string{"--enable-multicast"},
	)
	if timeout := n.ovn.EgressIPConfig.ReachabilityTotalTimeoutSeconds; timeout != nil {
		flags = append(flags, flag("egressip-reachability-total-timeout", decimal(*timeout))...)
	}
	if ptr.Deref(n.Spec.UseMultiNetworkPolicy, false) {
		flags = append(flags, "--enable-multi-networkpolicy")
	}
	if n.advertisesRoutes() {
		flags = append(flags, "--enable-route-advertisements")
	}
	return flags
}

// sharedEnv carries the transit subnets, because the name of their flags
// depends on the image and only the start script can ask it.
func (n network) sharedEnv() map[string]string {
	env := n.APIServerEnv()
	v4, v6 := n.families()
	if v4.InternalTransitSwitchSubnet != "" {
		env["TRANSIT_SUBNET_V4"] = v4.InternalTransitSwitchSubnet
	}
	if v6.InternalTransitSwitchSubnet != "" {
		env["TRANSIT_SUBNET_V6"] = v6.InternalTransitSwitchSubnet
	}
	return env
}

func (n network) nodeFlags() []string {
	flags := append(n.sharedFlags(),
		"--gateway-interface=br-ex",
		"--inactivity-probe="+southboundProbeMillis,
		"--ovn-empty-lb-events",
		"--disable-snat-multiple-gws",
		"--metrics-bind-address=127.0.0.1:"+decimal(nodeMetricsPort),
		"--ovn-metrics-bind-address=127.0.0.1:"+decimal(ovnMetricsPort),
		"--export-ovs-metrics",
		"--metrics-enable-config-duration",
		"--acl-logging-rate-limit="+decimal(ptr.Deref(n.audit().RateLimit, 20)),
	)
	if !n.forwardsGlobally() {
		flags = append(flags, "--disable-forwarding")
	}
	if n.NodeIdentity {
		flags = append(flags,
			"--bootstrap-kubeconfig="+kubeletDir+"/kubeconfig",
			"--cert-dir="+nodeidentity.OVNCertDir,
			"--cert-duration=24h",
		)
	}
	return slices.Concat(flags, n.flowFlags(), n.overrideFlags())
}

func (n network) flowFlags() []string {
	flows := ptr.Deref(n.Spec.ExportNetworkFlows, operv1.ExportNetworkFlows{})
	targets := func(name string, collectors []operv1.IPPort, more ...string) []string {
		var addresses []string
		for _, collector := range collectors {
			addresses = append(addresses, string(collector))
		}
		return flag(name, strings.Join(append(addresses, more...), ","))
	}
	moreIPFIX, tuning := n.ipfixOverride()
	return slices.Concat(
		targets("netflow-targets", ptr.Deref(flows.NetFlow, operv1.NetFlowConfig{}).Collectors),
		targets("sflow-targets", ptr.Deref(flows.SFlow, operv1.SFlowConfig{}).Collectors),
		targets("ipfix-targets", ptr.Deref(flows.IPFIX, operv1.IPFIXConfig{}).Collectors, moreIPFIX...),
		tuning,
	)
}

func (n network) families() (operv1.IPv4OVNKubernetesConfig, operv1.IPv6OVNKubernetesConfig) {
	return ptr.Deref(n.ovn.IPv4, operv1.IPv4OVNKubernetesConfig{}), ptr.Deref(n.ovn.IPv6, operv1.IPv6OVNKubernetesConfig{})
}

func (n network) audit() operv1.PolicyAuditConfig {
	return ptr.Deref(n.ovn.PolicyAuditConfig, operv1.PolicyAuditConfig{})
}

func (n network) forwardsGlobally() bool {
	return n.gateway.IPForwarding == operv1.IPForwardingGlobal
}

func (n network) advertisesRoutes() bool {
	return n.ovn.RouteAdvertisements == operv1.RouteAdvertisementsEnabled
}
