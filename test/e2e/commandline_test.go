package e2e_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	h "github.com/cnoctl/cnoctl/test/harness"
)

// askOnTerminal runs a command up to its question, and returns a way to type the answer.
func askOnTerminal(t *testing.T, w *h.World, args ...string) (*h.Command, func(string)) {
	keyboard, terminal, err := pty.Open()
	h.Must(t, err)
	t.Cleanup(func() {
		h.Must(t, keyboard.Close())
		h.Must(t, terminal.Close())
	})
	cmd := w.StartCnoctlWith(terminal, args...)
	w.Eventually("cnoctl asks", func() bool { return strings.Contains(cmd.Stderr.String(), "[y/N]") })
	return cmd, func(answer string) {
		_, err := io.WriteString(keyboard, answer)
		h.Must(t, err)
	}
}

func TestBadInputAndDryRunsWriteNothing(t *testing.T) {
	w := suite.New(t, h.Options{})
	for _, c := range []struct {
		line  string
		code  int
		words []string
	}{
		{"migrate mtu --to abc --yes", exitUsage, []string{"abc", "number"}},
		{"migrate mtu --to -5 --yes", exitUsage, []string{"-5"}},
		{"migrate mtu --yes", exitUsage, []string{`"to"`}},
		{"ipsec enable --mode half --yes", exitUsage, []string{"full", "external"}},
		{"status -o xml", exitUsage, []string{"json"}},
		{"migrate mtu --to 99999 --yes", exitRefused, []string{"99999", "out of range"}},
		{"migrate mtu --to 1450 --yes", exitRefused, []string{"1450 + 100", "1550", "1500"}},
		{"migrate mtu --to 1354", exitRefused, []string{"no terminal", "--yes"}},
		{"ipsec enable", exitRefused, []string{"3 reboots per node", "no terminal"}},
		{"history 99", exitFailure, []string{"not on record"}},
		{"migrate mtu --to 1400 --yes", exitDone, []string{"Nothing to do"}},
		{"ipsec disable --yes", exitDone, []string{"Nothing to do"}},
		{"force-reset --yes", exitDone, []string{"Nothing to do"}},
		{"resume", exitDone, []string{"Nothing to do"}},
		{"migrate mtu --to 1354 --dry-run --yes", exitDone, []string{"2 reboots per node", "1400 -> 1354"}},
		{"ipsec enable --dry-run", exitDone, []string{"3 reboots per node"}},
	} {
		result := w.CnoctlReadOnly(strings.Fields(c.line)...).Expect(c.code, c.words...)
		h.Equal(t, c.line+" complains on stderr", result.Stderr != "", c.code != exitDone)
	}
	for _, no := range []string{"n\n", "\n", "\x04"} {
		cmd, answer := askOnTerminal(t, w, migrate(1354)...)
		answer(no)
		cmd.Wait().Expect(exitRefused, "not confirmed")
	}
	h.Equal(t, "cnoctl's writes", len(w.CLIWrites()), 0)

	w.CLIProxy.BeginOutage()
	w.Cnoctl(migrate(1354, "--yes")...).Expect(exitFailure, w.CLIProxy.Config.Host)
	w.CLIProxy.Close()
	w.Cnoctl(migrate(1354, "--yes")...).Expect(exitFailure, "cannot reach the cluster", w.CLIProxy.Config.Host)
}

func TestWithNoClusterCnoctlSaysSo(t *testing.T) {
	empty := filepath.Join(t.TempDir(), "kubeconfig")
	h.Must(t, os.WriteFile(empty, nil, 0o600))
	h.Start(t, strings.NewReader(""), migrate(1354, "--yes", "--kubeconfig", empty)...).Wait().Expect(exitFailure, "no cluster")
	h.Start(t, strings.NewReader(""), "status", "--kubeconfig", empty+"-absent").Wait().Expect(exitFailure, "kubeconfig-absent")
}

func TestTheMTUMustFitTheSmallestHostKnown(t *testing.T) {
	w := suite.New(t, h.Options{})
	w.CnoctlReadOnly(migrate(1390, "--yes", "--host-mtu", "1480")...).Expect(exitRefused, "1390 + 100", "1480")

	h.Must(t, w.Client.Delete(t.Context(), h.Get[corev1.ConfigMap](w, h.Namespace, "mtu")))
	w.CnoctlReadOnly(migrate(1450, "--yes")...).Expect(exitRefused, "host MTU is unknown")
	w.CnoctlReadOnly("ipsec", "enable", "--yes").Expect(exitRefused, "host MTU is unknown")
	w.CnoctlReadOnly(migrate(1354, "--dry-run")...).Expect(exitDone, "host MTU is unknown")

	reportLinks(t, w, map[string]int{"master-0": 9000, "worker-0": 1520, "worker-1": 9000})
	w.CnoctlReadOnly(migrate(1450, "--yes")...).Expect(exitRefused, "1450 + 100", "1520", "worker-0")
	w.CnoctlReadOnly(migrate(1420, "--dry-run")...).Expect(exitDone)
}

// reportLinks publishes each node's MTU as NMState does.
func reportLinks(t *testing.T, w *h.World, mtus map[string]int) {
	h.Must(t, w.Client.Create(t.Context(), &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "nodenetworkstates.nmstate.io"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "nmstate.io", Scope: apiextensionsv1.ClusterScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "NodeNetworkState", Plural: "nodenetworkstates"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1beta1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}},
			}},
		},
	}))
	for node, mtu := range mtus {
		state := h.Decode[*unstructured.Unstructured](t, fmt.Sprintf(`{"apiVersion":"nmstate.io/v1beta1","kind":"NodeNetworkState",
			"metadata":{"name":%q},"status":{"currentState":{"interfaces":[{"name":"br-ex","mtu":%d}]}}}`, node, mtu))
		w.Eventually("the new kind is served", func() bool { return w.Client.Create(t.Context(), state) == nil })
	}
}

func TestJSONResultsHaveThePromisedShape(t *testing.T) {
	w := suite.New(t, h.Options{})
	// Maps, because a struct would also accept keys in another case.
	type object = map[string]any
	plan := h.Decode[object](t, w.CnoctlReadOnly("ipsec", "enable", "--dry-run", "-o", "json").Expect(exitDone).Stdout)
	h.Equal(t, "the plan", []any{plan["kind"], len(plan["steps"].([]any)), plan["rebootsPerNode"]}, []any{"IPsecEnable", 4, 3.0})

	idle := h.Decode[object](t, w.CnoctlReadOnly(migrate(1400, "-o", "json")...).Expect(exitDone).Stdout)
	h.Equal(t, "an empty plan", []any{idle["steps"], idle["rebootsPerNode"]}, []any{[]any{}, 0.0})

	refusal := h.Decode[object](t, w.CnoctlReadOnly(migrate(1450, "--yes", "-o", "json")...).Expect(exitRefused).Stdout)
	h.Equal(t, "a refusal", []any{refusal["verdict"], refusal["errors"].([]any)[0].(object)["field"]},
		[]any{"unsafe", "spec.defaultNetwork.ovnKubernetesConfig.mtu"})

	result := w.Cnoctl(migrate(1354, "--yes", "-o", "json")...).Expect(exitDone)
	done := h.Decode[object](t, result.Stdout)
	h.Equal(t, "a finished change", []any{done["kind"], done["rebootsPerNode"], done["workflow"].(object)["phase"]}, []any{"MTUMigration", 2.0, "Succeeded"})
	h.Contains(t, result.Stderr, "Plan: MTUMigration")

	status := h.Decode[object](t, w.CnoctlReadOnly("status", "-o", "json").Expect(exitDone).Stdout)
	workflow := status["workflow"].(object)
	h.Equal(t, "status", []any{status["operator"], workflow["kind"], workflow["phase"], workflow["message"]},
		[]any{"native", "MTUMigration", "Succeeded", w.Condition("WorkflowComplete").Message})

	var listed [][]any
	for _, entry := range h.Decode[[]object](t, w.CnoctlReadOnly("history", "-o", "json").Expect(exitDone).Stdout) {
		listed = append(listed, []any{entry["id"], entry["kind"], entry["phase"]})
	}
	journal := w.Journal()
	h.Equal(t, "history", listed, [][]any{{journal[0].ID, "MTUMigration", "Succeeded"}, {journal[1].ID, "Install", "Succeeded"}})
}
