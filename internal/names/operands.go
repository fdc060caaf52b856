package names

// OVN-Kubernetes. The names are the stock operator's, so that either operator
// can update the other's objects in place.
const (
	// OVNNamespace holds the OVN-Kubernetes and IPsec workloads.
	OVNNamespace = "openshift-ovn-kubernetes"
	// OVNNode is the DaemonSet that runs the pod network on each node.
	OVNNode = "ovnkube-node"
	// OVNControlPlane is the Deployment that hands each node its subnet.
	OVNControlPlane = "ovnkube-control-plane"
	// OVNConfig is the ConfigMap that both workloads read at start.
	OVNConfig = "ovnkube-config"
	// OVNConfigKey is the INI file in OVNConfig.
	OVNConfigKey = "ovnkube.conf"
	// OVNNodeServiceAccount runs OVNNode and the IPsec pods.
	OVNNodeServiceAccount = "ovn-kubernetes-node"
	// OVNControlPlaneServiceAccount runs OVNControlPlane.
	OVNControlPlaneServiceAccount = "ovn-kubernetes-control-plane"
	// OVNPrePuller is the DaemonSet that fetches the image ahead of an upgrade.
	OVNPrePuller = "ovnkube-upgrades-prepuller"
	// HostNetworkNamespace stands for host traffic in NetworkPolicies.
	HostNetworkNamespace = "openshift-host-network"
)

// Node identity.
const (
	// NodeIdentityNamespace holds it.
	NodeIdentityNamespace = "openshift-network-node-identity"
	// NodeIdentity is its DaemonSet, ServiceAccount and OperatorPKI.
	NodeIdentity = "network-node-identity"
	// NodeIdentityWebhook is its ValidatingWebhookConfiguration, which fails closed.
	NodeIdentityWebhook = "network-node-identity.openshift.io"
)

// IPsec.
const (
	// IPsecHost is the DaemonSet that drives the host's libreswan.
	IPsecHost = "ovn-ipsec-host"
	// IPsecContainerized is stock's DaemonSet for nodes without host support. We never render it.
	IPsecContainerized = "ovn-ipsec-containerized"
	// IPsecMasterMachineConfig installs host support on control-plane nodes.
	IPsecMasterMachineConfig = "80-ipsec-master-extensions"
	// IPsecWorkerMachineConfig installs host support on workers.
	IPsecWorkerMachineConfig = "80-ipsec-worker-extensions"
	// IPsecUnit is the systemd unit in both MachineConfigs.
	IPsecUnit = "ipsecenabler.service"
	// IPsecExtension is the operating system extension in both MachineConfigs.
	IPsecExtension = "ipsec"
	// IPsecSignerCA is the ConfigMap with the CA that signs the nodes' IPsec certificates.
	IPsecSignerCA = "signer-ca"
	// UserIPsecAnnotation is "true" on an administrator's MachineConfig that replaces ours.
	UserIPsecAnnotation = "user-ipsec-machine-config"
)

// OpenShiftSDN.
const (
	// SDNNamespace holds both of its DaemonSets.
	SDNNamespace = "openshift-sdn"
	// SDNNode is the DaemonSet that runs the pod network on each node.
	SDNNode = "sdn"
	// SDNController is the DaemonSet that hands each node its subnet.
	SDNController = "sdn-controller"
	// SDNMigrationConfig is the ConfigMap that overrides the MTU.
	SDNMigrationConfig = "sdn-config-mtu-migration"
	// SDNMigrationKey is in SDNMigrationConfig only during a migration.
	SDNMigrationKey = "mtu.yaml"
)

// Multus and what comes with it.
const (
	// MultusNamespace holds them all.
	MultusNamespace = "openshift-multus"
	// Multus is the DaemonSet without which no pod gets a network.
	Multus = "multus"
	// MultusToolsServiceAccount runs the plugin installer, whereabouts and multi-network policy.
	MultusToolsServiceAccount = "multus-ancillary-tools"
	// MultusAdmission is the Deployment and Service behind MultusWebhook.
	MultusAdmission = "multus-admission-controller"
	// MultusWebhook checks NetworkAttachmentDefinitions, and fails closed.
	MultusWebhook = "multus.openshift.io"
)

// Network diagnostics.
const (
	// DiagnosticsNamespace holds both workloads and the checks.
	DiagnosticsNamespace = "openshift-network-diagnostics"
	// CheckSource is the Deployment that makes the connections.
	CheckSource = "network-check-source"
	// CheckTarget is the DaemonSet and Service that answer them.
	CheckTarget = "network-check-target"
)

// The standalone kube-proxy.
const (
	// KubeProxyNamespace holds it.
	KubeProxyNamespace = "openshift-kube-proxy"
	// KubeProxy is its DaemonSet.
	KubeProxy = "openshift-kube-proxy"
	// KubeProxyConfig is its ConfigMap.
	KubeProxyConfig = "proxy-config"
	// KubeProxyConfigKey is the file in KubeProxyConfig, and in OpenShiftSDN's ConfigMap.
	KubeProxyConfigKey = "kube-proxy-config.yaml"
)

// State kept on the workloads.
const (
	// IPsecEnabledAnnotation is "true" on OVNNode while pod traffic is encrypted.
	IPsecEnabledAnnotation = "networkoperator.openshift.io/ipsec-enabled"
	// IPFamilyModeAnnotation is "single-stack" or "dual-stack".
	IPFamilyModeAnnotation = "networkoperator.openshift.io/ip-family-mode"
	// ClusterNetworkCIDRAnnotation lists the cluster networks, separated by commas.
	ClusterNetworkCIDRAnnotation = "networkoperator.openshift.io/cluster-network-cidr"
	// HybridOverlayAnnotation is "enabled" or "disabled".
	HybridOverlayAnnotation = "networkoperator.openshift.io/hybrid-overlay-status"
	// MasqueradeAnnotation, on OVNNode, remembers the masquerade subnets chosen at install.
	MasqueradeAnnotation = "networkoperator.openshift.io/default-masquerade-network-cidrs"
	// ConfigHashAnnotation, on a pod template, changes with the files that the pods read only at start.
	ConfigHashAnnotation = "cnoctl.io/config-hash"
	// VersionAnnotation is the release that a workload belongs to.
	VersionAnnotation = "release.openshift.io/version"
)

// How an object is applied and watched.
const (
	// TrackedLabel marks a workload that counts towards the operator's status. An empty value opts out.
	TrackedLabel = "networkoperator.openshift.io/generates-operator-status"
	// TrackedLabelValue is TrackedLabel's value on a self-hosted cluster.
	TrackedLabelValue = "stand-alone"
	// NonCriticalAnnotation marks an object whose failure is reported and blocks nothing.
	NonCriticalAnnotation = "networkoperator.openshift.io/non-critical"
	// CreateOnlyAnnotation marks an object that is left alone once it exists.
	CreateOnlyAnnotation = "networkoperator.openshift.io/create-only"
	// CreateWaitAnnotation marks an object that is neither applied nor pruned.
	CreateWaitAnnotation = "networkoperator.openshift.io/create-wait"
	// IgnoreErrorsAnnotation marks an object whose failed apply is not an error.
	IgnoreErrorsAnnotation = "networkoperator.openshift.io/ignore-errors"
)
