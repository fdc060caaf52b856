package cli

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/checks/pluginprobe"
	"github.com/cnoctl/cnoctl/internal/cli/command"
)

func TestCheckPluginNeedsNoClusterForAFolder(t *testing.T) {
	const manifests = "-f ../../docs/example-plugin/manifests"
	escape := saved(t, `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "\u001b[2J"}, "spec": {"replicas": []}}`)
	for _, c := range []struct {
		args  string
		code  int
		words string
	}{
		{manifests, command.ExitDone, "3 passed, 0 failed, 20 not checkable."},
		{manifests + " -o json", command.ExitDone, `"result": "not-checkable"`},
		{manifests + " --fail-on not-checkable", command.ExitRefused, "0 failed"},
		{manifests + " --own-proxy", command.ExitRefused, "fix: leave deployKubeProxy unset"},
		{"-f " + t.TempDir(), command.ExitRefused, "no Deployment among the manifests"},
		{"-f " + escape, command.ExitRefused, escape + ":1: error: spec.replicas"},
		{"-f " + t.TempDir() + "/absent", command.ExitFailure, "no such file"},
		{"", command.ExitFailure, "no cluster"},
		{"--filename=", command.ExitUsage, "the name is empty"},
		{"manifests", command.ExitUsage, "with -f"},
		{"-n a/b", command.ExitUsage, "not the name of a namespace"},
		{"probes", command.ExitUsage, `"image" not set`},
		{"probes --image i --outside $(HOME):80", command.ExitUsage, "HOST:PORT"},
		{"probes --image i --outside example.com", command.ExitUsage, "HOST:PORT"},
		{"probes --image i --interfaces $(A)", command.ExitUsage, "--interfaces"},
	} {
		code, stdout, stderr := withoutCluster(t, "check plugin "+c.args)
		if output := stdout + stderr; code != c.code || !strings.Contains(output, c.words) || strings.Contains(output, "\x1b") {
			t.Errorf("%s: exit status %d, want %d and %q in %q", c.args, code, c.code, c.words, output)
		}
	}
}

func TestAProbeLeavesItsReportInAFile(t *testing.T) {
	server := httptest.NewServer(pluginprobe.Answer())
	defer server.Close()
	path := saved(t, "")
	code, _, stderr := withoutCluster(t, "check plugin probes try --address=127.0.0.1 --report="+path+" --target=a="+server.URL+" --target=b="+server.URL)
	text, _ := os.ReadFile(path)
	var report pluginprobe.Report
	if err := json.Unmarshal(text, &report); err != nil || code != command.ExitDone {
		t.Fatalf("exit status %d, %v: %s", code, err, stderr)
	}
	want := pluginprobe.Attempt{Progress: pluginprobe.Complete, Peer: report.Address}
	if report.MTU == 0 || report.Attempts["a"] != want || report.Attempts["b"] != want {
		t.Errorf("%s", text)
	}
}
