package config_test

import (
	"encoding/json"
	"testing"

	"github.com/cnoctl/cnoctl/internal/config"
)

const (
	ok      = config.OK
	invalid = config.Invalid
	unsafe  = config.Unsafe
)

func TestInvalidSpecsNameTheValueAndWhatIsRight(t *testing.T) {
	const (
		hybridV4   = "hybridOverlayConfig: {hybridClusterNetwork: [{cidr: 10.132.0.0/14, hostPrefix: 23}]}"
		hybridCIDR = ovnPath + "hybridOverlayConfig.hybridClusterNetwork[0].cidr"
	)
	runJudgements(t, hosts1500(), []judgement{
		{name: "every fault in one run", verdict: invalid,
			spec: ovn("mtu: 100, genevePort: 0") + "serviceNetwork: [nonsense]\nadditionalNetworks: [{name: a, type: Vlan}]",
			errors: []string{
				`spec.serviceNetwork[0]: "nonsense" is not a CIDR`, ovnPath + "genevePort: 1 to 65535",
				ovnPath + "mtu: 100 is out of range; use 576 to 65536", `spec.additionalNetworks[0].type: "Vlan"`,
			}},
		{name: "default subnet names the field that moves it", spec: "serviceNetwork: [100.88.0.0/24]", verdict: invalid,
			errors: one("spec.serviceNetwork[0]: " + ovnPath + "ipv4.internalTransitSwitchSubnet")},
		{name: "small join subnet", spec: ovn("ipv4: {internalJoinSubnet: 100.65.0.0/23}"), verdict: invalid,
			errors: one(ovnPath + "ipv4.internalJoinSubnet: 516 addresses, a mask of /22")},
		{name: "carried MTU", applied: ovn("mtu: 1200"), spec: dual, verdict: invalid, errors: one(ovnPath + "mtu: 1200 (carried")},
		{name: "no overlay above the hosts", spec: ovn("transport: NoOverlay, mtu: 1501"), verdict: invalid, errors: []string{ovnPath + "transport: use Geneve", ovnPath + "mtu: 1500 or less"}},
		{name: "hybrid over a set subnet", verdict: invalid,
			spec:   ovn("v4InternalSubnet: 10.4.0.0/16, hybridOverlayConfig: {hybridClusterNetwork: [{cidr: 10.4.0.0/14}]}"),
			errors: one(ovnPath + "hybridOverlayConfig.hybridClusterNetwork[0].cidr: v4InternalSubnet")},
		{name: "hybrid network in a dual-stack cluster", spec: dual + ovn(hybridV4), verdict: invalid, errors: one(hybridCIDR + ": are IPv4 and IPv6")},
		{name: "a second family beside a running hybrid network", applied: ovn(hybridV4), spec: dual + ovn(hybridV4), verdict: invalid,
			errors: one(hybridCIDR + ": single-stack")},
		{name: "hybrid network of the other family", spec: ovn(`hybridOverlayConfig: {hybridClusterNetwork: [{cidr: "fd05::/48", hostPrefix: 64}]}`),
			verdict: invalid, errors: one(hybridCIDR + ": is IPv6 and the cluster networks are IPv4")},
		{name: "misspelt argument", spec: calico + "kubeProxyConfig: {proxyArguments: {proxy_mode: [ipvs]}}", verdict: invalid,
			errors: one("spec.kubeProxyConfig.proxyArguments[proxy_mode]: did you mean proxy-mode?")},
		{name: "control characters stay text", spec: calico + `kubeProxyConfig: {proxyArguments: {"a\n\e": [b]}}`, verdict: invalid,
			errors: one(`spec.kubeProxyConfig.proxyArguments["a\n\x1b"]: "a\n\x1b"`)},
		{name: "empty list does not free a reserved argument", spec: calico + "kubeProxyConfig: {proxyArguments: {feature-gates: [], metrics-port: []}}", verdict: invalid,
			errors: []string{"spec.kubeProxyConfig.proxyArguments[feature-gates]: remove it", `spec.kubeProxyConfig.proxyArguments[metrics-port]: ["9101"]`}},
		{name: "arguments under OVNKubernetes", spec: "kubeProxyConfig: {proxyArguments: {proxy-mode: [ipvs]}}", verdict: invalid,
			errors: one(`spec.kubeProxyConfig.proxyArguments: "proxy-mode"`)},
		{name: "broken JSON", spec: `additionalNetworks: [{name: a, type: Raw, rawCNIConfig: "{\n\"a\": 1,\n}"}]`, verdict: invalid,
			errors: one("spec.additionalNetworks[0].rawCNIConfig: line 3")},
		{name: "illegal names", spec: "additionalNetworks: [{name: A_b, namespace: a.b, type: SimpleMacvlan}]", verdict: invalid,
			errors: []string{`spec.additionalNetworks[0].name: "A_b"`, `spec.additionalNetworks[0].namespace: "a.b"`}},
		{name: "networks without Multus", spec: "disableMultiNetwork: true\nadditionalNetworks: [{name: a, type: SimpleMacvlan}]", verdict: invalid,
			errors: one("spec.additionalNetworks: disableMultiNetwork")},
		{name: "empty MTU migration on a new cluster", spec: "migration: {mtu: {}}", verdict: invalid,
			errors: []string{"spec.migration.mtu.network: missing", "spec.migration.mtu.machine: missing"}},
	})
}

func TestUnsafeChangesNameBothValuesAndTheWayForward(t *testing.T) {
	runJudgements(t, hosts1500(), []judgement{
		{name: "MTU", applied: ovn("mtu: 1400"), spec: ovn("mtu: 1354"), verdict: unsafe,
			errors: one(ovnPath + "mtu: from 1400 to 1354 without a migration; run `cnoctl migrate mtu --to 1354`")},
		{name: "migration ended on another value", applied: ovn("mtu: 9000") + migrating("1400", "9000", "9100"), spec: ovn("mtu: 1400"), verdict: unsafe,
			errors: one(ovnPath + "mtu: on 1400, because its target is 9000")},
		{name: "applied MTU is the target even if its field lags", applied: ovn("mtu: 1400") + migrating("1400", "1300", "1500"), spec: ovn("mtu: 1400"), verdict: unsafe,
			errors: one(ovnPath + "mtu: its target is 1300")},
		{name: "type", applied: plain, spec: calico, verdict: unsafe,
			errors: one(`spec.defaultNetwork.type: from "OVNKubernetes" to "Calico" on a running cluster; undo the edit in the cluster config (network.config.openshift.io/cluster)`)},
		{name: "all in one run", applied: plain, verdict: unsafe,
			spec: ovn("genevePort: 6082") + "serviceNetwork: [172.31.0.0/16]\nclusterNetwork: [{cidr: 10.128.0.0/15, hostPrefix: 24}]",
			errors: []string{
				"spec.serviceNetwork: network.config.openshift.io/cluster", "spec.clusterNetwork[0].cidr: cannot shrink", "spec.clusterNetwork[0].hostPrefix: from 23 to 24",
				ovnPath + "genevePort: from 6081 to 6082 on a running cluster; undo the edit, or run `cnoctl force-reset`",
			}},
		{name: "the moved entry is found after reordering", verdict: unsafe,
			applied: "clusterNetwork: [{cidr: 10.0.0.0/16, hostPrefix: 23}, {cidr: 10.8.0.0/16, hostPrefix: 23}]",
			spec:    "clusterNetwork: [{cidr: 10.8.0.0/15, hostPrefix: 23}, {cidr: 10.4.0.0/16, hostPrefix: 23}]",
			errors:  one(`spec.clusterNetwork[1].cidr: from "10.0.0.0/16" to "10.4.0.0/16"`)},
		{name: "entries added while leaving dual stack", applied: dual, verdict: unsafe,
			spec:   "clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: 10.0.0.0/16, hostPrefix: 23}, {cidr: 10.1.0.0/16, hostPrefix: 23}]",
			errors: one("spec.clusterNetwork: a conversion")},
	})
}

func TestAFaultThatAlreadyStandsIsAWarning(t *testing.T) {
	const (
		overlap   = "clusterNetwork: [{cidr: 100.64.0.0/15, hostPrefix: 23}]\n"
		null      = "{name: a, type: Raw, rawCNIConfig: 'null'}"
		standing  = ": already applied"
		portField = ovnPath + "hybridOverlayConfig.hybridOverlayVXLANPort"
	)
	port := ovn("hybridOverlayConfig: {hybridOverlayVXLANPort: 70000}")
	runJudgements(t, hosts1500(), []judgement{
		{name: "pool over a default subnet", applied: overlap, spec: overlap + "logLevel: Debug", verdict: ok, warnings: one("spec.clusterNetwork[0].cidr" + standing)},
		{name: "not once it is widened", applied: overlap, spec: "clusterNetwork: [{cidr: 100.64.0.0/14, hostPrefix: 23}]", verdict: invalid, errors: one("spec.clusterNetwork[0].cidr: join")},
		{name: "hybrid port", applied: port, spec: port, verdict: ok, warnings: one(portField + standing)},
		{name: "not when it is new", applied: plain, spec: port, verdict: invalid, errors: one(portField + ": 70000")},
		{name: "an entry that moved, but not its new twin", verdict: invalid,
			applied: "additionalNetworks: [" + null + "]", spec: "additionalNetworks: [{name: b, type: Raw, rawCNIConfig: 'null'}, " + null + "]",
			errors: one("spec.additionalNetworks[0].rawCNIConfig: null"), warnings: one("spec.additionalNetworks[1].rawCNIConfig" + standing)},
		{name: "not a fault that stock refuses", applied: ovn("genevePort: 0"), spec: ovn("genevePort: 0"), verdict: invalid, errors: one(ovnPath + "genevePort: 0")},
	})
}

func TestRiskySpecsAreAcceptedWithAWarning(t *testing.T) {
	risky := func(name, spec, warning string) judgement {
		return judgement{name: name, spec: spec, verdict: ok, warnings: one(warning)}
	}
	runJudgements(t, hosts1500(), []judgement{
		{name: "nothing to warn of", spec: dual, verdict: ok},
		{name: "IPsec with room", applied: ovn("mtu: 1354"), spec: ovn("ipsecConfig: {mode: Full}"), verdict: ok},
		{name: "IPsec without room", applied: ovn("mtu: 1400"), spec: ovn("ipsecConfig: {mode: Full}"), verdict: ok, warnings: one(ovnPath + "mtu: cnoctl ipsec enable")},
		{name: "expansion with host bits", verdict: ok, warnings: one("spec.clusterNetwork[0].cidr: 10.128.0.0/13"),
			applied: "clusterNetwork: [{cidr: 10.132.0.0/14, hostPrefix: 23}]", spec: "clusterNetwork: [{cidr: 10.132.0.0/13, hostPrefix: 23}]"},
		risky("MTU above the hosts", ovn("mtu: 1401"), ovnPath+"mtu: 1501 or more, but they have 1500; use 1400"),
		risky("respelling", "defaultNetwork: {type: ovnkubernetes}", "spec.defaultNetwork.type: respelt OVNKubernetes"),
		risky("no type", "defaultNetwork: {type: ''}", "spec.defaultNetwork.type: empty"),
		risky("proxy mode", calico+"kubeProxyConfig: {proxyArguments: {proxy-mode: [fast]}}", `spec.kubeProxyConfig.proxyArguments[proxy-mode]: "fast"`),
		risky("negative period", calico+"kubeProxyConfig: {iptablesSyncPeriod: -1s}", "spec.kubeProxyConfig.iptablesSyncPeriod: negative"),
		risky("hybrid port 0", ovn("hybridOverlayConfig: {hybridOverlayVXLANPort: 0}"), ovnPath+"hybridOverlayConfig.hybridOverlayVXLANPort: 0"),
		risky("subnet over a default", ovn("v4InternalSubnet: 100.88.0.0/16"), ovnPath+"v4InternalSubnet: default transit"),
		risky("mapped pool", "serviceNetwork: ['::ffff:172.30.0.0/112']", "spec.serviceNetwork[0]: 172.30.0.0/16"),
		risky("default subnet too small", ovn("ipv4: {internalJoinSubnet: 11.0.0.0/8}")+"clusterNetwork: [{cidr: 10.0.0.0/8, hostPrefix: 24}]",
			ovnPath+"ipv4.internalTransitSwitchSubnet: 65536 nodes"),
		risky("host prefixes differ", "clusterNetwork: [{cidr: 10.0.0.0/16, hostPrefix: 23}, {cidr: 10.1.0.0/16, hostPrefix: 24}]", "spec.clusterNetwork[1].hostPrefix: use 23"),
		risky("audit destination", ovn("policyAuditConfig: {destination: 'udp:host'}"), ovnPath+`policyAuditConfig.destination: "udp:host"`),
		risky("CRD: audit rate", ovn("policyAuditConfig: {rateLimit: 0}"), ovnPath+"policyAuditConfig.rateLimit: API server"),
		risky("CRD: IPsec mode", ovn("ipsecConfig: {mode: full}"), ovnPath+`ipsecConfig.mode: "full"`),
		risky("CRD: egress timeout", ovn("egressIPConfig: {reachabilityTotalTimeoutSeconds: 61}"), ovnPath+"egressIPConfig.reachabilityTotalTimeoutSeconds: 61"),
		risky("CRD: advertisements", ovn("routeAdvertisements: Enabled"), ovnPath+"routeAdvertisements: FRR"),
		risky("CRD: masquerade size", ovn("gatewayConfig: {ipv4: {internalMasqueradeSubnet: 169.254.0.0/30}}"), ovnPath+"gatewayConfig.ipv4.internalMasqueradeSubnet: /29"),
		risky("CRD: collector", "exportNetworkFlows: {sFlow: {collectors: ['host:1']}}", `spec.exportNetworkFlows.sFlow.collectors[0]: "host:1"`),
		risky("CRD: repeated name", "additionalNetworks: [{name: a, type: SimpleMacvlan}, {name: a, namespace: b, type: SimpleMacvlan}]", "spec.additionalNetworks[1].name: entry 0"),
	})
}

func TestUnknownClusterFactsAreNeverGuessed(t *testing.T) {
	runJudgements(t, config.Cluster{}, []judgement{
		{name: "no MTU", spec: plain, verdict: ok, warnings: one(ovnPath + "mtu: host MTU is not known")},
		{name: "carried MTU", applied: ovn("mtu: 8900"), spec: plain, verdict: ok},
		{name: "applied has no MTU", applied: plain, spec: ovn("mtu: 1400"), verdict: ok, warnings: one(ovnPath + "mtu: cannot be checked")},
		{name: "IPsec", spec: ovn("mtu: 1400, ipsecConfig: {}"), verdict: ok, warnings: one(ovnPath + "mtu: needs hosts of 1546 or more")},
		{name: "conversion", applied: ovn("mtu: 1400"), spec: dual, verdict: unsafe, errors: one("spec.serviceNetwork: platform is not known")},
	})
	assertEqual(t, uint32(0), config.PodMTU(config.Defaulted(specOf(t, plain), nil, config.Cluster{})))
}

func TestHostsSmallerThanTheOverheadDoNotWrapAround(t *testing.T) {
	assertFaults(t, one(ovnPath+"mtu: 0 (the host MTU, 68, less 100)"), config.Judge(specOf(t, plain), nil, config.Cluster{HostMTU: 68}).Errors)
}

func TestResultListsAreNeverNullInJSON(t *testing.T) {
	result := config.Judge(specOf(t, plain), nil, hosts1500())
	result.Spec = nil
	text, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	assertEqual(t, `{"verdict":"ok","errors":[],"warnings":[]}`, string(text))
}
