package config_test

import (
	"testing"

	"github.com/cnoctl/cnoctl/internal/config"
)

func TestOpenShiftSDNIsValidatedAndGuarded(t *testing.T) {
	const ipvs = "kubeProxyConfig: {proxyArguments: {proxy-mode: [ipvs]}}"
	runJudgements(t, hosts1500(), []judgement{
		{name: "bad fields", spec: sdn("mode: Flat, vxlanPort: 0, mtu: 575"), verdict: invalid,
			errors: []string{sdnPath + `mode: "Flat"`, sdnPath + "vxlanPort: 0", sdnPath + "mtu: 575"}},
		{name: "dual stack", spec: sdn("") + dual, verdict: invalid, errors: one("spec.serviceNetwork: no dual stack")},
		{name: "no hostPrefix", spec: sdn("") + "clusterNetwork: [{cidr: 10.128.0.0/14}]", verdict: invalid, errors: one("spec.clusterNetwork[0].hostPrefix: missing")},
		{name: "ipvs with unidling", spec: sdn("") + ipvs, verdict: invalid, errors: one("spec.kubeProxyConfig.proxyArguments[proxy-mode]: unidling")},
		{name: "ipvs without unidling", spec: sdn("enableUnidling: false") + ipvs, verdict: ok},
		{name: "unknown argument for the built-in proxy", spec: sdn("") + "kubeProxyConfig: {proxyArguments: {v: ['4']}}", verdict: invalid,
			errors: one("spec.kubeProxyConfig.proxyArguments[v]: remove it")},
		{name: "standalone proxy with unidling", spec: sdn("") + "deployKubeProxy: true", verdict: invalid, errors: one("spec.deployKubeProxy: own proxy")},
		{name: "standalone proxy without it", spec: sdn("enableUnidling: false") + "deployKubeProxy: true", verdict: ok},
		{name: "safe changes", applied: sdn(""), spec: sdn("enableUnidling: false, useExternalOpenvswitch: true"), verdict: ok},
		{name: "unsafe changes", applied: sdn(""), spec: sdn("mode: Subnet, vxlanPort: 9000, mtu: 1400") + "clusterNetwork: [{cidr: 10.128.0.0/13, hostPrefix: 23}]", verdict: unsafe,
			errors: []string{"spec.clusterNetwork: OpenShiftSDN", sdnPath + "mtu: from 1450 to 1400", sdnPath + `mode: "Subnet"`, sdnPath + "vxlanPort: from 4789 to 9000"}},
		{name: "MTU migration", applied: sdn(""), spec: sdn("") + migrating("1450", "8950", "9000"), verdict: ok},
		{name: "MTU migration without room", applied: sdn(""), spec: sdn("") + migrating("1450", "8951", "9000"), verdict: unsafe, errors: one("spec.migration.mtu.machine.to: 9001")},
	})
}

func TestOpenShiftSDNDefaults(t *testing.T) {
	got := config.Defaulted(specOf(t, "defaultNetwork: {type: openshiftsdn, ovnKubernetesConfig: {mtu: 1}}"), nil, hosts1500())
	assertEqual(t, specOf(t, sdn("mode: NetworkPolicy, vxlanPort: 4789, mtu: 1450, enableUnidling: true")+`
logLevel: Normal
disableMultiNetwork: false
useMultiNetworkPolicy: false
deployKubeProxy: false
kubeProxyConfig: {bindAddress: 0.0.0.0}`), got)
}

func TestOfflineMigrationFromOpenShiftSDN(t *testing.T) {
	const (
		started  = "migration: {networkType: OVNKubernetes, features: {egressIP: true}}\n"
		newPools = "clusterNetwork: [{cidr: 10.0.0.0/14, hostPrefix: 24}]\n"
	)
	runJudgements(t, hosts1500(), []judgement{
		{name: "start", applied: sdn(""), spec: sdn("") + started, verdict: ok},
		{name: "start and switch at once", applied: sdn(""), spec: started, verdict: unsafe, errors: one("spec.defaultNetwork.type: spec.migration.networkType")},
		{name: "switch with new cluster networks", applied: sdn("") + started, spec: started + newPools, verdict: ok},
		{name: "switch with a new service network", applied: sdn("") + started, spec: started + "serviceNetwork: [172.31.0.0/16]", verdict: unsafe, errors: one("spec.serviceNetwork: migration")},
		{name: "switch to another plugin", applied: sdn("") + started, spec: calico + started, verdict: unsafe, errors: one(`spec.defaultNetwork.type: "Calico"`)},
		{name: "switched", applied: started, spec: started, verdict: ok,
			warnings: []string{"spec.migration.networkType: already applied", "spec.migration.features: already applied"}},
		{name: "finish", applied: started, spec: plain, verdict: ok},
		{name: "switch back", applied: "migration: {networkType: OpenShiftSDN}", spec: sdn("") + "migration: {networkType: OpenShiftSDN}", verdict: ok},
	})
	assertEqual(t, uint32(1400), config.PodMTU(config.Defaulted(specOf(t, started), specOf(t, sdn("mtu: 1450")+started), hosts1500())))

	prepared := specOf(t, "defaultNetwork: {type: OpenShiftSDN, ovnKubernetesConfig: {genevePort: 6082}}\n"+started)
	assertEqual(t, prepared.DefaultNetwork.OVNKubernetesConfig, config.Defaulted(prepared, nil, hosts1500()).DefaultNetwork.OVNKubernetesConfig)
}

func TestOpenShiftSDNProxyModes(t *testing.T) {
	for patch, want := range map[string][2]string{
		sdn(""):                      {"unidling+iptables 127.0.0.1:29101", "unidling+iptables 127.0.0.1:29101"},
		sdn("enableUnidling: false"): {"iptables 127.0.0.1:29101", "iptables 127.0.0.1:29101"},
		sdn("enableUnidling: false") + "deployKubeProxy: true": {"disabled 127.0.0.1:29101", "iptables 0.0.0.0:29102"},
	} {
		builtIn, err := config.SDNProxyConfiguration(specOf(t, patch))
		if err != nil {
			t.Fatal(err)
		}
		serving, err := config.KubeProxyConfiguration(specOf(t, patch))
		if err != nil {
			t.Fatal(err)
		}
		assertEqual(t, want, [2]string{string(builtIn.Mode) + " " + builtIn.MetricsBindAddress, string(serving.Mode) + " " + serving.MetricsBindAddress})
		assertEqual(t, []any{"0.0.0.0:10256", new(int32), true}, []any{builtIn.HealthzBindAddress, builtIn.IPTables.MasqueradeBit, builtIn.EnableProfiling})
	}
}
