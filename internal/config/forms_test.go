package config_test

import (
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

func TestEquivalentIgnoresOnlyWhatHasNoMeaning(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{plain, ovn("genevePort: 6081, ipsecConfig: {mode: Disabled}, gatewayConfig: {ipv4: {}}, ipv6: {}, policyAuditConfig: {maxLogFiles: 5}"), true},
		{plain, "{managementState: Managed, operatorLogLevel: Normal, observedConfig: {a: b}, unsupportedConfigOverrides: {}, migration: {}}", true},
		{plain, "{additionalNetworks: [], kubeProxyConfig: {proxyArguments: {}}, exportNetworkFlows: {ipfix: {collectors: []}}}", true},
		{plain, "defaultNetwork: {type: OVNKUBERNETES, openshiftSDNConfig: {mode: Subnet}}", true},
		{ovn("ipsecConfig: {}"), ovn("ipsecConfig: {mode: Full, full: {}}"), true},
		{ovn("mtu: 1400") + migrating("1400", "1300", "1500"), ovn("mtu: 1300") + migrating("1400", "1300", "1500"), true},
		{"additionalNetworks: [{name: a, type: simplemacvlan}]", "additionalNetworks: [{name: a, namespace: default, type: SimpleMacvlan, simpleMacvlanConfig: {ipamConfig: {type: dhcp}}}]", true},
		{plain, ovn("ipsecConfig: {}"), false},
		{plain, ovn("hybridOverlayConfig: {}"), false},
		{plain, ovn("egressIPConfig: {reachabilityTotalTimeoutSeconds: 0}"), false},
		{plain, ovn("gatewayConfig: {routingViaHost: true}"), false},
		{plain, "unsupportedConfigOverrides: {a: b}", false},
		{plain, migrating("1400", "1300", "1500"), false},
		{calico, calico + "deployKubeProxy: false", false},
		{plain, "", false},
	} {
		if got := config.Equivalent(specOf(t, c.a), specOf(t, c.b)); got != c.same {
			t.Errorf("Equivalent(%q, %q) = %t", c.a, c.b, got)
		}
	}
}

func TestAppliedRecordsTheMigrationTargetAndAGateway(t *testing.T) {
	got := config.AsApplied(specOf(t, ovn("mtu: 1400")+migrating("1400", "8900", "9000")))
	assertEqual(t, uint32(8900), config.PodMTU(got))
	assertEqual(t, uint32(1400), *config.MTUMigration(got).Network.From)
	assertEqual(t, &operv1.GatewayConfig{}, got.DefaultNetwork.OVNKubernetesConfig.GatewayConfig)
}

func TestAccessorsReadThePluginInUse(t *testing.T) {
	type facts struct {
		MTU, Overhead, Lowest uint32
		Mode                  operv1.IPsecMode
		Field                 string
		Dual, ThirdParty      bool
	}
	for patch, want := range map[string]facts{
		"":                                   {Lowest: 576, Mode: "Disabled"},
		ovn("mtu: 1400") + dual:              {1400, 100, 1280, "Disabled", ovnPath + "mtu", true, false},
		ovn("ipsecConfig: {}"):               {0, 146, 576, "Full", ovnPath + "mtu", false, false},
		ovn("ipsecConfig: {mode: External}"): {0, 100, 576, "External", ovnPath + "mtu", false, false},
		sdn("mtu: 1450"):                     {1450, 50, 576, "Disabled", sdnPath + "mtu", false, false},
		"defaultNetwork: {type: Calico, ovnKubernetesConfig: {mtu: 9, ipsecConfig: {}}}": {Lowest: 576, Mode: "Disabled", ThirdParty: true},
	} {
		s := specOf(t, patch)
		lowest, _ := config.MTURange(s)
		assertEqual(t, want, facts{config.PodMTU(s), config.Overhead(s), lowest, config.IPsecMode(s), config.MTUField(s), config.DualStack(s), config.ThirdParty(s)})
	}
}

func TestLeavingIPsecFullDropsItsOptions(t *testing.T) {
	spec := specOf(t, ovn("ipsecConfig: {full: {encapsulation: Always}}"))
	config.SetIPsecMode(spec, operv1.IPsecModeFull)
	assertEqual(t, specOf(t, ovn("ipsecConfig: {mode: Full, full: {encapsulation: Always}}")), spec)
	config.SetIPsecMode(spec, operv1.IPsecModeDisabled)
	assertEqual(t, specOf(t, ovn("ipsecConfig: {mode: Disabled}")), spec)
}
