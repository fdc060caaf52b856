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
}

// Images names the container image of each operand.
type Images struct {
	// OVN runs OVN-Kubernetes and the IPsec daemon.
	OVN string
}

// ImagesFrom reads the variables that a release payload sets on the operator,
// such as OVN_IMAGE. One that is unset or empty gives the public OKD image.
func ImagesFrom(getenv func(string) string) Images {
	image := func(variable, public string) string {
		return cmp.Or(getenv(variable), "quay.io/openshift/origin-"+public+":latest")
	}
	return Images{
		OVN: image("OVN_IMAGE", "ovn-kubernetes"),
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
	}
}
