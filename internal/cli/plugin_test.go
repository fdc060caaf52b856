package cli

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/checks/pluginprobe"
)

func TestCheckPluginNeedsNoClusterForAFolder(t *testing.T) {
	const manifests = "-f ../../docs/example-plugin/manifests"
	escape := saved(t, `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "\u001b[2J"}, "spec": {"replicas": []}}`)
	for _, c := range []struct {
		args  string
		code  int
		words string
	}{
		{manifests, exitDone, "3 passed, 0 failed, 20 not checkable."},
		{manifests + " -o json", exitDone, `"result": "not-checkable"`},
		{manifests + " --fail-on not-checkable", exitRefused, "0 failed"},
		{manifests + " --own-proxy", exitRefused, "fix: leave deployKubeProxy unset"},
		{"-f " + t.TempDir(), exitRefused, "no Deployment among the manifests"},
		{"-f " + escape, exitRefused, escape + ":1: error: spec.replicas"},
		{"-f " + t.TempDir() + "/absent", exitFailure, "no such file"},
		{"", exitFailure, "no cluster"},
		{"--filename=", exitUsage, "-f is empty"},
		{"manifests", exitUsage, "with -f"},
		{"-n a/b", exitUsage, "not the name of a namespace"},
		{"probes", exitUsage, `"image" not set`},
		{"probes --image i --outside $(HOME):80", exitUsage, "HOST:PORT"},
		{"probes --image i --outside example.com", exitUsage, "HOST:PORT"},
		{"probes --image i --interfaces $(A)", exitUsage, "--interfaces"},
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
	if err := json.Unmarshal(text, &report); err != nil || code != exitDone {
		t.Fatalf("exit status %d, %v: %s", code, err, stderr)
	}
	want := pluginprobe.Attempt{Progress: pluginprobe.Complete, Peer: report.Address}
	if report.MTU == 0 || report.Attempts["a"] != want || report.Attempts["b"] != want {
		t.Errorf("%s", text)
	}
}
