package configfile_test

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

const secondFamily = "- {op: add, path: /spec/serviceNetwork/-, value: 'fd05::/112'}\n" +
	"- {op: add, path: /spec/clusterNetwork/-, value: {cidr: 'fd04::/48', hostPrefix: 64}}\n"

func TestAJSONPatchDoesWhatItsMergePatchDoes(t *testing.T) {
	const under = "/spec/defaultNetwork/ovnKubernetesConfig"
	for operations, merge := range map[string]string{
		secondFamily: "serviceNetwork: [172.30.0.0/16, 'fd05::/112']\n" +
			"clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: 'fd04::/48', hostPrefix: 64}]",
		"[\n\t{\"op\": \"replace\", \"path\": \"/spec/clusterNetwork/0/cidr\", \"value\": \"10.128.0.0/13\"}\n]": "clusterNetwork: [{cidr: 10.128.0.0/13, hostPrefix: 23}]",
		"[{op: replace, path: " + under + "/gatewayConfig/routingViaHost, value: true}]":                         "defaultNetwork: {ovnKubernetesConfig: {gatewayConfig: {routingViaHost: true}}}",
		"[{op: add, path: /spec/additionalNetworks/-, value: {name: a, type: SimpleMacvlan}}]":                   "additionalNetworks: [{name: a, type: SimpleMacvlan}]",
		"[{op: test, path: /spec/logLevel, value: Debug}, {op: remove, path: /spec/logLevel}]":                   "logLevel: null",
		"[{op: move, from: /spec/logLevel, path: /spec/operatorLogLevel}]":                                       "{logLevel: null, operatorLogLevel: Debug}",
		"[{op: remove, path: /spec/migration}]":                                                                  "migration: null",
		"[{op: replace, path: /spec/networkType, value: Calico}]":                                                "defaultNetwork: {type: Calico}",
		"[{op: replace, path: /spec/defaultNetwork/type, value: Calico}]":                                        "defaultNetwork: {type: Calico}",
		"[{op: add, path: /spec/networkDiagnostics/sourcePlacement/nodeSelector/a~1b, value: c}]":                "spec: {networkDiagnostics: {sourcePlacement: {nodeSelector: {a/b: c}}}}",
	} {
		t.Run(merge, func(t *testing.T) {
			wantOperator, wantCluster, err := read(t, merge).Onto(running(t), nil)
			must(t, err)
			resolved := read(t, operations).Resolved(running(t), nil)
			operator, cluster := running(t), (*configv1.NetworkSpec)(nil)
			for range 2 {
				operator, cluster, err = resolved.Onto(operator, cluster)
				must(t, err)
				equal(t, config.Normalized(wantOperator), config.Normalized(operator))
				equal(t, wantCluster, cluster)
			}
			equal(t, read(t, merge).Judge(running(t), hosts1500()).Verdict, read(t, operations).Judge(running(t), hosts1500()).Verdict)
		})
	}
}

func TestAJSONPatchNeedsSomethingToPatch(t *testing.T) {
	equal(t, config.Incomplete, read(t, secondFamily).Judge(nil, hosts1500()).Verdict)
	for _, base := range []string{operatorConfig, clusterConfig, "baseDomain: example.com"} {
		got := combine(false, secondFamily, base).Judge(nil, hosts1500())
		equal(t, []config.Fault{}, got.Errors)
		equal(t, []string{"172.30.0.0/16", "fd05::/112"}, got.Spec.ServiceNetwork)
	}
}

func TestAJSONPatchsFaultNamesItsOperation(t *testing.T) {
	for operation, says := range map[string]string{
		"{op: append, path: /spec/logLevel}":                                              "is not an operation",
		"{op: add, path: /spec/logLevel}":                                                 "value: is missing",
		"{op: add, path: spec.logLevel, value: Debug}":                                    "must start with /spec",
		"{op: add, path: /spec/loglevel, value: Debug}":                                   "did you mean logLevel?",
		"{op: add, path: /spec/logLevel/a, value: Debug}":                                 "cannot go into it",
		"{op: add, path: /spec/clusterNetwork/cidr, value: a}":                            "is a list",
		"{op: add, path: /spec/serviceNetwork/-, value: null}":                            "empty entry",
		"{op: add, path: /spec/clusterNetwork/-, value: {CIDR: a}}":                       "did you mean cidr?",
		"{op: add, path: /spec/clusterNetwork/-, value: {cidr: nowhere, hostPrefix: 23}}": `spec.clusterNetwork[1].cidr: "nowhere" is not a CIDR`,
		"{op: add, path: /spec/clusterNetwork/4/cidr, value: 10.0.0.0/14}":                "no such entry",
		"{op: remove, path: /spec/serviceNetwork/1}":                                      "no such entry",
		"{op: test, path: /spec/logLevel, value: Trace}":                                  "does not have the value",
		"{op: copy, from: /spec/defaultNetwork, path: /spec/migration}":                   "another kind of value",
	} {
		got := read(t, "- {op: add, path: /spec/useMultiNetworkPolicy, value: true}\n- "+operation).Judge(running(t), hosts1500())
		equal(t, config.Invalid, got.Verdict)
		mentions(t, got.Errors, says, "(line 2)")
	}
}

func TestAJSONPatchIsBounded(t *testing.T) {
	mentions(t, read(t, strings.Repeat("- {op: remove, path: /spec/migration}\n", configfile.MaxOperations+1)).Faults, "limit")
	growing := "- {op: add, path: /spec/observedConfig, value: {a: {b: " + strings.Repeat("x", 1<<20) + "}}}\n" +
		"- {op: copy, from: /spec/observedConfig/a, path: /spec/observedConfig/a/c}\n" +
		"- {op: copy, from: /spec/observedConfig/a, path: /spec/observedConfig/a/d}\n"
	mentions(t, read(t, growing).Judge(running(t), hosts1500()).Errors, "limit", "(line 3)")
}

func TestABadOperationIsItsPatchsOnlyFault(t *testing.T) {
	got := read(t, strings.Replace(secondFamily, "add", "ADD", 1)).Judge(running(t), hosts1500())
	equal(t, []string{"op"}, fields(got.Errors))
}
