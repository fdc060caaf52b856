package daytwo_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestEveryWayOutOfAPauseReleasesThePools(t *testing.T) {
	inBothModes(t, h.Options{},
		scenario{"resume", pauseAndResume}, scenario{"force-reset", forceResetWhilePaused}, scenario{"deletion", deleteRecordWhilePaused})
}

// pauseHalfway returns once the node that was rebooting has finished, and the pools are paused.
func (w world) pauseHalfway(line string) (untouched string) {
	w.t.Helper()
	rebooting, untouched := w.Halfway(func() { w.run(exitDone, line+" --wait=false") })
	w.Cnoctl("pause").Expect(exitDone, "cnoctl resume")
	w.ReleaseNode(rebooting)
	w.Eventually(rebooting+" finishes", func() bool { return w.Pool("worker").Status.ReadyMachineCount == 1 })
	h.Equal(w.t, "paused pools", w.pausedPools(), []string{"master", "worker"})
	return untouched
}

func pauseAndResume(w world) {
	reboots, expectReboots := w.rebootsFromNow(), w.countReboots()
	untouched := w.pauseHalfway("migrate mtu --to 1380")
	// Only resume lifts a pause.
	w.Cnoctl("migrate", "mtu", "--to", "1380", "--yes", "--timeout", "500ms").Expect(exitUnderWay, "paused by")
	h.Equal(w.t, "reboots of "+untouched, reboots()[untouched], 0)
	h.Equal(w.t, "the stage of "+untouched, w.Stage(untouched), sandbox.Stage(""))

	w.Cnoctl("resume", "--wait=false").Expect(exitDone)
	h.Equal(w.t, "paused pools", w.pausedPools(), nil)
	w.Cnoctl("resume").Expect(exitDone, "Succeeded")

	expectReboots(2)
	w.ExpectPodMTU(1380)
}

// These two pause before any node has started, so that cutting the change short harms nothing.
func (w world) pauseBeforeAnyNode(line string) {
	w.t.Helper()
	w.Hold(sandbox.HopNodeController)
	w.run(exitDone, line+" --wait=false")
	w.Cnoctl("pause").Expect(exitDone)
	h.Equal(w.t, "paused pools", w.pausedPools(), []string{"master", "worker"})
	w.Release(sandbox.HopNodeController)
}

func forceResetWhilePaused(w world) {
	w.pauseBeforeAnyNode("ipsec enable --mode external")
	w.Cnoctl("force-reset", "--yes").Expect(exitRefused, "--even-if-migrating")
	w.Cnoctl("force-reset", "--yes", "--even-if-migrating").Expect(exitDone, "Succeeded")
	h.Equal(w.t, "the paused workflow", w.Journal()[1].Phase, "Superseded")
	w.Eventually("the hosts have IPsec", func() bool {
		machines := w.Machines()
		return machines["master-0"].IPsec && machines["worker-0"].IPsec && machines["worker-1"].IPsec
	})
	w.awaitRest()
}

func deleteRecordWhilePaused(w world) {
	w.pauseBeforeAnyNode("ipsec disable")
	id := w.Checkpoint().ID
	h.Must(w.t, w.Client.Delete(w.t.Context(), w.AppliedConfigMap()))
	if w.native {
		w.Eventually("another workflow takes over", func() bool {
			return !slices.Contains([]string{"", id}, w.Checkpoint().ID)
		})
	}
	w.Cnoctl("status").Expect(exitDone, "cnoctl resume")
	h.Equal(w.t, "paused pools", w.pausedPools(), []string{"master", "worker"})
	w.Cnoctl("resume", "--yes")
	w.Eventually("the workflow is closed and the pools are released", func() bool {
		for _, workflow := range w.Journal() {
			if workflow.ID == id {
				return workflow.Phase == "Superseded" && w.pausedPools() == nil
			}
		}
		return false
	})
}

func TestAnEditThatDidNotAskForRebootsWaitsForApprovalOfThatVeryPlan(t *testing.T) {
	chain(t, native(t, h.Options{}), scenario{"mtu", approveByAnnotation}, scenario{"ipsec", approveByCommand})
}

// awaitApproval waits for a plan with these words, and checks that nothing comes of it.
func (w world) awaitApproval(other string, words ...string) (pending h.Workflow) {
	w.t.Helper()
	applied, expectReboots := w.Applied(), w.countReboots()
	w.Eventually("a plan awaits approval", func() bool {
		pending = w.Checkpoint()
		return pending.ID != other && pending.Blocked.Cause == "AwaitingApproval"
	})
	h.Contains(w.t, pending.Blocked.Message, words...)
	w.Consistently("it is Pending", func() bool { return w.Checkpoint().Place() == "1 Pending" })
	h.Equal(w.t, "applied", w.Applied(), applied)
	expectReboots(0)
	return pending
}

func approveByAnnotation(w world) {
	const edit = `{"metadata":{"annotations":{"cnoctl.io/approve":%q}},"spec":{"defaultNetwork":{"ovnKubernetesConfig":{"mtu":%d}}}}`
	expectReboots := w.countReboots()
	w.PatchOVN(`{"mtu":1354}`)
	older := w.awaitApproval("", "1400", "1354")

	w.Patch(w.OperatorConfig(), fmt.Sprintf(edit, older.ID, 1380))
	newer := w.awaitApproval(older.ID, "1400", "1380")
	w.Cnoctl("approve", older.ID, "--yes").Expect(exitRefused, older.ID)

	w.Patch(w.OperatorConfig(), fmt.Sprintf(edit, newer.ID, 1380))
	w.AwaitWorkflow("MTUMigration", "Succeeded")
	expectReboots(2)
	w.ExpectPodMTU(1380)
}

func approveByCommand(w world) {
	w.PatchOVN(`{"ipsecConfig":{"mode":"Full"}}`)
	w.awaitApproval("", "1380", "1354", "3 times")
	w.Cnoctl("resume", "--yes").Expect(exitRefused, "approval")
	w.change("approve", "IPsecEnable", 3)
	w.expectEncryption(1354)
}
