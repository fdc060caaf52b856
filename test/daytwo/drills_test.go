package daytwo_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// running is a sandbox in a process of its own.
type running struct {
	*h.Running
	t   *testing.T
	dir string
}

func startSandbox(t *testing.T, flags string) running {
	t.Helper()
	h.Must(t, suite.StopServer())
	dir := t.TempDir()
	args := append([]string{"sandbox", "--dir", dir, "--reboot-time", "50ms"}, strings.Fields(flags)...)
	s := running{h.Launch(t, nil, suite.Program(t, "cnoctl"), args...), t, dir}
	s.AwaitLine("ready")
	return s
}

func (s running) kubeconfig() string { return filepath.Join(s.dir, "kubeconfig") }

func (s running) cnoctl(line string) h.Result {
	s.t.Helper()
	return h.Start(s.t, strings.NewReader(""), append(strings.Fields(line), "--kubeconfig", s.kubeconfig())...).Wait()
}

func (s running) drill(line string) h.Result {
	s.t.Helper()
	return s.cnoctl("sandbox " + line + " --dir " + s.dir)
}

func (s running) client() client.Client {
	config, err := clientcmd.BuildConfigFromFlags("", s.kubeconfig())
	h.Must(s.t, err)
	scheme, err := sandbox.NewScheme()
	h.Must(s.t, err)
	c, err := client.New(config, client.Options{Scheme: scheme})
	h.Must(s.t, err)
	return c
}

// await repeats a command until it says all these words.
func (s running) await(line string, words ...string) {
	s.t.Helper()
	var said string
	h.Poll(func() bool {
		said = s.cnoctl(line).Stdout
		for _, word := range words {
			if !strings.Contains(said, word) {
				return false
			}
		}
		return true
	})
	h.Contains(s.t, said, words...)
}

func (s running) stop() h.Result {
	s.Interrupt()
	return s.Wait().Expect(0)
}

func TestDrillsHoldAMigrationUntilTheyAreHealedAndTheReportTellsTheTruth(t *testing.T) {
	s := startSandbox(t, "--masters 3 --workers 1 --operator stock-model")
	s.drill("heal").Expect(0, "No fault")
	s.drill("fault degrade worker-7").Expect(3, "worker-7", "master-0")

	s.drill("fault degrade worker-0").Expect(0)
	s.drill("fault not-ready master-1").Expect(0)
	s.await("check cluster", "a drill has made", "master-1")
	s.cnoctl("migrate mtu --to 1354 --yes").Expect(3, "worker-0", "master-1")
	s.drill("report").Expect(0, "0 reboots and 0 violations", "In force: degrade on worker-0", "In force: not-ready on master-1")
	s.drill("heal").Expect(0, "Ended degrade on worker-0", "Ended not-ready on master-1")
	h.Poll(func() bool { return s.cnoctl("check cluster").Code == 0 })

	s.drill("fault block-drain worker-0").Expect(0)
	s.drill("fault block-drain worker-0").Expect(0)
	migration := h.Start(t, strings.NewReader(""), "migrate", "mtu", "--to", "1354", "--yes", "--kubeconfig", s.kubeconfig())
	s.await("status", "failed to drain node: worker-0", "held by pod default/drill-", "allows no eviction")
	s.drill("report -o json").Expect(0, `"worker-0": 0`, `"kind": "block-drain"`)
	h.Equal(t, "healing", s.drill("heal").Expect(0).Stdout, "Ended block-drain on worker-0.\n")
	migration.Wait().Expect(0)
	s.drill("report").Expect(0, "worker-0  2", "8 reboots and 0 violations")

	// By hand, to an MTU that the hosts are never given for good.
	config := &operv1.Network{}
	config.Name = "cluster"
	patch := func(spec string) {
		h.Must(t, s.client().Patch(t.Context(), config, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))))
	}
	patch(`{"migration":{"mtu":{"network":{"from":1354,"to":8900},"machine":{"to":9000}}}}`)
	s.await("sandbox report --dir "+s.dir, "12 reboots and 0 violations")
	patch(`{"migration":null,"defaultNetwork":{"ovnKubernetesConfig":{"mtu":8900}}}`)
	h.Poll(func() bool { return strings.Contains(s.Stderr.String(), "violation: ") })
	h.Contains(t, s.Stderr.String(), "violation: ")
	s.drill("report").Expect(0, "Violation: ")

	s.stop()
	left, err := os.ReadDir(s.dir)
	h.Must(t, err)
	h.Equal(t, "the files left behind", len(left), 0)
	s.drill("report").Expect(1, "no sandbox is ready")
}
