// Package configtest generates network configurations for property tests. It
// does not import the rules, so it can prove them wrong.
package configtest

import (
	"encoding/json"
	"flag"
	"fmt"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	"pgregory.net/rapid"
)

// Check is rapid.Check with a fixed seed, unless -rapid.seed names another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
		if err := seed.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, property)
}

// Spec generates specs, not yet defaulted, that are valid on a new cluster
// whose hosts have an MTU of 1500 or more. They have one of the given types; by
// default OVNKubernetes, OpenShiftSDN or Calico. None holds a migration.
func Spec(types ...operv1.NetworkType) *rapid.Generator[*operv1.NetworkSpec] {
	if len(types) == 0 {
		types = []operv1.NetworkType{operv1.NetworkTypeOVNKubernetes, operv1.NetworkTypeOpenShiftSDN, "Calico"}
	}
	return rapid.Custom(func(t *rapid.T) *operv1.NetworkSpec {
		spec := &operv1.NetworkSpec{}
		spec.DefaultNetwork.Type = oneOf(t, "type", types...)
		spec.LogLevel = oneOf(t, "logLevel", "", operv1.Normal, operv1.Debug)
		spec.DisableNetworkDiagnostics = rapid.Bool().Draw(t, "disableNetworkDiagnostics")
		hasIPv4 := drawPools(t, spec)
		switch spec.DefaultNetwork.Type {
		case operv1.NetworkTypeOVNKubernetes:
			spec.DefaultNetwork.OVNKubernetesConfig = drawOVN(t, hasIPv4, len(spec.ServiceNetwork) > 1)
			spec.DeployKubeProxy = optional(t, "deployKubeProxy", rapid.Bool())
		case operv1.NetworkTypeOpenShiftSDN:
			spec.DefaultNetwork.OpenShiftSDNConfig = drawSDN(t)
			spec.KubeProxyConfig = drawProxy(t)
		default:
			spec.DeployKubeProxy = optional(t, "deployKubeProxy", rapid.Bool())
			spec.KubeProxyConfig = drawProxy(t)
		}
		spec.DisableMultiNetwork = optional(t, "disableMultiNetwork", rapid.Bool())
		if spec.DisableMultiNetwork == nil || !*spec.DisableMultiNetwork {
			spec.UseMultiNetworkPolicy = optional(t, "useMultiNetworkPolicy", rapid.Bool())
			for i := range rapid.IntRange(0, 3).Draw(t, "networks") {
				spec.AdditionalNetworks = append(spec.AdditionalNetworks, drawNetwork(t, i))
			}
		}
		return spec
	})
}

// Text generates strings that YAML, JSON, a template or a shell could misread.
func Text() *rapid.Generator[string] {
	return rapid.SampledFrom([]string{"plain", `it's "quoted"`, "two\nlines", "$(date)", "{{.Name}}", `back\slash`, "a: b # c", "null"})
}

func oneOf[T any](t *rapid.T, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(t, label)
}

func optional[T any](t *rapid.T, label string, values *rapid.Generator[T]) *T {
	return rapid.Ptr(values, true).Draw(t, label)
}

func drawPools(t *rapid.T, spec *operv1.NetworkSpec) (hasIPv4 bool) {
	families := []int{4}
	if spec.DefaultNetwork.Type != operv1.NetworkTypeOpenShiftSDN {
		families = oneOf(t, "families", []int{4}, []int{6}, []int{4, 6}, []int{6, 4})
	}
	for _, family := range families {
		service, format, shortest, hostPrefix := "fd02::/112", "fd01:%x::/%d", 52, uint32(64)
		if family == 4 {
			service, format, shortest, hostPrefix = "172.30.0.0/16", "10.%d.0.0/%d", 14, 23
			hasIPv4 = true
		}
		spec.ServiceNetwork = append(spec.ServiceNetwork, service)
		for i := range rapid.IntRange(1, 3).Draw(t, "clusterNetworks") {
			cidr := fmt.Sprintf(format, 128+16*i, rapid.IntRange(shortest, shortest+4).Draw(t, "mask"))
			spec.ClusterNetwork = append(spec.ClusterNetwork, operv1.ClusterNetworkEntry{CIDR: cidr, HostPrefix: hostPrefix})
		}
	}
	return hasIPv4
}

func drawOVN(t *rapid.T, hasIPv4, dualStack bool) *operv1.OVNKubernetesConfig {
	if rapid.IntRange(0, 4).Draw(t, "ovnBlock") == 0 {
		return nil
	}
	ovn := &operv1.OVNKubernetesConfig{
		MTU:        optional(t, "mtu", rapid.Uint32Range(1280, 1354)),
		GenevePort: optional(t, "genevePort", rapid.Uint32Range(1, 65535)),
	}
	ovn.EgressIPConfig.ReachabilityTotalTimeoutSeconds = optional(t, "egressTimeout", rapid.Uint32Range(0, 60))
	modes := []operv1.IPsecMode{"", operv1.IPsecModeDisabled, operv1.IPsecModeExternal, operv1.IPsecModeFull}
	if mode := optional(t, "ipsec", rapid.SampledFrom(modes)); mode != nil {
		ovn.IPsecConfig = &operv1.IPsecConfig{Mode: *mode}
		if encrypts := *mode == "" || *mode == operv1.IPsecModeFull; encrypts {
			ovn.GenevePort = nil // only the standard port is encrypted
		}
	}
	if viaHost := optional(t, "routingViaHost", rapid.Bool()); viaHost != nil {
		ovn.GatewayConfig = &operv1.GatewayConfig{
			RoutingViaHost: *viaHost,
			IPForwarding:   oneOf(t, "ipForwarding", "", operv1.IPForwardingGlobal, operv1.IPForwardingRestricted),
		}
	}
	if path := optional(t, "auditSocket", Text()); path != nil {
		ovn.PolicyAuditConfig = &operv1.PolicyAuditConfig{Destination: "unix:/" + *path, RateLimit: optional(t, "rateLimit", rapid.Uint32Range(1, 100))}
	}
	if hasIPv4 && rapid.Bool().Draw(t, "subnets") {
		ovn.IPv4 = &operv1.IPv4OVNKubernetesConfig{InternalJoinSubnet: "100.65.0.0/16", InternalTransitSwitchSubnet: oneOf(t, "transit", "", "100.89.0.0/16")}
	}
	if hasIPv4 && !dualStack && rapid.Bool().Draw(t, "hybrid") {
		ovn.HybridOverlayConfig = &operv1.HybridOverlayConfig{
			HybridClusterNetwork:   []operv1.ClusterNetworkEntry{{CIDR: "10.64.0.0/14", HostPrefix: 23}},
			HybridOverlayVXLANPort: optional(t, "hybridPort", rapid.Uint32Range(1, 65535)),
		}
	}
	return ovn
}

func drawSDN(t *rapid.T) *operv1.OpenShiftSDNConfig {
	if !rapid.Bool().Draw(t, "sdnBlock") {
		return nil
	}
	return &operv1.OpenShiftSDNConfig{
		Mode:                   oneOf(t, "mode", "", "subnet", operv1.SDNModeMultitenant, operv1.SDNModeNetworkPolicy),
		MTU:                    optional(t, "mtu", rapid.Uint32Range(576, 1450)),
		VXLANPort:              optional(t, "vxlanPort", rapid.Uint32Range(1, 65535)),
		EnableUnidling:         optional(t, "enableUnidling", rapid.Bool()),
		UseExternalOpenvswitch: optional(t, "useExternalOpenvswitch", rapid.Bool()),
	}
}

func drawProxy(t *rapid.T) *operv1.ProxyConfig {
	if !rapid.Bool().Draw(t, "proxyBlock") {
		return nil
	}
	return &operv1.ProxyConfig{
		IptablesSyncPeriod: oneOf(t, "syncPeriod", "", "30s"),
		BindAddress:        oneOf(t, "bindAddress", "", "192.0.2.7"),
		ProxyArguments: map[string]operv1.ProxyArgumentList{
			"iptables-min-sync-period": oneOf(t, "minSyncPeriod", operv1.ProxyArgumentList{}, []string{"0s"}, []string{"ignored", "5s"}),
			"ipvs-scheduler":           {Text().Draw(t, "scheduler")},
		},
	}
}

func drawNetwork(t *rapid.T, i int) operv1.AdditionalNetworkDefinition {
	network := operv1.AdditionalNetworkDefinition{
		Type:      oneOf(t, "networkType", operv1.NetworkTypeRaw, operv1.NetworkTypeSimpleMacvlan),
		Name:      fmt.Sprint(oneOf(t, "name", "net-", "10"), i),
		Namespace: oneOf(t, "namespace", "", "storage", "on", "null"),
	}
	if network.Type == operv1.NetworkTypeRaw {
		name, err := json.Marshal(Text().Draw(t, "cniName"))
		if err != nil {
			t.Fatal(err)
		}
		network.RawCNIConfig = fmt.Sprintf("\t{\"name\": %s,\n \"type\": \"bridge\", \"ipam\": {\"type\": %q}}\n", name, oneOf(t, "ipam", "dhcp", "whereabouts", "host-local"))
		return network
	}
	network.SimpleMacvlanConfig = &operv1.SimpleMacvlanConfig{
		Master: oneOf(t, "master", "", "ens4"),
		Mode:   oneOf(t, "macvlanMode", "", "vepa", operv1.MacvlanModeBridge),
	}
	if rapid.Bool().Draw(t, "static") {
		network.SimpleMacvlanConfig.IPAMConfig = &operv1.IPAMConfig{Type: operv1.IPAMTypeStatic, StaticIPAMConfig: &operv1.StaticIPAMConfig{
			Addresses: []operv1.StaticIPAMAddresses{{Address: "192.0.2.10/24", Gateway: oneOf(t, "gateway", "", "192.0.2.1")}},
			Routes:    []operv1.StaticIPAMRoutes{{Destination: "0.0.0.0/0"}},
			DNS:       &operv1.StaticIPAMDNS{Domain: Text().Draw(t, "domain")},
		}}
	}
	return network
}
