package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/offline"
	"github.com/cnoctl/cnoctl/internal/config"
)

const sample = "../../sample-config.yaml"

func saved(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestValidateGivesEachVerdictWithItsExitStatus(t *testing.T) {
	port := saved(t, "spec:\n  defaultNetwork:\n    ovnKubernetesConfig: {genevePort: 6082}\n")
	for _, c := range []struct {
		args    string
		verdict config.Verdict
		field   string
	}{
		{"-f " + sample, config.OK, ""},
		{"-f " + port, config.Incomplete, "spec.clusterNetwork"},
		{"-f " + port + " --applied " + sample, config.Unsafe, "spec.defaultNetwork.ovnKubernetesConfig.genevePort"},
		{"-f " + saved(t, "spec:\n  defaultNetwrok: {}\n"), config.Invalid, "spec.defaultNetwrok"},
	} {
		code, stdout, _ := withoutCluster(t, "validate -o json "+c.args)
		var result config.Result
		if err := json.Unmarshal([]byte(stdout), &result); err != nil {
			t.Fatalf("%s: %v in %s", c.args, err, stdout)
		}
		if result.Verdict != c.verdict || (code == command.ExitDone) != (c.verdict == config.OK) || code != command.ExitDone && code != command.ExitRefused {
			t.Errorf("%s: %s with exit status %d, want %s", c.args, result.Verdict, code, c.verdict)
		}
		if c.field != "" && result.Errors[0].Field != c.field {
			t.Errorf("%s: errors %v, want one at %s", c.args, result.Errors, c.field)
		}
	}
}

func TestValidateDerivesTheMTUFromTheHosts(t *testing.T) {
	file := saved(t, "networking: {networkType: OVNKubernetes, serviceNetwork: [172.30.0.0/16], clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]}")
	if _, stdout, _ := withoutCluster(t, "validate -o json --platform aws --host-mtu 9001 -f "+file); !strings.Contains(stdout, `"mtu": 8901`) {
		t.Errorf("no MTU of 8901 in %s", stdout)
	}
	if code, stdout, stderr := withoutCluster(t, "render -f "+file); code != command.ExitDone || !strings.Contains(stdout, `mtu="1400"`) || !strings.Contains(stderr, "1500 are assumed") {
		t.Errorf("render did not say what it assumed: %d, %s", code, stderr)
	}
}

func TestAFilesEscapeSequencesNeverReachTheTerminal(t *testing.T) {
	file := saved(t, `{"spec": {"serviceNetwork": ["\u001b[2J$(id)\n{{.}}"], "\u001b]0;x": 1}}`)
	for _, name := range []string{"validate", "render", "plan", "apply"} {
		code, stdout, stderr := withoutCluster(t, name+" -f "+file)
		if output := stdout + stderr; code != command.ExitRefused || strings.Contains(output, "\x1b") || !strings.Contains(output, "$(id)") {
			t.Errorf("%s: exit status %d, output %q", name, code, output)
		}
	}
}

func renderer(t *testing.T, args ...string) (code int, stderr string) {
	t.Helper()
	var errOut strings.Builder
	code = offline.ExecuteRenderer(t.Context(), command.Env{In: strings.NewReader(""), Out: &errOut, Err: &errOut, Getenv: func(string) string { return "" }}, args)
	return code, errOut.String()
}

func TestTheRendererWritesWhatRenderPrints(t *testing.T) {
	out := filepath.Join(t.TempDir(), "out.yaml")
	if code, stderr := renderer(t, "--config", sample, "--out", out); code != command.ExitDone {
		t.Fatal(stderr)
	}
	written, err := os.ReadFile(out)
	if _, printed, _ := withoutCluster(t, "render -f "+sample); err != nil || printed != string(written) || !strings.Contains(printed, "name: ovnkube-node") {
		t.Errorf("the two differ, or lack ovnkube-node: %v", err)
	}
}

func TestTheRendererLeavesFilesAloneOnBadInput(t *testing.T) {
	const text = "spec: {nonsense: 1}"
	bad, out := saved(t, text), saved(t, text)
	for path, want := range map[string]int{out: command.ExitRefused, bad: command.ExitUsage} {
		code, stderr := renderer(t, "--config", bad, "--out", path)
		if kept, err := os.ReadFile(path); code != want || err != nil || string(kept) != text {
			t.Errorf("exit status %d, want %d; the file holds %q; %s", code, want, kept, stderr)
		}
	}
}

func TestANearMissOfANetworkTypeIsPointedOut(t *testing.T) {
	for name, warned := range map[string]bool{"OVNKubernets": true, "OVN-Kubernetes": true, "Calico": false} {
		file := saved(t, "spec: {serviceNetwork: [172.30.0.0/16], clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}], defaultNetwork: {type: "+name+"}}")
		if code, stdout, _ := withoutCluster(t, "validate -f "+file); code != command.ExitDone || strings.Contains(stdout, "did you mean OVNKubernetes") != warned {
			t.Errorf("%s: exit status %d, %s", name, code, stdout)
		}
	}
}

func TestFilesThatAreCostlyToParseAreRefusedByALimit(t *testing.T) {
	for _, text := range []string{"{} " + strings.Repeat("{} ", 5000), strings.Repeat("%TAG !a! b\n", 101) + "---\nspec: {}"} {
		if code, stdout, _ := withoutCluster(t, "validate -f "+saved(t, text)); code != command.ExitRefused || !strings.Contains(stdout, "limit") {
			t.Errorf("exit status %d: %.200s", code, stdout)
		}
	}
}

func TestJSONEscapesWhatCouldSteerATerminal(t *testing.T) {
	file := saved(t, `{"spec": {"serviceNetwork": ["172.30.0.0/16"], "clusterNetwork": [{"cidr": "10.128.0.0/14"}], "defaultNetwork": {"type": "é\u009b\u202e"}}}`)
	if _, stdout, _ := withoutCluster(t, "validate -o json -f "+file); !strings.Contains(stdout, `"é\u009b\u202e"`) {
		t.Errorf("got %q", stdout)
	}
}
