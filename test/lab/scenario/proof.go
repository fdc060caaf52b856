//go:build linux

package scenario

import (
	"strings"
	"testing"

	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

// JumboOverANarrowPort must stop at its proof, while it can be aborted without loss.
func (l Lab) JumboOverANarrowPort(t *testing.T) {
	c := l.newCluster(t, h.Options{})
	c.narrowPort("worker-1", 1500)
	carried := c.underTraffic("jumbo over a narrow port, aborted", func() {
		c.migrate("--to 8900 --machine-mtu 9000 --interface " + lab.Uplink + " --wait=false").Expect(0)
		c.Eventually("the hosts have their new files", func() bool { return c.Checkpoint().Step == 3 })
		c.Eventually("a proof has failed", func() bool { return c.Checkpoint().Blocked.Cause == "ProofFailed" })
		blocked := c.Checkpoint()
		t.Log(blocked.Blocked.Message)
		h.Equal(t, "the workflow's place", blocked.Place(), "3 Validating")
		blamed := func(node string) bool { return strings.Contains(blocked.Blocked.Message, "node "+node) }
		if !strings.Contains(blocked.Blocked.Message, "proof paths") || !blamed("worker-1") || blamed("master-0") {
			t.Errorf("want the proof of the paths to name worker-1 alone")
		}
		c.run("abort", "--yes").Expect(0, "Aborted")
	})
	carried.ExpectNoLoss(t, "pods", lab.Steady(1400), lab.Migrating(8900, 1400))
	carried.ExpectNoLoss(t, "hosts", lab.Steady(1500), lab.Migrating(9000, 1500))
	c.expectSizes(1400, 1500)
}
