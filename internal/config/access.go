package config

import (
	"strings"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
)

// HostMTUFreshFor is how long a reading of the host MTU may justify an increase.
const HostMTUFreshFor = 24 * time.Hour

// IPsecOverhead is what IPsec (AES-GCM in transport mode) adds to a packet.
const IPsecOverhead = 46

const (
	geneveOverhead = 100
	vxlanOverhead  = 50

	minMTUv4 = 576
	minMTUv6 = 1280
	maxMTU   = 65536

	typeField      = "spec.defaultNetwork.type"
	ovnField       = "spec.defaultNetwork.ovnKubernetesConfig"
	sdnField       = "spec.defaultNetwork.openshiftSDNConfig"
	serviceField   = "spec.serviceNetwork"
	clusterField   = "spec.clusterNetwork"
	migrationField = "spec.migration.mtu"
)

func isOVN(spec *operv1.NetworkSpec) bool { return hasType(spec, operv1.NetworkTypeOVNKubernetes) }
func isSDN(spec *operv1.NetworkSpec) bool { return hasType(spec, operv1.NetworkTypeOpenShiftSDN) }

func hasType(spec *operv1.NetworkSpec, t operv1.NetworkType) bool {
	return spec != nil && strings.EqualFold(string(spec.DefaultNetwork.Type), string(t))
}

// ovnOf returns the OVNKubernetes block in effect, for reading. It is never nil.
func ovnOf(spec *operv1.NetworkSpec) *operv1.OVNKubernetesConfig {
	if !isOVN(spec) {
		return &operv1.OVNKubernetesConfig{}
	}
	return orEmpty(spec.DefaultNetwork.OVNKubernetesConfig)
}

// sdnOf returns the OpenShiftSDN block in effect, for reading. It is never nil.
func sdnOf(spec *operv1.NetworkSpec) *operv1.OpenShiftSDNConfig {
	if !isSDN(spec) {
		return &operv1.OpenShiftSDNConfig{}
	}
	return orEmpty(spec.DefaultNetwork.OpenShiftSDNConfig)
}

func orEmpty[T any](p *T) *T {
	if p == nil {
		return new(T)
	}
	return p
}

// ensure creates *p if it is nil, and returns it.
func ensure[T any](p **T) *T {
	*p = orEmpty(*p)
	return *p
}

// GatewayMode is shared or local under OVN-Kubernetes, and else empty.
func GatewayMode(spec *operv1.NetworkSpec) string {
	switch {
	case !isOVN(spec):
		return ""
	case orEmpty(ovnOf(spec).GatewayConfig).RoutingViaHost:
		return "local"
	}
	return "shared"
}

// ThirdParty reports whether the plugin is neither OVNKubernetes nor OpenShiftSDN.
func ThirdParty(spec *operv1.NetworkSpec) bool {
	return spec != nil && !isOVN(spec) && !isSDN(spec)
}

func podMTU(spec *operv1.NetworkSpec) *uint32 {
	if isSDN(spec) {
		return sdnOf(spec).MTU
	}
	return ovnOf(spec).MTU
}

// PodMTU returns the plugin's mtu field, or 0 if there is none.
func PodMTU(spec *operv1.NetworkSpec) uint32 { return *orEmpty(podMTU(spec)) }

// SetPodMTU sets the plugin's mtu field. It leaves a third-party spec alone.
func SetPodMTU(spec *operv1.NetworkSpec, mtu uint32) {
	switch {
	case isOVN(spec):
		ensure(&spec.DefaultNetwork.OVNKubernetesConfig).MTU = &mtu
	case isSDN(spec):
		ensure(&spec.DefaultNetwork.OpenShiftSDNConfig).MTU = &mtu
	}
}

// MTUField returns the path of the plugin's mtu field, or "" if it has none.
func MTUField(spec *operv1.NetworkSpec) string {
	switch {
	case isOVN(spec):
		return ovnField + ".mtu"
	case isSDN(spec):
		return sdnField + ".mtu"
	}
	return ""
}

// MTURange returns the smallest and largest MTU the spec allows.
func MTURange(spec *operv1.NetworkSpec) (lo, hi uint32) {
	if isOVN(spec) && clusterFamilies(spec).has(ipv6) {
		return minMTUv6, maxMTU
	}
	return minMTUv4, maxMTU
}

// MTUMigration returns spec.migration.mtu, or nil.
func MTUMigration(spec *operv1.NetworkSpec) *operv1.MTUMigration {
	if spec == nil || spec.Migration == nil {
		return nil
	}
	return spec.Migration.MTU
}

// Overhead returns how far the pod MTU must stay below the host MTU. It is 0
// for a third-party plugin and for OVNKubernetes without an overlay.
func Overhead(spec *operv1.NetworkSpec) uint32 {
	switch {
	case isSDN(spec):
		return vxlanOverhead
	case !isOVN(spec), ovnOf(spec).Transport == operv1.TransportOptionNoOverlay:
		return 0
	case IPsecMode(spec) == operv1.IPsecModeFull:
		return geneveOverhead + IPsecOverhead
	}
	return geneveOverhead
}

// HostMTUNeeded is the smallest MTU of the hosts that carries a spec's pod traffic.
func HostMTUNeeded(spec *operv1.NetworkSpec) uint32 { return PodMTU(spec) + Overhead(spec) }

// IPsecMode returns the mode in effect: Disabled without an ipsecConfig or
// under another plugin, and Full for an ipsecConfig that names no mode.
func IPsecMode(spec *operv1.NetworkSpec) operv1.IPsecMode {
	ipsec := ovnOf(spec).IPsecConfig
	switch {
	case ipsec == nil:
		return operv1.IPsecModeDisabled
	case ipsec.Mode == "":
		return operv1.IPsecModeFull
	}
	return ipsec.Mode
}

// SetIPsecMode sets the mode of an OVNKubernetes spec. It drops the options of
// mode Full under any other mode, where the CRD forbids them.
func SetIPsecMode(spec *operv1.NetworkSpec, mode operv1.IPsecMode) {
	if !isOVN(spec) {
		return
	}
	ipsec := ensure(&ensure(&spec.DefaultNetwork.OVNKubernetesConfig).IPsecConfig)
	ipsec.Mode = mode
	if mode != operv1.IPsecModeFull {
		ipsec.Full = nil
	}
}

// DualStack reports whether the pools hold both IPv4 and IPv6.
func DualStack(spec *operv1.NetworkSpec) bool {
	return spec != nil && clusterFamilies(spec)|serviceFamilies(spec) == ipv4|ipv6
}

// IPFamilyMode is "single-stack" or "dual-stack", as the workloads' annotation spells it.
func IPFamilyMode(spec *operv1.NetworkSpec) string {
	if DualStack(spec) {
		return "dual-stack"
	}
	return "single-stack"
}
