// Package operand holds what the operands share: their input, and builders for
// the objects that most of them need.
package operand

import (
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/names"
)

// Input is the spec and render.Facts, which documents the fields. Operands only read it.
type Input struct {
	Spec                         *operv1.NetworkSpec
	ReleaseVersion               string
	Images                       Images
	Platform                     configv1.PlatformType
	APIServerHost, APIServerPort string
	ControlPlaneReplicas         int
	MasqueradeCIDRs              *string
	UserIPsecMachineConfigs      bool
	NodeIdentity                 bool
	Diagnostics                  configv1.NetworkDiagnostics
	RolledOut                    map[string]bool
	NodeIdentityCA               string
	BootstrapComplete, PrePull   bool
	Overrides                    map[string]map[string]string
}

// Images mirrors render.Images.
type Images struct {
	OVN, SDN, KubeProxy, KubeRBACProxy                                  string
	Multus, MultusAdmission, MultiNetworkPolicy                         string
	CNIPlugins, BondCNI, Whereabouts, RouteOverrideCNI, EgressRouterCNI string
	NetworkMetrics, CheckSource, CheckTarget                            string
}

// Directories on the host.
const (
	// CNIBinDir is where the container runtime finds plugins.
	CNIBinDir = "/var/lib/cni/bin"
	// RuntimeCNIDir is where the container runtime finds its CNI file.
	RuntimeCNIDir = "/etc/kubernetes/cni/net.d"
	// MultusCNIDir is where Multus finds the default network's.
	MultusCNIDir = "/var/run/multus/cni/net.d"
)

// Multus says whether Multus runs.
func (in Input) Multus() bool { return !ptr.Deref(in.Spec.DisableMultiNetwork, false) }

// WaitFor holds an object back until a workload is rolled out. A webhook that
// fails closed must not be registered before its server answers.
func (in Input) WaitFor(namespace, workload string, object Object) Object {
	if in.RolledOut[namespace+"/"+workload] {
		return object
	}
	return Marked(object, names.CreateWaitAnnotation)
}

// CNIConfigDir is the host directory for the default network's CNI file: the
// one Multus reads, or without Multus the one the container runtime reads.
func (in Input) CNIConfigDir() string {
	if !in.Multus() {
		return RuntimeCNIDir
	}
	return MultusCNIDir
}
