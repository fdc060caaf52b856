package multus

import (
	"encoding/json"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/render/internal/operand"
)

// Paths as the daemon sees them.
const (
	hostRoot          = "/hostroot"
	runtimeConfigDir  = "/host/etc/cni/net.d"
	defaultNetworkDir = "/host/run/multus/cni/net.d"
	daemonConfigDir   = "/etc/cni/net.d/multus.d"
	programs          = "/usr/src/multus-cni/bin"
	certDir           = "/etc/cni/multus/certs"
)

type daemonConfig struct {
	CNIVersion         string           `json:"cniVersion"`
	ChrootDir          string           `json:"chrootDir"`
	BinDir             string           `json:"binDir,omitempty"`
	CNIConfigDir       string           `json:"cniConfigDir"`
	ConfigFile         string           `json:"multusConfigFile"`
	AutoconfigDir      string           `json:"multusAutoconfigDir"`
	ReadinessFile      string           `json:"readinessindicatorfile,omitempty"`
	SocketDir          string           `json:"socketDir"`
	HostSocketDir      string           `json:"daemonSocketDir,omitempty"`
	NamespaceIsolation bool             `json:"namespaceIsolation"`
	GlobalNamespaces   string           `json:"globalNamespaces,omitempty"`
	AuxiliaryChain     string           `json:"auxiliaryCNIChainName,omitempty"`
	LogToStderr        bool             `json:"logToStderr"`
	LogLevel           string           `json:"logLevel"`
	NodeCertificate    *nodeCertificate `json:"perNodeCertificate,omitempty"`
}

type nodeCertificate struct {
	Enabled             bool   `json:"enabled"`
	BootstrapKubeconfig string `json:"bootstrapKubeconfig"`
	Dir                 string `json:"certDir"`
	Duration            string `json:"certDuration"`
}

// configMap adds the settings that are the same on every cluster.
func (c daemonConfig) configMap(namespace string) (*corev1.ConfigMap, error) {
	// From 0.4.0 up, Multus rejects a default network with an older version, such as OpenShiftSDN.
	c.CNIVersion = "0.3.1"
	c.ChrootDir, c.CNIConfigDir, c.ConfigFile = hostRoot, runtimeConfigDir, "auto"
	c.LogToStderr, c.LogLevel = true, "verbose"
	text, err := json.MarshalIndent(c, "", "  ")
	return operand.ConfigMap(namespace, "multus-daemon-config", map[string]string{"daemon-config.json": string(text)}), err
}

func daemonConfigMap(in operand.Input) (*corev1.ConfigMap, error) {
	config := daemonConfig{
		BinDir:             operand.CNIBinDir,
		AutoconfigDir:      defaultNetworkDir,
		ReadinessFile:      readinessFile(in.Spec.DefaultNetwork.Type),
		SocketDir:          "/host/run/multus/socket",
		HostSocketDir:      "/run/multus/socket",
		NamespaceIsolation: true,
		GlobalNamespaces:   "default,openshift-multus,openshift-sriov-network-operator,openshift-cnv",
		AuxiliaryChain:     "vendor-cni-chain",
	}
	if in.NodeIdentity {
		config.NodeCertificate = &nodeCertificate{Enabled: true, BootstrapKubeconfig: "/var/lib/kubelet/kubeconfig", Dir: certDir, Duration: "24h"}
	}
	return config.configMap(namespace)
}

// readinessFile is the default network's CNI file. A third party's name for it is not known.
func readinessFile(network operv1.NetworkType) string {
	switch network {
	case operv1.NetworkTypeOVNKubernetes:
		return defaultNetworkDir + "/10-ovn-kubernetes.conf"
	case operv1.NetworkTypeOpenShiftSDN:
		return defaultNetworkDir + "/80-openshift-network.conf"
	default:
		return ""
	}
}
