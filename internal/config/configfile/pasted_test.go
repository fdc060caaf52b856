package configfile_test

import (
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/config"
)

func TestASlipThatCannotBeSeenIsNamedOnItsOwnLine(t *testing.T) {
	for _, c := range []struct{ text, cause, line string }{
		{strings.Replace(operatorConfig, "kind: ", "kind:\u00a0", 1), "no-break space", "line 2"},
		{strings.Replace(operatorConfig, "apiVersion: ", "apiVersion:\u202f", 1), "U+202F", "line 1"},
		{"spec:\n\u00a0\u00a0logLevel: Debug", "no-break space", "line 2"},
		{"spec:\n  log\u200bLevel: Debug", "U+200B", "line 2"},
		{"spec:\n  deployKubeProxy: true\u00a0", "no-break space", "line 2"},
		{installHeader + "networking:\n\u00a0\u00a0networkType: Calico", "no-break space", "line 4"},
		{"\n/* old */\n" + operatorJSON, "comments", "line 2"},
		{"{\"spec\": {\n\"logLevel\": \"Debug\", // why\n\"deployKubeProxy\": true\n}}", "comments", "line 2"},
		{"{\"spec\": {\n\"deployKubeProxy\": true // why\n}}", "comments", "line 2"},
		{"# a\n// b\nspec:\n  logLevel: Debug", "comments", "line 2"},
		{"metadata: {annotations: {a: 'b\u00a0c'}}\nspec: a: b", "mapping values", "line 2"},
	} {
		mentions(t, read(t, c.text).Faults, c.cause, c.line)
	}
}

func TestAPatchWithNoHeaderGoesToTheObjectThatHasItsKeys(t *testing.T) {
	_, cluster, err := read(t, `{"spec": {"serviceNodePortRange": "30000-33000"}}`).Onto(running(t), nil)
	must(t, err)
	equal(t, "30000-33000", cluster.ServiceNodePortRange)
	equal(t, []string{"spec.networkType"}, fields(read(t, "spec: {networkType: Calico, logLevel: Debug}").Faults))
}

func TestARequestForTheLiveMigrationIsNeverDroppedInSilence(t *testing.T) {
	const annotation = "annotations: {network.openshift.io/network-type-migration: ''}"
	faults := read(t, "spec: {networkType: OVNKubernetes}\nmetadata: {"+annotation+"}").Faults
	equal(t, 1, len(faults))
	mentions(t, faults, "live migration", "oc patch", "(line 2)")

	kept := strings.Replace(clusterConfig, "name: cluster", "name: cluster, "+annotation, 1)
	mentions(t, read(t, kept).Warnings, "live migration", "(line 3)")
	equal(t, []config.Fault(nil), read(t, kept+"status: {networkType: OVNKubernetes}").Warnings)
}
