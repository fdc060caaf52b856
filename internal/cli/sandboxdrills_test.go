package cli

import (
	"strings"
	"testing"
)

func TestADrillNeedsAFaultANodeAndASandbox(t *testing.T) {
	dir := " --dir " + t.TempDir()
	for line, want := range map[string]struct {
		code int
		text string
	}{
		"fault degrade worker-0":       {2, `"dir" not set`},
		"heal --dir=":                  {2, "must name a folder"},
		"fault degrade" + dir:          {2, "and then a node"},
		"fault explode worker-0" + dir: {2, "block-drain, not-ready, degrade"},
		"heal worker-0" + dir:          {2, "worker-0"},
		"hael" + dir:                   {2, "hael"},
		"fault degrade worker-0" + dir: {1, "no sandbox is ready"},
		"heal" + dir:                   {1, "no sandbox is ready"},
		"report" + dir:                 {1, "no sandbox is ready"},
	} {
		if code, stdout, stderr := withoutCluster(t, "sandbox "+line); code != want.code || stdout != "" || !strings.Contains(stderr, want.text) {
			t.Errorf("%s: exit %d, stdout %q, stderr %q", line, code, stdout, stderr)
		}
	}
}
