package stock_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"

	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestAWatcherIsCalledToABlockAndSupportGetsTheCluster(t *testing.T) {
	const exitNeedsPerson = 5
	w, runner := halfMigrated(t)
	dir := t.TempDir()
	read := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(dir, name)) // an absent file reads as empty
		return string(content)
	}
	w.Cnoctl("status", "--exit-code").Expect(exitDone, "holds back minor upgrades")
	watcher := w.StartCnoctl("status", "--watch", "--on-event", "cat >> '"+dir+"/events'; exit 1")

	w.PausePool("worker", true)
	w.Eventually("the command is told of the block", func() bool { return strings.Contains(read("events"), "PoolPaused") })
	w.Cnoctl("status", "--exit-code").Expect(exitNeedsPerson, "Blocked:", "pool worker is paused")
	w.Cnoctl("status", "--watch", "--exit-on-blocked").Expect(exitNeedsPerson, "pool worker is paused")
	w.Cnoctl("gather", "--dir", dir+"/case").Expect(exitDone, "Saved")
	hold := read("case/cluster-scoped-resources/config.openshift.io/clusteroperators/cnoctl.yaml")
	h.Equal(t, "the hold is gathered", strings.Contains(hold, "MigrationInProgress"), true)
	h.Equal(t, "the status is gathered", strings.Contains(read("case/cnoctl/status.json"), "PoolPaused"), true)
	h.Equal(t, "all was read", strings.Contains(read("case/cnoctl/gather.json"), `"unread": []`), true)

	w.PausePool("worker", false)
	w.ReleaseNode("worker-1")
	runner.Wait().Expect(exitDone)
	watcher.Wait().Expect(exitDone, "the --on-event command failed")
	var told []string
	for line := range strings.Lines(read("events")) {
		event := h.Decode[struct{ Type, Reason string }](t, line)
		told = append(told, event.Type+" "+event.Reason)
	}
	h.Equal(t, "events", told, []string{"Warning PoolPaused", "Normal Succeeded"})
	h.Equal(t, "the hold is gone", h.Find[configv1.ClusterOperator](w.World, "", "cnoctl") == nil, true)

	for mtu, want := range map[int]int{roomyMTU: exitDone, 1300: exitNeedsPerson} {
		file := strings.NewReader(fmt.Sprintf("spec: {defaultNetwork: {ovnKubernetesConfig: {mtu: %d}}}", mtu))
		w.StartCnoctlWith(file, "plan", "-f", "-", "--exit-code").Wait().Expect(want)
	}
}
