//go:build promtool

// conda-forge has no promtool, so make test leaves this file to .ci/run.

package render_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestPromtoolAcceptsEveryRule(t *testing.T) {
	for _, network := range []string{ovn("ipsecConfig: {mode: Full}"), sdn(""), calico} {
		rules := renderWith(t, nil, network).ofKind("PrometheusRule")
		if len(rules) == 0 {
			t.Errorf("%s has no rules", network)
		}
		for _, o := range rules {
			text, err := yaml.Marshal(o.Object["spec"])
			must(t, err)
			path := filepath.Join(t.TempDir(), o.GetName()+".yaml")
			must(t, os.WriteFile(path, text, 0o600))
			if out, err := exec.CommandContext(t.Context(), "promtool", "check", "rules", path).CombinedOutput(); err != nil {
				t.Errorf("promtool: %v\n%s", err, out)
			}
		}
	}
}
