// Package operand holds what the operands share: their input, and builders for
// the objects that most of them need.
package operand

import (
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"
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
}

// Images mirrors render.Images.
type Images struct {
	OVN string
}

// CNIConfigDir is the host directory for the default network's CNI file: the
// one Multus reads, or without Multus the one the container runtime reads.
func (in Input) CNIConfigDir() string {
	if ptr.Deref(in.Spec.DisableMultiNetwork, false) {
		return "/etc/kubernetes/cni/net.d"
	}
	return "/var/run/multus/cni/net.d"
}
