package configfile_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

const savedChange = `apiVersion: cnoctl.io/v1alpha1
kind: NetworkChange
metadata:
  name: lower-mtu
spec:
  edit:
    operatorConfig: {migration: null, defaultNetwork: {ovnKubernetesConfig: {mtu: 1354}}}
  schedule: {nodeTime: 20m}
  ticket: CHG1
`

func readChange(t *testing.T, text string) *configfile.File {
	t.Helper()
	file, err := configfile.Read(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestANetworkChangeReadsTheSameHoweverItWasSaved(t *testing.T) {
	want := readChange(t, savedChange)
	if got := string(want.Operator.Patch); got != `{"defaultNetwork":{"ovnKubernetesConfig":{"mtu":1354}},"migration":null}` {
		t.Errorf("its edit is %s", got)
	}
	dumped := strings.Replace(savedChange, "metadata:\n", "metadata:\n  uid: a\n  generation: 2\n", 1) + "status: {conditions: []}\n"
	got := readChange(t, "\ufeff"+strings.ReplaceAll("---\n# approved\n"+dumped, "\n", "\r\n"))
	if diff := cmp.Diff(want.Change, got.Change); diff != "" || got.Err() != nil {
		t.Error(diff, got.Err())
	}
}

func TestAFaultInANetworkChangeIsNamed(t *testing.T) {
	replaced := func(old, with string) string { return strings.Replace(savedChange, old, with, 1) }
	for want, text := range map[string]string{
		"spec.schedul":                replaced("schedule:", "schedul:"),
		"spec.schedule.nodeTime":      replaced("20m", "soon"),
		"ovnKubernetesConfig.mtu":     replaced("1354", "big"),
		"spec.ticket":                 replaced("CHG1", `"a\nb"`),
		"apiVersion":                  replaced("v1alpha1", "v2"),
		"spec.madeFor":                savedChange + "  madeFor:\n",
		"spec.hosts.interfaces":       savedChange + "  hosts: {interfaces: [auto]}\n",
		"line 1: it holds a no-break": replaced("apiVersion: ", "apiVersion:\u00a0"),
		"line 6: it holds a no-break": replaced("  edit:", "  edit:\u00a0"),
		`\u00a0\u00a0ticket`:          replaced("  ticket", "\u00a0\u00a0ticket"),
		"spec.edit":                   strings.Split(savedChange, "  edit")[0],
	} {
		if got := fmt.Sprint(readChange(t, text).Err()); !strings.Contains(got, want) {
			t.Errorf("got %s, want a fault with %q", got, want)
		}
	}
}
