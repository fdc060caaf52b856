//go:build linux

package scenario

import (
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

func (c *cluster) migrate(flags string) h.Result {
	c.t.Helper()
	// The lab's hosts have no NetworkManager, which alone can say what they will boot with.
	const unprovable = " --skip-proof lasting-mtu"
	return c.run(strings.Fields("migrate mtu --yes " + flags + unprovable)...)
}

// Migrations takes the pods' MTU down and up, and then pods and hosts to jumbo frames, without loss.
func (l Lab) Migrations(t *testing.T) {
	c := l.newCluster(t, h.Options{})
	c.underTraffic("down", func() { c.migrate("--to 1300").Expect(0) }).
		ExpectNoLoss(t, "pods", lab.Steady(1400), lab.Migrating(1400, 1300), lab.Steady(1300))
	c.expectSizes(1300, 1500)

	c.underTraffic("up", func() { c.migrate("--to 1400 --check").Expect(0, "1500 (from the probes on every node)") }).
		ExpectNoLoss(t, "pods", lab.Steady(1300), lab.Migrating(1400, 1300), lab.Steady(1400))
	c.expectSizes(1400, 1500)

	jumbo := c.underTraffic("hardware increase", func() { c.migrate("--to 8900 --machine-mtu 9000 --interface " + lab.Uplink).Expect(0) })
	jumbo.ExpectNoLoss(t, "pods", lab.Steady(1400), lab.Migrating(8900, 1400), lab.Steady(8900))
	jumbo.ExpectNoLoss(t, "hosts", lab.Steady(1500), lab.Migrating(9000, 1500), lab.Steady(9000))
	c.expectSizes(8900, 9000)
	c.expectMeasured(8900, 9000)
}

// BesideStock migrates beside the model of the stock operator, without loss.
func (l Lab) BesideStock(t *testing.T) {
	c := l.newCluster(t, h.Options{Cluster: sandbox.Options{StockModel: true}})
	c.underTraffic("down, beside stock", func() { c.migrate("--to 1300 --check").Expect(0, "passed") }).
		ExpectNoLoss(t, "pods", lab.Steady(1400), lab.Migrating(1400, 1300), lab.Steady(1300))
	c.expectSizes(1300, 1500)
}

// Abort turns back in the first round of a migration to jumbo frames, without loss.
func (l Lab) Abort(t *testing.T) {
	c := l.newCluster(t, h.Options{})
	last := c.rack.Nodes[l.Workers].Name
	carried := c.underTraffic("abort", func() {
		// The round cannot end while this node waits, still on the old MTU.
		c.HoldNode(last, sandbox.StageDrained)
		c.migrate("--to 8900 --machine-mtu 9000 --interface " + lab.Uplink + " --wait=false").Expect(0)
		c.AwaitStage(last, sandbox.StageDrained)
		c.Eventually("the master is prepared", func() bool { return c.Machines()["master-0"].Migrating })
		abort := c.start("abort", "--yes")
		c.Eventually("the abort begins", func() bool { return abort.Ended() || c.Pool("worker").Spec.Paused || c.Checkpoint().Step == 2 })
		c.ReleaseNode(last)
		abort.Wait().Expect(0, "Aborted")
	})
	carried.ExpectNoLoss(t, "pods", lab.Steady(1400), lab.Migrating(8900, 1400))
	carried.ExpectNoLoss(t, "hosts", lab.Steady(1500), lab.Migrating(9000, 1500))
	c.expectSizes(1400, 1500)
}

// StraightIntoANewMTU is a control: if reboots with no migration lose nothing, the lab cannot see loss.
func (l Lab) StraightIntoANewMTU(t *testing.T) {
	c := l.newCluster(t, h.Options{ExpectViolation: true})
	c.StopOperator()
	carried := c.underTraffic("control, no migration", func() {
		cm := h.Get[corev1.ConfigMap](c.World, "openshift-ovn-kubernetes", "ovnkube-config")
		c.Edit(cm, func() {
			cm.Data["ovnkube.conf"] = strings.Replace(cm.Data["ovnkube.conf"], `mtu="1400"`, `mtu="1300"`, 1)
		})
		for _, name := range slices.Sorted(maps.Keys(c.nodes)) {
			c.Reboot(name)
			c.Eventually(name+" is back", func() bool { return c.Machines()[name].Pod.Accepts == 1300 })
		}
	})
	c.expectSizes(1300, 1500)
	oldToNew := carried[lab.Meeting{Between: "pods", From: lab.Steady(1400), To: lab.Steady(1300)}]
	if l.DropsInBatches {
		delete(carried, lab.Meeting{Between: "pods", From: lab.Steady(1300), To: lab.Steady(1300)})
	}
	if oldToNew.Sent == 0 || oldToNew.Lost != oldToNew.Sent || carried.Total().Lost != oldToNew.Lost {
		t.Errorf("old pods to new: %s; want all of these lost, and no others", oldToNew)
	}
}
