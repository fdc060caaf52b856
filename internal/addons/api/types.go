// Package api holds the types of a NetworkAddonsConfig, their CRD, and the rules
// that need no cluster.
package api

import (
	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
)

// The add-ons object is served as v1 and v1alpha1, with one schema.
const (
	Group  = "networkaddonsoperator.network.kubevirt.io"
	Kind   = "NetworkAddonsConfig"
	Plural = "networkaddonsconfigs"
)

// Spec requests each add-on by the presence of its field, even as {}.
type Spec struct {
	Multus                 *Switch                 `json:"multus,omitempty"`
	LinuxBridge            *Switch                 `json:"linuxBridge,omitempty"`
	OVS                    *Switch                 `json:"ovs,omitempty"`
	NMState                *Switch                 `json:"nmstate,omitempty"`
	KubeMacPool            *KubeMacPool            `json:"kubeMacPool,omitempty"`
	MultusDynamicNetworks  *MultusDynamicNetworks  `json:"multusDynamicNetworks,omitempty"`
	Macvtap                *Macvtap                `json:"macvtap,omitempty"`
	KubeSecondaryDNS       *KubeSecondaryDNS       `json:"kubeSecondaryDNS,omitempty"`
	KubevirtIPAMController *KubevirtIPAMController `json:"kubevirtIpamController,omitempty"`

	ImagePullPolicy        corev1.PullPolicy            `json:"imagePullPolicy,omitempty"`
	PlacementConfiguration *PlacementConfiguration      `json:"placementConfiguration,omitempty"`
	SelfSignConfiguration  *SelfSignConfiguration       `json:"selfSignConfiguration,omitempty"`
	TLSSecurityProfile     *configv1.TLSSecurityProfile `json:"tlsSecurityProfile,omitempty"`
}

// Switch is an add-on with no options.
type Switch struct{}

// KubeMacPool hands out MAC addresses from a range. Give both ends or neither.
type KubeMacPool struct {
	RangeStart string `json:"rangeStart,omitempty"`
	RangeEnd   string `json:"rangeEnd,omitempty"`
}

// String gives the range for people.
func (p KubeMacPool) String() string { return p.RangeStart + "-" + p.RangeEnd }

// MultusDynamicNetworks hot-plugs pod interfaces.
type MultusDynamicNetworks struct {
	HostCRISocketPath string `json:"hostCRISocketPath,omitempty"`
}

// Macvtap is the macvtap CNI plugin and its device plugin.
type Macvtap struct {
	// DevicePluginConfig names a ConfigMap.
	DevicePluginConfig string `json:"devicePluginConfig,omitempty"`
}

// KubeSecondaryDNS serves names for virtual machines' secondary interfaces.
type KubeSecondaryDNS struct {
	Domain       string `json:"domain,omitempty"`
	NameServerIP string `json:"nameServerIP,omitempty"`
}

// KubevirtIPAMController gives virtual machines lasting addresses.
type KubevirtIPAMController struct {
	DefaultNetworkNADNamespace string `json:"defaultNetworkNADNamespace,omitempty"`
}

// PlacementConfiguration places Deployments (Infra) and DaemonSets (Workloads).
// A given block replaces its default whole.
type PlacementConfiguration struct {
	Infra     *Placement `json:"infra,omitempty"`
	Workloads *Placement `json:"workloads,omitempty"`
}

// Placement says where pods may run.
type Placement struct {
	NodeSelector map[string]string   `json:"nodeSelector,omitempty"`
	Affinity     *corev1.Affinity    `json:"affinity,omitempty"`
	Tolerations  []corev1.Toleration `json:"tolerations,omitempty"`
}

// SelfSignConfiguration times the webhook certificates, in Go durations.
type SelfSignConfiguration struct {
	CARotateInterval    string `json:"caRotateInterval,omitempty"`
	CAOverlapInterval   string `json:"caOverlapInterval,omitempty"`
	CertRotateInterval  string `json:"certRotateInterval,omitempty"`
	CertOverlapInterval string `json:"certOverlapInterval,omitempty"`
}

// Status is what the operator reports.
type Status struct {
	// ObservedGeneration is the one that the conditions answer.
	ObservedGeneration int64  `json:"observedGeneration,omitempty"`
	OperatorVersion    string `json:"operatorVersion,omitempty"`
	TargetVersion      string `json:"targetVersion,omitempty"`
	// ObservedVersion is the last one under which everything was available.
	ObservedVersion string                     `json:"observedVersion,omitempty"`
	Conditions      []operv1.OperatorCondition `json:"conditions,omitempty"`
	Containers      []Container                `json:"containers,omitempty"`
}

// Condition returns the condition of a type; the zero value if there is none.
func (s Status) Condition(conditionType string) operv1.OperatorCondition {
	for _, condition := range s.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return operv1.OperatorCondition{}
}

// Container is a container or init container of an add-on.
type Container struct {
	ParentKind string `json:"parentKind"`
	ParentName string `json:"parentName"`
	Name       string `json:"name"`
	Image      string `json:"image"`
}
