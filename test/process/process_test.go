// Package process_test runs the built cnoctl, whose sandbox and demo start API servers of their own.
package process_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	h "github.com/cnoctl/cnoctl/test/harness"
)

var suite h.Suite

func TestMain(m *testing.M) { suite.Main(m) }

func expectEmpty(t *testing.T, dir string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	h.Must(t, err)
	if len(entries) > 0 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestTheSandboxServesOtherProcessesAndCleansUpOnSIGTERM(t *testing.T) {
	cnoctl, scratch, dir := suite.Program(t, "cnoctl"), t.TempDir(), t.TempDir()
	kubeconfig := filepath.Join(dir, "kubeconfig")
	sandbox := h.Launch(t, []string{"TMPDIR=" + scratch}, cnoctl, "sandbox", "--dir", dir, "--masters", "1", "--workers", "2", "--reboot-time", "100ms")
	sandbox.AwaitLine("ready")
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	h.Must(t, err)
	launch := func(line string) *h.Running {
		return h.Launch(t, []string{"KUBECONFIG=" + kubeconfig}, cnoctl, strings.Fields(line)...)
	}
	launch("status").Wait().Expect(0, "native", "Install", "Succeeded", "MTU 1400", "release 4.")
	launch("migrate mtu --to 1354").Wait().Expect(3, "no terminal")

	migration := launch("migrate mtu --to 1354 --yes")
	if !h.Poll(func() bool { return strings.Contains(migration.Stderr.String(), "waiting for the nodes") }) {
		t.Fatalf("the migration never got under way:\n%s", &migration.Stderr)
	}
	migration.Kill()
	launch("status --watch").Wait().Expect(0, "MTUMigration", "Succeeded", "MTU 1354")

	saved := filepath.Join(dir, "change.yaml")
	launch("migrate gateway --to local --out " + saved).Wait().Expect(0)
	for _, line := range []string{"apply -f ", "wait --for=condition=Ready --timeout=2m -f "} {
		args := append(strings.Fields(line+saved), "--kubeconfig", kubeconfig, "--cache-dir", t.TempDir())
		h.Launch(t, nil, "kubectl", args...).Wait().Expect(0)
	}

	sandbox.Interrupt()
	sandbox.Wait().Expect(0, "3 nodes")
	expectEmpty(t, scratch)
	if _, err := os.Stat(kubeconfig); err == nil {
		t.Error("the kubeconfig is still there")
	}
	if connection, err := net.Dial("tcp", strings.Trim(strings.TrimPrefix(config.Host, "https:"), "/")); err == nil {
		t.Error("the API server still listens")
		h.Must(t, connection.Close())
	}
}

func TestTheDemoPlaysThroughWithoutTheUsersKubeconfig(t *testing.T) {
	cnoctl, scratch := suite.Program(t, "cnoctl"), t.TempDir()
	broken := filepath.Join(t.TempDir(), "kubeconfig")
	h.Must(t, os.WriteFile(broken, []byte("not: [a kubeconfig"), 0o600))

	h.Launch(t, []string{"TMPDIR=" + scratch, "KUBECONFIG=" + broken}, cnoctl, "demo", "--reboot-time", "50ms").WaitUpTo(2*time.Minute).Expect(0,
		"Plan: MTUMigration", "Plan: IPsecEnable", "Plan: IPsecDisable", "Rejected", "Plan: ForceReset",
		"master-0 4, master-1 4, master-2 4, worker-0 4, worker-1 4, worker-2 4", "without host support: 0.")

	expectEmpty(t, scratch)
}
