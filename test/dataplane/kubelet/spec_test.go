//go:build linux

package kubelet

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestReferencesExpandAsInKubernetes(t *testing.T) {
	values := map[string]string{"NODE": "worker-0", "NESTED": "$(NODE)"}
	for text, want := range map[string]string{
		"--node=$(NODE)": "--node=worker-0",
		"$(NESTED)":      "$(NODE)",
		"$(date +%s)":    "$(date +%s)",
		"$$(NODE)":       "$(NODE)",
		"$$$(NODE)":      "$worker-0",
		"kill $$$$":      "kill $$",
		"$NODE $(NODE":   "$NODE $(NODE",
	} {
		if got := expand(text, values); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestAContainerKeepsOnlyTheCapabilitiesThatItAsksFor(t *testing.T) {
	only := capabilities(&corev1.Capabilities{Drop: []corev1.Capability{"ALL"}, Add: []corev1.Capability{"NET_RAW"}})
	if !slices.Equal(only, []string{"NET_RAW"}) {
		t.Errorf("all but NET_RAW dropped leaves %v", only)
	}
	fewer := capabilities(&corev1.Capabilities{Drop: []corev1.Capability{"KILL"}})
	if slices.Contains(fewer, "KILL") || len(fewer) != len(capabilities(nil))-1 {
		t.Errorf("KILL dropped leaves %v", fewer)
	}
}
