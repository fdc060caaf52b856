//go:build promtool

// conda-forge has no promtool, so make test leaves this file to .ci/run.

package status

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"

	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

func TestPromtoolSeesEachAlertFireWhenItShouldAndNoSooner(t *testing.T) {
	manifest, err := os.ReadFile("../manifests/monitoring/base/alerts.yaml")
	rt.Must(t, err)
	var rule struct{ Spec any }
	rt.Must(t, yaml.Unmarshal(manifest, &rule))
	groups, err := yaml.Marshal(rule.Spec)
	rt.Must(t, err)

	dir := t.TempDir()
	rt.Must(t, os.CopyFS(dir, os.DirFS("testdata")))
	rt.Must(t, os.WriteFile(filepath.Join(dir, "rules.yaml"), groups, 0o600))
	if out, err := exec.CommandContext(t.Context(), "promtool", "test", "rules", filepath.Join(dir, "alert-cases.yaml")).CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, out)
	}
}
