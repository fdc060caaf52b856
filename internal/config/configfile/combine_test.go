package configfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

// combine reads texts as the files 1.yaml, 2.yaml and so on.
func combine(inFolder bool, texts ...string) *configfile.File {
	var inputs []configfile.Input
	for i, text := range texts {
		inputs = append(inputs, configfile.Input{Name: fmt.Sprintf("%d.yaml", i+1), InFolder: inFolder, Data: []byte(text)})
	}
	return configfile.Combine(inputs)
}

func TestEveryFileCounts(t *testing.T) {
	const port, rate = "defaultNetwork: {ovnKubernetesConfig: {genevePort: 7000}}", "defaultNetwork: {ovnKubernetesConfig: {policyAuditConfig: {rateLimit: 7}}}"
	for _, texts := range [][]string{{operatorConfig, port, rate}, {rate, port, operatorConfig}, {installConfig + "  clusterNetworkMTU: 1400\n", port, port, rate}} {
		got := combine(false, texts...).Judge(nil, hosts1500())
		equal(t, []config.Fault{}, got.Errors)
		settings := got.Spec.DefaultNetwork.OVNKubernetesConfig
		equal(t, []uint32{7000, 7}, []uint32{*settings.GenevePort, *settings.PolicyAuditConfig.RateLimit})
	}
}

func TestAFaultNamesItsFileWhereverThatComes(t *testing.T) {
	for text, says := range map[string]string{
		"\nloglevel: Debug": "(line 2 of %s)",
		"\n\ndefaultNetwork: {ovnKubernetesConfig: {genevePort: 0}}": "0 is not a port; use 1 to 65535 (line 3 of %s)",
		"a: b: c":                         "%s: YAML syntax, line 1",
		"":                                "%s: the file is empty",
		"kind: Namespace\napiVersion: v1": "%s holds no network configuration",
	} {
		for name, texts := range map[string][]string{"1.yaml": {text, operatorConfig}, "2.yaml": {operatorConfig, text}} {
			got := combine(false, texts...).Judge(nil, hosts1500())
			equal(t, config.Invalid, got.Verdict)
			mentions(t, got.Errors, fmt.Sprintf(says, name))
		}
	}
}

func TestFilesThatDisagreeAreRefused(t *testing.T) {
	network := func(name string) string { return "\nadditionalNetworks: [{type: SimpleMacvlan, name: " + name + "}]" }
	for field, texts := range map[string][]string{
		"spec.additionalNetworks": {network("a"), network("b")},
		"spec.logLevel":           {"\nlogLevel: Debug", "\nlogLevel: null"},
		"spec.networkType":        {"\nspec: {networkType: Calico}", "\nspec: {networkType: Cilium}"},
	} {
		faults := combine(true, texts...).Faults
		equal(t, []string{field}, fields(faults))
		mentions(t, faults, "another value on line 2 of 1.yaml", "(line 2 of 2.yaml)")
	}
	mentions(t, combine(true, addonsHeader, addonsHeader).Faults, "given twice, on line 1 of 1.yaml and line 1 of 2.yaml")
	mentions(t, combine(true, savedChange, "logLevel: Debug").SeveralChanges(), "only object")
	mentions(t, read(t, savedChange+"---\n"+savedChange).SeveralChanges(), "only object")
}

func TestAFolderMayHoldOtherThings(t *testing.T) {
	others := []string{"# later", "kind: Namespace\napiVersion: v1", "[{op: replace, path: /spec/replicas, value: 2}]"}
	got := combine(true, append(others, operatorConfig)...).Judge(nil, hosts1500())
	equal(t, config.OK, got.Verdict)
	mentions(t, combine(true, append(others, operatorConfig)...).Notes, `skipped kind "Namespace"`, "2.yaml")
	equal(t, 1, len(got.Warnings))
	mentions(t, got.Warnings, "skipped", "3.yaml")
	mentions(t, combine(true, others...).Faults, "the folder holds no network configuration")
}

func TestTheFilesShareOneLimit(t *testing.T) {
	large := "kind: Other\na: &a [" + strings.Repeat("1,", 999) + "1]\nb: [" + strings.Repeat("*a,", 189) + "*a]"
	mentions(t, combine(true, large, large, large, large, large, large, operatorConfig).Faults, "limit of 1000000 values")
}
