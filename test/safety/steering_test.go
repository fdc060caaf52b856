package safety_test

import (
	"slices"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

func TestAnAbortIsAnnounced(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		w.stopAt("1 WaitingForMachines", migrateMTU(1300))
		must(t, w.try(abort))
		var events corev1.EventList
		must(t, w.Client.List(w.ctx, &events))
		w.expect(slices.ContainsFunc(events.Items, func(e corev1.Event) bool {
			return e.Reason == "Validating" && strings.Contains(e.Message, "is being aborted")
		}), "no event tells of the abort")
	})
}

func TestASlowPauseOrAbortLeavesNoPoolPausedAfterTheEnd(t *testing.T) {
	t.Parallel()
	for name, slow := range map[string]command{"pause": pause, "abort": abort} {
		w := installed(t, besideStock, sandbox.Options{})
		w.stopAt("1 WaitingForMachines", migrateMTU(1300))
		w.fault = func(_ *process, r memory.Request, send func() error) error {
			if r.Writes() && r.Kind.Kind == "MachineConfigPool" {
				w.fault = nil
				w.cnoctl(resume)
			}
			return send()
		}
		must(t, w.try(slow))
		w.expect(!w.observer.seen.current().running(), "%s: the workflow did not end meanwhile", name)
		w.expect(!w.pool("master").Spec.Paused && !w.pool("worker").Spec.Paused, "%s: a pool is left paused", name)
	}
}

func TestACommandThatAsksForMoreDoesNotJoinTheRunningWorkflow(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, withOVN(1354, operv1.IPsecModeFull))
	must(t, w.try(setIPsec(operv1.IPsecModeDisabled)))
	w.expectError(w.try(edit(control.SetIPsec(operv1.IPsecModeDisabled, true))), "one runs at a time")
	must(t, w.try(setIPsec(operv1.IPsecModeDisabled)))
}

func TestAnAppliedSpecThatTheMachinesLackIsWaitedFor(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{})
	w.pausePool("worker", true)
	w.editOVN(`{"ipsecConfig":{"mode":"External"}}`)
	w.rest()
	w.cnoctl(setIPsec(operv1.IPsecModeExternal))
	w.expectBlocked("PoolPaused")
	w.expect(!w.proposesNothing(control.SetIPsec(operv1.IPsecModeExternal, false)), "run again, the command has nothing to do")
	w.pausePool("worker", false)
	w.rest()
	w.expectPhase("Succeeded")

	must(t, w.SetNotReady(w.ctx, "worker-0"))
	w.expect(w.proposesNothing(control.SetIPsec(operv1.IPsecModeExternal, false)), "a node that is merely down counts as behind")
}

func TestTheLastRoundIsWaitedForAfterTheRecordsAreLost(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{})
	w.stopAt("2 WaitingForMachines", migrateMTU(1300))
	w.observer.watching = false
	applied, journal := w.recordMaps()
	w.patch(applied, `{"data":{"workflow":null}}`)
	must(t, w.Client.Delete(w.ctx, journal))
	w.observer.begin()
	w.cnoctl(migrateMTU(1300))
	w.expectPhase("Succeeded")
}
