package configfile_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	configv1 "github.com/openshift/api/config/v1"
	"golang.org/x/text/encoding/unicode"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

func utf16(t testing.TB, order unicode.Endianness, text string) string {
	t.Helper()
	encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
	must(t, err)
	return encoded
}

// sameConfiguration returns one configuration in every form.
func sameConfiguration(t testing.TB) map[string]string {
	crlf := strings.ReplaceAll(operatorConfig, "\n", "\r\n")
	return map[string]string{
		"operator config": operatorConfig,
		"cluster config":  clusterConfig,
		"install-config":  installConfig,
		"both":            "---\n" + clusterConfig + "---\n# nothing\n---\n" + operatorConfig + "---\n",
		"List":            `{"kind":"List","apiVersion":"v1","items":[` + operatorJSON + `]}`,
		"JSON with tabs":  "\t" + strings.ReplaceAll(operatorJSON, ",", ",\r\n\t"),
		"JSON escapes":    strings.Replace(operatorJSON, `"name"`, `"annotations":{"a\/b":"\ud83d\ude00"},"name"`, 1),
		"JSON stream":     `{"kind":"Namespace"}` + "\n" + operatorJSON,
		"flow YAML":       strings.ReplaceAll(strings.ReplaceAll(operatorJSON, `":`, ": "), `"`, ""),
		"patch":           `{"spec":` + specJSON + `}`,
		"bare spec":       specJSON,
		"CRLF":            crlf,
		"UTF-8 BOM":       "\ufeff" + crlf,
		"UTF-16LE":        utf16(t, unicode.LittleEndian, crlf),
		"UTF-16BE JSON":   utf16(t, unicode.BigEndian, operatorJSON),
		"dump": strings.Replace(operatorConfig, "{name: cluster}", "{name: cluster, creationTimestamp: 2024-01-01T00:00:00Z, managedFields: [{fieldsV1: {f:spec: {.: {}}}}]}", 1) +
			"  observedConfig: null\nstatus: {fromTheFuture: 1}\n",
		"anchors": operatorHeader + "status: {a: &a {cidr: 10.128.0.0/14, hostPrefix: 9}, b: &b {cidr: bad}, s: &s 172.30.0.0/16}\nspec:\n" +
			"  clusterNetwork: [{<<: [*a, *b], hostPrefix: 23}]\n  serviceNetwork: [*s]\n  defaultNetwork: {type: OVNKubernetes}\n",
		"old installer names": "networking:\n  type: OVNKubernetes\n  serviceCIDR: 172.30.0.0/16\n  clusterNetworks: [{cidr: 10.128.0.0/14, hostSubnetLength: 9}]\n",
	}
}

func TestEveryFormGivesTheSameSpec(t *testing.T) {
	var spec networkSpec
	must(t, json.Unmarshal([]byte(specJSON), &spec))
	want := config.Defaulted(&spec, nil, hosts1500())
	for name, text := range sameConfiguration(t) {
		t.Run(name, func(t *testing.T) {
			got := read(t, text).Judge(nil, hosts1500())
			equal(t, config.OK, got.Verdict)
			equal(t, []config.Fault{}, got.Errors)
			equal(t, want, got.Spec)
		})
	}
}

func TestFileSaysWhatItHolds(t *testing.T) {
	file := read(t, "spec: {migration: null, deployKubeProxy: no}\n---\n"+clusterConfig+"status: {clusterNetworkMTU: 8900}\n---\n"+
		addonsHeader+"spec: {ovs: {}}\n---\nkind: Secret\napiVersion: v1\n")
	must(t, file.Err())
	equal(t, `{"deployKubeProxy":false,"migration":null}`, string(file.Operator.Patch))
	equal(t, []bool{false, true}, []bool{file.Operator.Whole, file.Cluster.Whole})
	equal(t, uint32(8900), file.RunningMTU)
	equal(t, `{"ovs":{}}`, string(file.Addons))
	mentions(t, file.Warnings, `skipped kind "Secret"`, "line 18")

	equal(t, true, read(t, operatorConfig).Operator.Whole)
	equal(t, false, read(t, specJSON).Operator.Whole)
	equal(t, configv1.VSpherePlatformType, read(t, installConfig+"platform: {vsphere: {}}\n").Platform)
}

func TestFaultsNameThePathTheLineAndTheFix(t *testing.T) {
	for _, c := range []struct{ name, text, field, says, line string }{
		{"misspelt", operatorConfig + "  deployKubProxy: true\n", "spec.deployKubProxy", "did you mean deployKubeProxy?", "10"},
		{"wrong case", "spec:\n  clusterNetwork:\n  - cidr: 10.0.0.0/8\n    hostprefix: 23\n  defaultNetwork: {type: OVNKubernetes}", "spec.clusterNetwork[0].hostprefix", "did you mean hostPrefix?", "4"},
		{"misplaced", operatorConfig + "    genevePort: 1\n", "spec.defaultNetwork.genevePort", ovn + ".genevePort?", "10"},
		{"under metadata", "metadata:\n  spec: {}\nspec: {}", "metadata.spec", "did you mean spec?", "2"},
		{"bare spec", "defaultNetwrok: {}", "spec.defaultNetwrok", "defaultNetwork?", "1"},
		{"cluster key", operatorConfig + "  externalIP: {}\n", "spec.externalIP", "belongs to the cluster config", "10"},
		{"operator key", clusterConfig + "  migration: {}\n", "spec.migration", "belongs to the operator config", "9"},
		{"duplicate", operatorConfig + "    type: Calico\n", "spec.defaultNetwork.type", "duplicate of the key on line 9", "10"},
		{"duplicate in JSON", "{\"spec\": {},\n\"spec\": {}}", "spec", "duplicate", "2"},
		{"key before a merge", "logLevel: Debug\n<<: {logLevel: Trace}", "spec.logLevel", "after the <<", "2"},
		{"quoted number", "defaultNetwork:\n  ovnKubernetesConfig: {mtu: '1400'}", ovn + ".mtu", "remove the quotes", "2"},
		{"negative", "defaultNetwork: {ovnKubernetesConfig: {mtu: -1}}", ovn + ".mtu", "is -1; give a whole number", "1"},
		{"overflow", "defaultNetwork: {ovnKubernetesConfig: {mtu: 4294968696}}", ovn + ".mtu", "give a whole number", "1"},
		{"scalar for a list", "serviceNetwork: 172.30.0.0/16", "spec.serviceNetwork", "give a list", "1"},
		{"empty entry", "serviceNetwork:\n- 172.30.0.0/16\n-\n", "spec.serviceNetwork[1]", "empty entry", "3"},
		{"boolean for text", "additionalNetworks: [{type: SimpleMacvlan, name: no}]", "spec.additionalNetworks[0].name", "put it in quotes", "1"},
		{"boolean for a key", "kubeProxyConfig: {proxyArguments: {on: [a]}}", "spec.kubeProxyConfig.proxyArguments.on", "put it in quotes", "1"},
		{"control characters", "spec: {\"\\e[2J\\n\": 1}", `spec."\x1b[2J\n"`, "not a known key", "1"},
		{"name", strings.Replace(operatorConfig, "name: cluster", "name: default", 1), "metadata.name", "named cluster", "3"},
		{"version", strings.Replace(operatorConfig, "/v1", "/v2", 1), "apiVersion", "operator.openshift.io/v1?", "1"},
		{"kind", strings.Replace(clusterConfig, "kind: Network", "kind: network", 1), "kind", "Network?", "2"},
		{"no kind", strings.Replace(clusterConfig, "kind: Network\n", "", 1), "kind", "is missing", "1"},
		{"rule", strings.Replace(operatorConfig, "23", "8", 1), "spec.clusterNetwork[0].hostPrefix", "does not fit", "6"},
		{"cluster config rule", strings.Replace(clusterConfig, "OVNKubernetes", "''", 1), "spec.networkType", "is empty", "8"},
		{"install-config rule", strings.Replace(installConfig, "172.30", "10.128", 1), "networking.clusterNetwork[0].cidr", "(networking.serviceNetwork[0])", "5"},
		{"install-config MTU", installConfig + "  clusterNetworkMTU: 100\n", "networking.clusterNetworkMTU", "out of range", "8"},
		{"install-config key", installConfig + "networkType: Calico\n", "networkType", "networking.networkType?", "8"},
		{"install-config block", "baseDomain: a\nNetworking: {}\n", "Networking", "networking?", "2"},
		{"add-ons key", addonsHeader + "spec: {linuxbridge: {}}", "spec.linuxbridge", "linuxBridge?", "4"},
		{"add-ons rule", addonsHeader + "spec: {imagePullPolicy: Often}", "spec.imagePullPolicy", "IfNotPresent", "4"},
		{"add-ons conflict", addonsHeader + "spec: {multus: {}}\n---\n" + operatorConfig + "  disableMultiNetwork: true\n", "spec.multus", "disableMultiNetwork", "4"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := read(t, c.text).Judge(nil, hosts1500())
			equal(t, config.Invalid, got.Verdict)
			equal(t, []string{c.field}, fields(got.Errors))
			mentions(t, got.Errors, c.says, "(line "+c.line+")")
		})
	}
}

func TestFaultsOfFormAndOfRuleComeInOneRun(t *testing.T) {
	got := read(t, "spec:\n  loglevel: Debug\n  clusterNetwork: [7, {cidr: nonsense}]\n  deployKubeProxy: maybe\n").Judge(nil, hosts1500())
	equal(t, []string{"spec.loglevel", "spec.clusterNetwork[0]", "spec.deployKubeProxy", "spec.clusterNetwork[1].cidr"}, fields(got.Errors))
}

func TestUnusableFilesNameTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"":                                     "empty",
		"# later\n---\n":                       "empty",
		"hello":                                "only plain text",
		"colour: blue":                         "no network configuration",
		`[{"op":"remove"}]`:                    "JSON Patch",
		"kind: List\nitems: []":                "empty List",
		"kind: List\nitems: []\nitems: []":     "duplicate",
		"kind: Network\napiVersion: gke.io/v1": `only kind "Network" of "gke.io/v1"`,
		operatorConfig + "---\n" + operatorConfig:   "operator config is given twice, on lines 1 and 11",
		clusterConfig + "---\n" + installConfig:     "given twice",
		addonsHeader + "---\n" + addonsHeader:       "given twice",
		"spec: {logLevel: caf\xe9 }":                "save it as UTF-8",
		"spec:\n  logLevel: {{ level }}":            "template",
		operatorConfig + "   stray: 1\n":            "YAML syntax, line 10:",
		operatorConfig + "\tstray: 1\n":             "YAML syntax, line 10:",
		operatorConfig + "    a: 'b\n    c: d\n":    "YAML syntax, line 10:",
		operatorConfig + "---\na: {} b\nc: d\n":     "YAML syntax, line 11:",
		"{\n\"a\": \"1\",\n\"b\": \"2\"\n\"c\": 3}": "YAML syntax, line 4:",
		"a: b: c": "YAML syntax, line 1:",
	} {
		file := read(t, text)
		mentions(t, file.Faults, cause)
		equal(t, config.Invalid, file.Judge(nil, hosts1500()).Verdict)
	}
}

// sigs.k8s.io/yaml is what kubectl reads files with.
func TestScalarsMeanWhatTheyMeanToKubectl(t *testing.T) {
	for _, scalar := range []string{
		"yes", "No", "ON", "off", "y", "N", "yEs", "'yes'", "True", "~", "null", "Null", "'null'", "", "010", "0o17", "0x10", "0b11", "-0b11", "089",
		"1_400", "+5", "1400.0", "1.5", "1e3", "1.", ".5", "1:30", "2024-01-01", "2024-01-01T00:00:00Z", "9007199254740993", "10.0.0.0/8",
		"fd00::/48", "!!str 12", "!!str no", "!!int '12'", "!!float 3", "=", "<<", "|\n      no\n",
	} {
		text := "spec:\n  observedConfig:\n    a: " + scalar
		asKubectl, err := yaml.YAMLToJSON([]byte(text))
		must(t, err)
		file := read(t, text)
		must(t, file.Err())
		equal(t, string(asKubectl), `{"spec":`+string(file.Operator.Patch)+"}")
	}
	for _, scalar := range []string{".inf", ".nan", "!vault abc", "!!int abc"} {
		equal(t, []string{"spec.observedConfig.a"}, fields(read(t, "observedConfig: {a: "+scalar+" }").Faults))
	}
}

func TestInstallConfigSecretsAreNeverEchoed(t *testing.T) {
	const secret = "hunter2"
	for _, tail := range []string{
		`pullSecret: '{"auths":{"a":{"auth":"%s"}}}'`, `pullSecret: '{"auths":"%s"}`, `pullSecret: {"%s": 1} x`, "pullSecret: *%s",
		"pullSecret: &%[1]s [*%[1]s]", "pullSecret: !!int %s", "pullSecret: !%s! a", "pullSecret: {[%s]: 1}", "pullSecret: {%[1]s: 1, %[1]s: 2}",
		"  pullSecret: %s", "  clusterNetworkMTU: %s", "platform: {vsphere: {password: %s}}", "platform: %s", "platform: {%s: {}}", "---\n%s",
	} {
		text := installConfig + fmt.Sprintf(tail, secret)
		file := read(t, text)
		_, err := configfile.ReadApplied(strings.NewReader(text))
		shown, marshalErr := json.Marshal([]any{file, file.Judge(nil, hosts1500()), fmt.Sprint(err)})
		must(t, marshalErr)
		if strings.Contains(string(shown), secret) {
			t.Errorf("%s is echoed in %s", tail, shown)
		}
	}
}

func TestOnlyTheReaderMakesReadFail(t *testing.T) {
	broken := errors.New("broken pipe")
	if _, err := configfile.Read(iotest.ErrReader(broken)); !errors.Is(err, broken) {
		t.Errorf("got %v, want %v", err, broken)
	}
}
