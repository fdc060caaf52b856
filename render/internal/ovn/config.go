package ovn

import (
	"net"
	"strconv"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	// The MTU keys are left out of the pods' hash, and take effect at the
	// node's reboot. An ovnkube restarted sooner could find the uplink too small
	// for the new value and exit.
	mtuKey         = "mtu"
	routableMTUKey = "routable-mtu"

	// Only the nodes aggregate packets.
	aggregationKey = "enable-udp-aggregation"

	// Only the cluster manager holds an election.
	leaseDurationKey = "election-lease-duration"
	renewDeadlineKey = "election-renew-deadline"
	retryPeriodKey   = "election-retry-period"
)

// configFile is ovnkube.conf.
func (n network) configFile() iniFile {
	return iniFile{
		{"default", n.defaultSettings()},
		{"kubernetes", n.kubernetesSettings()},
		{"ovnkubernetesfeature", featureSettings()},
		{"gateway", []setting{{"mode", n.gatewayMode()}, enabled("nodeport")}},
		{"hybridoverlay", n.hybridOverlaySettings()},
		{"logging", []setting{
			text("libovsdblogfile", "/var/log/ovnkube/libovsdb.log"),
			number("logfile-maxsize", 100),
			number("logfile-maxbackups", 5),
			number("logfile-maxage", 0),
		}},
		{"clustermgrha", n.electionSettings()},
	}
}

func (n network) defaultSettings() []setting {
	var pools []string
	for _, entry := range n.Spec.ClusterNetwork {
		pools = append(pools, pool(entry))
	}
	return append(n.mtuSettings(),
		text("cluster-subnets", strings.Join(pools, ",")),
		text("encap-port", decimal(*n.ovn.GenevePort)),
		enabled("enable-lflow-cache"),
		number("lflow-cache-limit-kb", 1<<20),
		setting{aggregationKey, strconv.FormatBool(n.aggregatesUDP())},
		text("udn-allowed-default-services", "default/kubernetes,openshift-dns/dns-default"),
	)
}

// mtuSettings has a migrating pod accept the larger MTU and send the smaller,
// so that it can talk to pods on either side of the change. ovnkube caps only the
// routes through the gateway, so within a node a pod sends the larger.
func (n network) mtuSettings() []setting {
	if m := config.MTUMigration(n.Spec); m != nil && m.Network != nil {
		if from, to := m.Network.From, m.Network.To; from != nil && to != nil {
			return []setting{text(mtuKey, decimal(max(*from, *to))), text(routableMTUKey, decimal(min(*from, *to)))}
		}
	}
	return []setting{text(mtuKey, decimal(*n.ovn.MTU))}
}

func (n network) kubernetesSettings() []setting {
	settings := []setting{
		text("service-cidrs", strings.Join(n.Spec.ServiceNetwork, ",")),
		text("apiserver", "https://"+net.JoinHostPort(n.APIServerHost, n.APIServerPort)),
		text("ovn-config-namespace", names.OVNNamespace),
		text("host-network-namespace", names.HostNetworkNamespace),
		text("platform-type", string(n.Platform)),
		text("healthz-bind-address", "0.0.0.0:10256"),
		text("dns-service-namespace", "openshift-dns"),
		text("dns-service-name", "dns-default"),
	}
	if n.ovn.HybridOverlayConfig != nil {
		settings = append(settings, text("no-hostsubnet-nodes", "kubernetes.io/os=windows"))
	}
	return settings
}

// featureSettings matches stock. Turning one off would disable the objects that
// users of a running cluster already have.
func featureSettings() []setting {
	return []setting{
		// Older releases need this. Newer ones warn about the key, but exit on the flag.
		enabled("enable-interconnect"),
		enabled("enable-egress-ip"),
		enabled("enable-egress-firewall"),
		enabled("enable-egress-qos"),
		enabled("enable-egress-service"),
		enabled("enable-multi-network"),
		enabled("enable-network-segmentation"),
		enabled("enable-preconfigured-udn-addresses"),
		enabled("enable-admin-network-policy"),
		enabled("enable-multi-external-gateway"),
		number("egressip-node-healthcheck-port", 9107),
	}
}

func (n network) hybridOverlaySettings() []setting {
	hybrid := n.ovn.HybridOverlayConfig
	if hybrid == nil {
		return nil
	}
	settings := []setting{enabled("enabled")}
	if len(hybrid.HybridClusterNetwork) > 0 {
		settings = append(settings, text("cluster-subnets", pool(hybrid.HybridClusterNetwork[0])))
	}
	if port := hybrid.HybridOverlayVXLANPort; port != nil {
		settings = append(settings, text("hybrid-overlay-vxlan-port", decimal(*port)))
	}
	return settings
}

// electionSettings lets the lease outlast a restart of the only API server.
func (n network) electionSettings() []setting {
	if n.ControlPlaneReplicas > 1 {
		return nil
	}
	return []setting{number(leaseDurationKey, 137), number(renewDeadlineKey, 107), number(retryPeriodKey, 26)}
}

func (n network) gatewayMode() string {
	if n.gateway.RoutingViaHost {
		return "local"
	}
	return "shared"
}

// pool is "cidr/hostPrefix", or the bare CIDR to leave the prefix to ovnkube.
func pool(entry operv1.ClusterNetworkEntry) string {
	if entry.HostPrefix == 0 {
		return entry.CIDR
	}
	return entry.CIDR + "/" + decimal(entry.HostPrefix)
}

func decimal(n uint32) string { return strconv.FormatUint(uint64(n), 10) }
