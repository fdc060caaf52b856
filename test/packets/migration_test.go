//go:build packets && linux

package packets_test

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

func (l *cluster) migrate(flags string) h.Result {
	l.t.Helper()
	// The lab's hosts have no NetworkManager, which alone can say what they will boot with.
	const unprovable = " --skip-proof lasting-mtu"
	return l.run(strings.Fields("migrate mtu --yes " + flags + unprovable)...)
}

func TestAMigrationLosesNoPacket(t *testing.T) {
	l := newLab(t, h.Options{})
	l.underTraffic("down", func() { l.migrate("--to 1300").Expect(0) }).
		ExpectNoLoss(t, "pods", lab.Steady(1400), lab.Migrating(1400, 1300), lab.Steady(1300))
	l.expectSizes(1300, 1500)

	l.underTraffic("up", func() { l.migrate("--to 1400 --check").Expect(0, "1500 (from the probes on every node)") }).
		ExpectNoLoss(t, "pods", lab.Steady(1300), lab.Migrating(1400, 1300), lab.Steady(1400))
	l.expectSizes(1400, 1500)

	jumbo := l.underTraffic("hardware increase", func() { l.migrate("--to 8900 --machine-mtu 9000 --interface " + lab.Uplink).Expect(0) })
	jumbo.ExpectNoLoss(t, "pods", lab.Steady(1400), lab.Migrating(8900, 1400), lab.Steady(8900))
	jumbo.ExpectNoLoss(t, "hosts", lab.Steady(1500), lab.Migrating(9000, 1500), lab.Steady(9000))
	l.expectSizes(8900, 9000)
	l.check(0).expectEverywhere(t, 8900, 9000)
}

func TestAMigrationBesideStockLosesNoPacket(t *testing.T) {
	l := newLab(t, h.Options{Cluster: sandbox.Options{StockModel: true}})
	l.underTraffic("down, beside stock", func() { l.migrate("--to 1300 --check").Expect(0, "passed") }).
		ExpectNoLoss(t, "pods", lab.Steady(1400), lab.Migrating(1400, 1300), lab.Steady(1300))
	l.expectSizes(1300, 1500)
}

func TestAnAbortLosesNoPacket(t *testing.T) {
	l := newLab(t, h.Options{})
	const last = "worker-2"
	carried := l.underTraffic("abort", func() {
		// The round cannot end while this node waits, still on the old MTU.
		l.HoldNode(last, sandbox.StageDrained)
		l.migrate("--to 8900 --machine-mtu 9000 --interface " + lab.Uplink + " --wait=false").Expect(0)
		l.AwaitStage(last, sandbox.StageDrained)
		l.Eventually("the master is prepared", func() bool { return l.Machines()["master-0"].Migrating })
		abort := l.start("abort", "--yes")
		l.Eventually("the abort begins", func() bool { return abort.Ended() || l.Pool("worker").Spec.Paused || l.Checkpoint().Step == 2 })
		l.ReleaseNode(last)
		abort.Wait().Expect(0, "Aborted")
	})
	carried.ExpectNoLoss(t, "pods", lab.Steady(1400), lab.Migrating(8900, 1400))
	carried.ExpectNoLoss(t, "hosts", lab.Steady(1500), lab.Migrating(9000, 1500))
	l.expectSizes(1400, 1500)
}

// The control: if this loses nothing, the lab cannot see loss.
func TestRebootingStraightIntoANewMTULosesPackets(t *testing.T) {
	l := newLab(t, h.Options{ExpectViolation: true})
	l.StopOperator()
	carried := l.underTraffic("control, no migration", func() {
		cm := h.Get[corev1.ConfigMap](l.World, "openshift-ovn-kubernetes", "ovnkube-config")
		l.Edit(cm, func() {
			cm.Data["ovnkube.conf"] = strings.Replace(cm.Data["ovnkube.conf"], `mtu="1400"`, `mtu="1300"`, 1)
		})
		for _, name := range slices.Sorted(maps.Keys(l.nodes)) {
			l.Reboot(name)
			l.Eventually(name+" is back", func() bool { return l.Machines()[name].Pod.Accepts == 1300 })
		}
	})
	l.expectSizes(1300, 1500)
	oldToNew := carried[lab.Meeting{Between: "pods", From: lab.Steady(1400), To: lab.Steady(1300)}]
	if oldToNew.Sent == 0 || oldToNew.Lost != oldToNew.Sent || carried.Total().Lost != oldToNew.Lost {
		t.Errorf("old pods to new: %s; want all of these lost, and no others", oldToNew)
	}
}
