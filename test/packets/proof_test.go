//go:build packets && linux

package packets_test

import (
	"strings"
	"testing"

	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

func TestAJumboMigrationOverANarrowSwitchPortStopsWhileItCanBeAborted(t *testing.T) {
	l := newLab(t, h.Options{})
	l.setPortMTU("worker-1", 1500)
	carried := l.underTraffic("jumbo over a narrow port, aborted", func() {
		l.migrate("--to 8900 --machine-mtu 9000 --interface " + lab.Uplink + " --wait=false").Expect(0)
		l.Eventually("the hosts have their new files", func() bool { return l.Checkpoint().Step == 3 })
		l.Eventually("a proof has failed", func() bool { return l.Checkpoint().Blocked.Cause == "ProofFailed" })
		blocked := l.Checkpoint()
		t.Log(blocked.Blocked.Message)
		h.Equal(t, "the workflow's place", blocked.Place(), "3 Validating")
		blamed := func(node string) bool { return strings.Contains(blocked.Blocked.Message, "node "+node) }
		if !strings.Contains(blocked.Blocked.Message, "proof paths") || !blamed("worker-1") || blamed("master-0") {
			t.Errorf("want the proof of the paths to name worker-1 alone")
		}
		l.run("abort", "--yes").Expect(0, "Aborted")
	})
	carried.ExpectNoLoss(t, "pods", lab.Steady(1400), lab.Migrating(8900, 1400))
	carried.ExpectNoLoss(t, "hosts", lab.Steady(1500), lab.Migrating(9000, 1500))
	l.expectSizes(1400, 1500)
}
