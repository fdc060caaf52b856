package cli

import (
	"os"
	"strings"
	"testing"
)

func TestFilesThatPeopleKeepInGit(t *testing.T) {
	const dir = "../../../shared/samples/ordinary"
	if _, err := os.Stat(dir); err != nil {
		t.Skipf("the samples are not there: %v", err)
	}
	t.Chdir(dir)
	const applied = " --applied applied.json"
	for _, c := range []struct {
		line string
		code int
		says string
	}{
		{"validate two-files-first.yaml two-files-second.yaml" + applied, refused, "(line 9 of two-files-first.yaml)"},
		{"validate install-config-mtu-only.yaml -o json", done, "8901"},
		{"validate install-config-hosts-inside-pod-range.yaml", refused, `"10.130.4.0/23" overlaps`},
		{"validate json-patch-dual-stack.yaml --platform None -o json" + applied, done, "fd20::/112"},
		{"validate acm-policy.yaml -o json" + applied, done, `"disableNetworkDiagnostics": true`},
		{"validate dual-stack-with-ipv4-hybrid.yaml", refused, "needs a single-stack cluster"},
		{"validate masquerade-over-metadata.yaml --platform AWS" + applied, done, "the metadata service of AWS"},
		{"validate hybrid-default-port.yaml --platform VSphere" + applied, done, "is the default, 4789"},
		{"validate v6-service-64.yaml --platform None" + applied, done, "is larger than /108"},
		{"validate install-config-service-on-join.yaml", refused, "networking.ovnKubernetesConfig.ipv4.internalJoinSubnet (line 12)"},
		{"validate live-migration-patch.json" + applied, refused, "live migration between plugins"},
		{"validate no-break-space.yaml" + applied, refused, "no-break space (U+00A0)"},
		{"validate comment.json", refused, "line 1: neither JSON nor YAML has comments"},
	} {
		expectOffline(t, c.line, c.code, c.says)
	}
	code, stdout, _ := withoutCluster(t, "render -f diagnostics-off.yaml"+applied)
	if code != done || strings.Contains(stdout, "network-check-target") {
		t.Errorf("exit status %d, or diagnostics are rendered", code)
	}
}
