package configfile_test

import (
	"fmt"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

const startMigration = "migration: {mtu: {network: {from: 1400, to: 9000}, machine: {to: 9100}}}"

func running(t *testing.T) *networkSpec {
	return read(t, operatorConfig+"  logLevel: Debug\n").Judge(nil, hosts1500()).Spec
}

func TestVerdicts(t *testing.T) {
	applied := running(t)
	migrating := read(t, startMigration).Judge(applied, hosts1500()).Spec
	dualStack := "networking:\n  networkType: OVNKubernetes\n  serviceNetwork: [172.30.0.0/16, 'fd02::/112']\n" +
		"  clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}, {cidr: 'fd01::/48', hostPrefix: 64}]\n"
	for _, c := range []struct {
		name, text string
		applied    *networkSpec
		verdict    config.Verdict
		fields     []string
	}{
		{"fragment", startMigration, nil, config.Incomplete, []string{"spec.clusterNetwork", "spec.serviceNetwork", "spec.defaultNetwork.type"}},
		{"cluster fragment", clusterHeader + "spec:\n" + pools, nil, config.Incomplete, []string{"spec.networkType"}},
		{"install fragment", "networking: {networkType: Calico}", nil, config.Incomplete, []string{"networking.clusterNetwork", "networking.serviceNetwork"}},
		{"fragment completed in the file", "logLevel: Debug\n---\n" + installConfig, nil, config.OK, nil},
		{"bad block without a type", "defaultNetwork: {ovnKubernetesConfig: {genevePort: 0}}", nil, config.Invalid, []string{ovn + ".genevePort"}},
		{"bad migration without a type", strings.Replace(startMigration, "9100", "9000", 1), nil, config.Invalid, []string{"spec.migration.mtu.machine.to"}},
		{"empty is not missing", "serviceNetwork: []", nil, config.Invalid, []string{"spec.serviceNetwork"}},
		{"fragment onto applied", startMigration, applied, config.OK, nil},
		{"deleted pool", "serviceNetwork: null", applied, config.Invalid, []string{"spec.serviceNetwork"}},
		{"finish on the target", "migration: null\ndefaultNetwork: {ovnKubernetesConfig: {mtu: 9000}}", migrating, config.OK, nil},
		{"finish elsewhere", "migration: null\ndefaultNetwork: {ovnKubernetesConfig: {mtu: 8900}}", migrating, config.Unsafe, []string{ovn + ".mtu"}},
		{"cluster config onto applied", clusterHeader + "spec: {networkType: Calico}", applied, config.Unsafe, []string{"spec.networkType"}},
		{"platform allows", dualStack + "platform: {baremetal: {}}", nil, config.OK, nil},
		{"platform forbids", dualStack + "platform: {ibmcloud: {}}", nil, config.Invalid, []string{"networking.serviceNetwork"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			got := read(t, c.text).Judge(c.applied, config.Cluster{})
			equal(t, c.verdict, got.Verdict)
			equal(t, c.fields, fields(got.Errors))
			equal(t, c.verdict == config.OK || c.verdict == config.Unsafe, got.Spec != nil)
		})
	}
}

func TestOnlyAWholeOperatorConfigForgetsWhatIsApplied(t *testing.T) {
	for text, want := range map[string]string{operatorConfig: "Normal", specJSON: "Debug", operatorHeader: "Debug", clusterConfig: "Debug"} {
		equal(t, want, string(read(t, text).Judge(running(t), hosts1500()).Spec.LogLevel))
	}
}

func TestADumpGivesTheMTUWhenNothingElseDoes(t *testing.T) {
	file := read(t, clusterConfig+"status: {clusterNetworkMTU: 8900}\n")
	equal(t, uint32(8900), config.PodMTU(file.Judge(nil, config.Cluster{}).Spec))
	equal(t, uint32(1400), config.PodMTU(file.Judge(running(t), config.Cluster{}).Spec))
}

func TestOntoSendsEachFieldToItsOwner(t *testing.T) {
	before := running(t)
	clusterBefore := &configv1.NetworkSpec{NetworkType: "OVNKubernetes", ServiceNodePortRange: "30000-32767"}
	operator, cluster, err := read(t, "logLevel: null\nserviceNetwork: [172.31.0.0/16]\ndefaultNetwork: {ovnKubernetesConfig: {ipsecConfig: {}}}").Onto(before, clusterBefore)
	must(t, err)

	want := running(t)
	equal(t, want, before)
	want.LogLevel, want.ServiceNetwork = "", []string{"172.31.0.0/16"}
	config.SetIPsecMode(want, "")
	equal(t, want, operator)
	equal(t, &configv1.NetworkSpec{NetworkType: "OVNKubernetes", ServiceNodePortRange: "30000-32767", ServiceNetwork: want.ServiceNetwork}, cluster)
	equal(t, []string(nil), clusterBefore.ServiceNetwork)
}

func TestOntoFillsAMissingSpecFromTheOther(t *testing.T) {
	_, cluster, err := read(t, "logLevel: Trace").Onto(running(t), nil)
	must(t, err)
	equal(t, []config.Fault(nil), config.CheckClusterConfig(cluster, hosts1500()))
	operator, _, err := read(t, "logLevel: Trace").Onto(nil, cluster)
	must(t, err)
	equal(t, running(t).ClusterNetwork, operator.ClusterNetwork)
}

func TestTheClusterConfigWinsWithAWarning(t *testing.T) {
	file := read(t, strings.Replace(clusterConfig, "OVNKubernetes", "Calico", 1)+"---\n"+operatorConfig)
	operator, cluster, err := file.Onto(nil, nil)
	must(t, err)
	equal(t, []string{"Calico", "Calico"}, []string{string(operator.DefaultNetwork.Type), cluster.NetworkType})
	equal(t, []string{"spec.defaultNetwork.type"}, fields(file.Warnings))
	mentions(t, file.Warnings, "spec.networkType on line 8", "(line 18)")
}

func TestOntoRefusesAFileWithFaults(t *testing.T) {
	if _, _, err := read(t, "loglevel: Trace").Onto(nil, nil); err == nil || !strings.Contains(err.Error(), "spec.loglevel") {
		t.Errorf("got %v, want the fault", err)
	}
}

func TestReadAppliedTakesEveryForm(t *testing.T) {
	newer := strings.Replace(specJSON, "{", `{"fromTheFuture":1,"LogLevel":"Trace",`, 1)
	record := fmt.Sprintf("kind: ConfigMap\napiVersion: v1\nmetadata: {name: applied-cluster}\ndata: {applied: %q}\n", newer)
	want, _, err := read(t, specJSON).Onto(nil, nil)
	must(t, err)
	for _, text := range []string{newer, operatorConfig, operatorJSON, record, "\ufeff" + record + "---\n" + operatorConfig + "  logLevel: Debug\n"} {
		equal(t, want, readApplied(t, text))
	}
}

func TestADumpOfANewerRecordIsRefused(t *testing.T) {
	const addons = "apiVersion: networkaddonsoperator.network.kubevirt.io/v1\nkind: NetworkAddonsConfig\nmetadata: {name: cluster}\nspec: {ovs: {}}\n"
	for name, file := range map[string]string{"applied-cluster": operatorConfig, "network-addons-workflow": addons} {
		for version, refused := range map[string]bool{`"1"`: false, "1": false, `"2"`: true, "2": true} {
			dump := fmt.Sprintf("kind: ConfigMap\nmetadata: {name: %s, annotations: {cnoctl.io/applied-version: %s}}\ndata: {applied: %q}\n", name, version, specJSON)
			_, err := read(t, file).ReadApplied(strings.NewReader(dump))
			if refused != (err != nil) || refused && !strings.Contains(err.Error(), "newer release") {
				t.Errorf("%s of version %s: %v", name, version, err)
			}
		}
	}
}

func TestReadAppliedRefusesWhatIsNotOne(t *testing.T) {
	const record = "kind: ConfigMap\nmetadata: {name: applied-cluster}\n"
	for text, cause := range map[string]string{
		"":                                  "empty",
		clusterConfig:                       "no applied configuration",
		"logLevel: Debug":                   "not a fragment",
		record:                              `no key "applied"`,
		record + "data: {applied: '{'}":     "data.applied: YAML syntax",
		operatorConfig + "  migration: 3\n": "spec.migration",
		operatorConfig + "---\n" + operatorConfig: "twice",
	} {
		if _, err := configfile.ReadApplied(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", text, err, cause)
		}
	}
}
