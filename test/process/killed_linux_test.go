package process_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	h "github.com/cnoctl/cnoctl/test/harness"
)

// programsNaming returns the name of each running program that has a text in its arguments.
func programsNaming(t *testing.T, text string) (names []string) {
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	h.Must(t, err)
	for _, file := range files {
		line, _ := os.ReadFile(file) // a process may have ended since
		if program, args, _ := strings.Cut(string(line), "\x00"); strings.Contains(args, text) {
			names = append(names, filepath.Base(program))
		}
	}
	return names
}

func TestAKilledSandboxLeavesNoProcessAndNoData(t *testing.T) {
	scratch := t.TempDir()
	sandbox := h.Launch(t, []string{"TMPDIR=" + scratch}, suite.Program(t, "cnoctl"), "sandbox", "--dir", t.TempDir(), "--masters", "1", "--workers", "0")
	sandbox.AwaitLine("ready")
	h.Contains(t, strings.Join(programsNaming(t, scratch), " "), "kube-apiserver", "etcd")

	sandbox.Kill()
	if !h.Poll(func() bool { return len(programsNaming(t, scratch)) == 0 }) {
		t.Errorf("still running: %v", programsNaming(t, scratch))
	}
	expectEmpty(t, scratch)
}
