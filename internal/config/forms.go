package config

import (
	"encoding/json"
	"reflect"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime"
)

// AsApplied returns spec as ConfigMap applied-cluster records it: defaulted,
// with a gatewayConfig, and with a migration's target as its MTU.
func AsApplied(spec *operv1.NetworkSpec) *operv1.NetworkSpec {
	if spec == nil {
		return nil
	}
	out := Defaulted(spec, nil, Cluster{})
	if mtu := recordedMTU(out); mtu != nil {
		SetPodMTU(out, *mtu)
	}
	if isOVN(out) {
		ensure(&ovnOf(out).GatewayConfig)
	}
	return out
}

// Equivalent reports whether two specs mean the same; see Normalized.
func Equivalent(a, b *operv1.NetworkSpec) bool {
	return equality.Semantic.DeepEqual(Normalized(a), Normalized(b))
}

// Normalized returns a form in which specs that mean the same are equal: that
// of AsApplied, with the CRD's defaults, and without empty blocks, the block of
// a plugin not in use, managementState or observedConfig. An unset MTU stays
// unset, because its meaning depends on the cluster: call Defaulted first.
func Normalized(spec *operv1.NetworkSpec) *operv1.NetworkSpec {
	if spec == nil {
		return nil
	}
	out := AsApplied(spec)
	out.ManagementState = ""
	out.ObservedConfig = runtime.RawExtension{}
	out.UnsupportedConfigOverrides = normalizedJSON(out.UnsupportedConfigOverrides)
	fill(&out.OperatorLogLevel, operv1.Normal)
	normalizePlugin(out)
	for i := range out.AdditionalNetworks {
		normalizeNetwork(&out.AdditionalNetworks[i])
	}
	flows := orEmpty(out.ExportNetworkFlows)
	dropEmpty(&flows.NetFlow)
	dropEmpty(&flows.SFlow)
	dropEmpty(&flows.IPFIX)
	dropEmpty(&out.ExportNetworkFlows)
	dropEmpty(&orEmpty(out.KubeProxyConfig).ProxyArguments)
	dropEmpty(&out.KubeProxyConfig)
	dropEmpty(&out.Migration)
	dropEmpty(&out.AdditionalRoutingCapabilities)
	dropEmpty(&out.AdditionalNetworks)
	dropEmpty(&out.ClusterNetwork)
	dropEmpty(&out.ServiceNetwork)
	return out
}

func normalizePlugin(spec *operv1.NetworkSpec) {
	plugin := &spec.DefaultNetwork
	if isSDN(spec) {
		fillPointer(&plugin.OpenShiftSDNConfig.UseExternalOpenvswitch, false)
		dropEmpty(&plugin.OVNKubernetesConfig)
		return
	}
	plugin.OpenShiftSDNConfig = nil
	if !isOVN(spec) {
		plugin.OVNKubernetesConfig = nil
		return
	}
	ovn := plugin.OVNKubernetesConfig
	SetIPsecMode(spec, IPsecMode(spec))
	dropEmpty(&ovn.IPsecConfig.Full)
	fillPointer(&ovn.PolicyAuditConfig.MaxLogFiles, 5)
	dropEmpty(&ovn.IPv4)
	dropEmpty(&ovn.IPv6)
	// An empty hybridOverlayConfig stays: its presence turns the overlay on.
	dropEmpty(&orEmpty(ovn.HybridOverlayConfig).HybridClusterNetwork)
}

func normalizeNetwork(network *operv1.AdditionalNetworkDefinition) {
	fill(&network.Namespace, "default")
	macvlan := orEmpty(network.SimpleMacvlanConfig)
	if ipam := macvlan.IPAMConfig; ipam != nil {
		dropEmpty(&ipam.StaticIPAMConfig)
		if ipam.Type == operv1.IPAMTypeDHCP {
			macvlan.IPAMConfig = nil
		}
	}
	dropEmpty(&network.SimpleMacvlanConfig)
}

// dropEmpty makes nil of an empty list or map, or of a pointer to an empty block.
func dropEmpty[T any](field *T) {
	var zero T
	value := reflect.Indirect(reflect.ValueOf(*field))
	if !value.IsValid() || equality.Semantic.DeepEqual(value.Interface(), reflect.Zero(value.Type()).Interface()) {
		*field = zero
	}
}

// normalizedJSON sorts the keys of an object, and drops one that is empty or null.
func normalizedJSON(raw runtime.RawExtension) runtime.RawExtension {
	var object map[string]any
	if len(raw.Raw) > 0 && json.Unmarshal(raw.Raw, &object) != nil {
		return raw
	}
	if len(object) == 0 {
		return runtime.RawExtension{}
	}
	sorted, err := json.Marshal(object)
	if err != nil {
		return raw
	}
	return runtime.RawExtension{Raw: sorted}
}
