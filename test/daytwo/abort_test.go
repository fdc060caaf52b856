package daytwo_test

import (
	"strings"
	"sync/atomic"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestAbortGoesBackUntilThePointOfNoReturn(t *testing.T) {
	inBothModes(t, h.Options{Operator: h.Process(suite.Program(t, "cluster-network-operator"))},
		scenario{"abort", abortFirstRound}, scenario{"another's pause", abortBesideAnothersPause},
		scenario{"killed", abortKilledMidway}, scenario{"hardware", abortPermanentHostMTU}, scenario{"too late", abortTooLate})
}

// awaitMessage waits until the workflow that a command follows says something.
func (w world) awaitMessage(cmd *h.Command, words string) {
	w.t.Helper()
	w.Eventually("the workflow says "+words, func() bool { return cmd.Ended() || strings.Contains(w.Checkpoint().Message, words) })
	if cmd.Ended() {
		w.t.Fatalf("the command ended before the workflow said %q:\n%s%s", words, &cmd.Stdout, &cmd.Stderr)
	}
}

// abortHalfway checks that abort, which must release the rebooting node, leaves the cluster as it was.
func (w world) abortHalfway(abort func(rebooting string)) {
	w.t.Helper()
	reboots := w.rebootsFromNow()
	rebooting, untouched := w.Halfway(func() { w.run(exitDone, "migrate mtu --to 1300 --wait=false") })
	abort(rebooting)
	w.awaitRest()
	w.expectMTUs(1400, 1500)
	h.Equal(w.t, "reboots", reboots(), map[string]int{"master-0": 2, rebooting: 2, untouched: 0})
	h.Equal(w.t, "the ending", w.Journal()[0].Phase, "Aborted")
	h.Equal(w.t, "Degraded", w.Condition("Degraded").Status, "False")
	w.Cnoctl("migrate", "mtu", "--to", "1400", "--yes").Expect(exitDone, "Nothing to do")
}

func abortFirstRound(w world) {
	w.abortHalfway(func(rebooting string) {
		w.CnoctlReadOnly("abort", "--dry-run").Expect(exitDone, "1400")
		cmd := w.StartCnoctl("abort", "--yes")
		w.Eventually("the workers' pool is paused, or the way back is open", func() bool {
			return cmd.Ended() || w.Pool("worker").Spec.Paused || w.Checkpoint().Step == 2
		})
		w.ReleaseNode(rebooting)
		cmd.Wait().Expect(exitDone, "Aborted")
	})
}

func abortBesideAnothersPause(w world) {
	w.abortHalfway(func(rebooting string) {
		w.PausePool("worker", true)
		w.ReleaseNode(rebooting)
		cmd := w.StartCnoctl("abort", "--yes")
		w.Eventually("the way back waits for the paused pool", func() bool {
			at := w.Checkpoint()
			return at.Place() == "2 WaitingForMachines" && strings.Contains(at.Blocked.Message, "worker") && !w.Machines()["master-0"].Migrating
		})
		h.Equal(w.t, "paused pools", w.pausedPools(), []string{"worker"})
		w.PausePool("worker", false)
		cmd.Wait().Expect(exitDone, "Aborted")
	})
}

// abortKilledMidway kills whichever program advances the workflow, between the two edits and with the pools paused.
func abortKilledMidway(w world) {
	w.abortHalfway(func(rebooting string) {
		var cnoctl atomic.Pointer[h.Running]
		var killed atomic.Bool
		w.AfterWrite(func(write h.Write) {
			if stored, ok := write.Stored(); !ok || stored.Place() != "2 Rendering" || killed.Load() {
				return
			}
			cnoctl.Load().Kill()
			w.KillOperator()
			killed.Store(true)
		})
		defer w.AfterWrite(nil)
		cnoctl.Store(h.Launch(w.t, nil, suite.Program(w.t, "cnoctl"), "abort", "--yes", "--kubeconfig", w.CLIProxy.Kubeconfig))
		w.Eventually("the runner is killed", killed.Load)
		h.Equal(w.t, "paused pools", w.pausedPools(), []string{"master", "worker"})
		w.ReleaseNode(rebooting)
		if w.native {
			w.StartOperator()
		}
		w.Cnoctl("resume", "--yes").Expect(exitDone)
	})
}

func abortPermanentHostMTU(w world) {
	expectReboots := w.countReboots()
	w.run(exitUnderWay, "migrate mtu --to 8900 --machine-mtu 9000 --interface eth0 --pause-after-step")
	w.run(exitUnderWay, "resume")
	expectReboots(2)

	h.Equal(w.t, "reboots promised", w.run(exitDone, "abort").RebootsPerNode, 2)

	expectReboots(4)
	w.expectMTUs(1400, 1500)
	h.Equal(w.t, "our MachineConfig", h.Find[mcfgv1.MachineConfig](w.World, "", names.HostMTUMachineConfig("worker")), nil)
}

func abortTooLate(w world) {
	expectReboots := w.countReboots()
	w.run(exitUnderWay, "migrate mtu --to 1300 --pause-after-step")
	expectReboots(1)
	w.HoldNode("master-0", sandbox.StageRebooting)
	cmd := w.StartCnoctl("resume", "--yes")
	w.AwaitStage("master-0", sandbox.StageRebooting)

	w.Cnoctl("abort", "--yes").Expect(exitRefused, "point of no return", "migrate back")

	w.ReleaseNode("master-0")
	cmd.Wait().Expect(exitDone, "Succeeded")
	expectReboots(2)
	w.ExpectPodMTU(1300)
}
