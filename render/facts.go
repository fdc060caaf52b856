package render

import (
	"cmp"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/render/internal/operand"
)

// Facts is what rendering needs beyond the spec. It leaves out the state of
// nodes and pools on purpose: a reboot must never change what is rendered.
type Facts struct {
	// ReleaseVersion is recorded on every workload.
	ReleaseVersion string
	// Images are the operands' images. Required.
	Images Images
	// Platform is the type in the cluster's Infrastructure object.
	Platform configv1.PlatformType
	// APIServerHost and APIServerPort reach the API server without a pod
	// network, which its Service address cannot do. Required.
	APIServerHost, APIServerPort string
	// ControlPlaneReplicas is the number of control-plane nodes. Zero counts as one.
	ControlPlaneReplicas int
	// MasqueradeCIDRs is nil on a new cluster. Otherwise it is the
	// default-masquerade-network-cidrs annotation of the existing ovnkube-node
	// DaemonSet, or empty if that has none.
	MasqueradeCIDRs *string
	// UserIPsecMachineConfigs says that the administrator's own MachineConfigs
	// install IPsec on the hosts, so none is rendered.
	UserIPsecMachineConfigs bool
	// NodeIdentity has the node daemons use a certificate for each node, in place
	// of one ServiceAccount for all.
	NodeIdentity bool
	// Diagnostics is the cluster config's networkDiagnostics. When it is set, it
	// overrides the spec's disableNetworkDiagnostics.
	Diagnostics configv1.NetworkDiagnostics
	// RolledOut holds the workloads that are up, as "namespace/name". A webhook
	// whose server is not among them carries the create-wait annotation.
	RolledOut map[string]bool
	// NodeIdentityCA is the PEM bundle that signs the node identity webhook's
	// certificate. That webhook carries the create-wait annotation without it.
	NodeIdentityCA string
	// BootstrapComplete says that the installer's bootstrap node is gone. The
	// node identity webhook waits for that too.
	BootstrapComplete bool
	// PrePull adds a DaemonSet that only fetches the OVN image, ahead of an upgrade.
	PrePull bool
	// Overrides holds the data of these ConfigMaps of the operator's namespace, by
	// name: ovs-flows-config, udp-aggregation-config and
	// ovn-kubernetes-config-overrides. A value that is not valid is ignored.
	Overrides map[string]map[string]string
}

// Images names the container image of each operand.
type Images struct {
	// OVN runs OVN-Kubernetes, node identity and the IPsec daemon.
	OVN string
	// SDN runs OpenShiftSDN.
	SDN string
	// KubeProxy runs the standalone kube-proxy.
	KubeProxy string
	// KubeRBACProxy guards the operands' metrics.
	KubeRBACProxy string
	// Multus runs the Multus daemon.
	Multus string
	// MultusAdmission checks NetworkAttachmentDefinitions.
	MultusAdmission string
	// MultiNetworkPolicy enforces policies on additional networks.
	MultiNetworkPolicy string
	// CNIPlugins holds the reference plugins and the DHCP daemon.
	CNIPlugins string
	// BondCNI holds the bond plugin.
	BondCNI string
	// Whereabouts holds the whereabouts plugin and its controllers.
	Whereabouts string
	// RouteOverrideCNI holds the route-override plugin.
	RouteOverrideCNI string
	// EgressRouterCNI holds the egress-router plugin.
	EgressRouterCNI string
	// NetworkMetrics reports which network each pod interface is on.
	NetworkMetrics string
	// CheckSource and CheckTarget run network diagnostics. Both are the operator's own image.
	CheckSource, CheckTarget string
}

// ImagesFrom reads the variables that a release payload sets on the operator,
// such as OVN_IMAGE. One that is unset or empty gives the public OKD image;
// the operator's own image has none, and is then taken to be built locally.
func ImagesFrom(getenv func(string) string) Images {
	image := func(variable, public string) string {
		return cmp.Or(getenv(variable), "quay.io/openshift/origin-"+public+":latest")
	}
	own := cmp.Or(getenv("NETWORK_OPERATOR_IMAGE"), "localhost/cluster-network-operator:latest")
	return Images{
		OVN:                image("OVN_IMAGE", "ovn-kubernetes"),
		SDN:                image("SDN_IMAGE", "sdn"),
		KubeProxy:          image("KUBE_PROXY_IMAGE", "kube-proxy"),
		KubeRBACProxy:      image("KUBE_RBAC_PROXY_IMAGE", "kube-rbac-proxy"),
		Multus:             image("MULTUS_IMAGE", "multus-cni"),
		MultusAdmission:    image("MULTUS_ADMISSION_CONTROLLER_IMAGE", "multus-admission-controller"),
		MultiNetworkPolicy: image("MULTUS_NETWORKPOLICY_IMAGE", "multus-networkpolicy"),
		CNIPlugins:         image("CNI_PLUGINS_IMAGE", "container-networking-plugins"),
		BondCNI:            image("BOND_CNI_PLUGIN_IMAGE", "network-interface-bond-cni"),
		Whereabouts:        image("WHEREABOUTS_CNI_IMAGE", "multus-whereabouts-ipam-cni"),
		RouteOverrideCNI:   image("ROUTE_OVERRRIDE_CNI_IMAGE", "multus-route-override-cni"), // misspelt in the payload too
		EgressRouterCNI:    image("EGRESS_ROUTER_CNI_IMAGE", "egress-router-cni"),
		NetworkMetrics:     image("NETWORK_METRICS_DAEMON_IMAGE", "network-metrics-daemon"),
		CheckSource:        cmp.Or(getenv("NETWORK_CHECK_SOURCE_IMAGE"), own),
		CheckTarget:        cmp.Or(getenv("NETWORK_CHECK_TARGET_IMAGE"), own),
	}
}

func (f Facts) input(spec *operv1.NetworkSpec) operand.Input {
	return operand.Input{
		Spec:                    spec,
		ReleaseVersion:          f.ReleaseVersion,
		Images:                  operand.Images(f.Images),
		Platform:                f.Platform,
		APIServerHost:           f.APIServerHost,
		APIServerPort:           f.APIServerPort,
		ControlPlaneReplicas:    max(1, f.ControlPlaneReplicas),
		MasqueradeCIDRs:         f.MasqueradeCIDRs,
		UserIPsecMachineConfigs: f.UserIPsecMachineConfigs,
		NodeIdentity:            f.NodeIdentity,
		Diagnostics:             f.Diagnostics,
		RolledOut:               f.RolledOut,
		NodeIdentityCA:          f.NodeIdentityCA,
		BootstrapComplete:       f.BootstrapComplete,
		PrePull:                 f.PrePull,
		Overrides:               f.Overrides,
	}
}
