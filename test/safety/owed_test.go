package safety_test

import (
	"testing"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

func TestBesideStockARepeatedCommandMakesTheProofsOfALostRecord(t *testing.T) {
	for name, inTurn := range map[string][][]string{
		"applied-cluster": {{appliedName}}, "both": {{appliedName, journalName}}, "one, then the other": {{appliedName}, {journalName}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := installed(t, besideStock, roomy)
			must(t, w.SetIPsecFault("worker-0", "blocked"))
			w.act(setIPsec(operv1.IPsecModeFull))
			failed := func() bool { return readRecords(w.store).current().Blocked.Cause == "ProofFailed" }
			w.until(failed)

			for _, lost := range inTurn {
				w.lose(lost...)
			}
			w.editSpec(`{"observedConfig":{"stands for":"stock's timer"}}`)
			w.rest()

			w.act(setIPsec(operv1.IPsecModeFull))
			w.expect(readRecords(w.store).current().running(), "the command found nothing to do")
			w.until(failed)
			w.expectBlockedBy("worker-0")
		})
	}
}

func TestAnEditWaitsForASilentNodeAndIsNotRejected(t *testing.T) {
	t.Parallel()
	w := installed(t, native, roomy)
	w.StickPods("worker-0")
	w.patch(find[operv1.Network](w.store, "", "cluster"), `{"spec":{"defaultNetwork":{"ovnKubernetesConfig":{"ipsecConfig":{"mode":"Full"}}}}}`)
	w.until(func() bool {
		at := readRecords(w.store).current()
		return at.Kind == "IPsecEnable" && (at.Blocked.Cause == "ProofFailed" || !at.running())
	})
	w.expectBlockedBy("worker-0")

	w.UnstickPods("worker-0")
	w.until(func() bool { return !readRecords(w.store).current().running() })
	w.expect(readRecords(w.store).current().Phase == "Succeeded", "it ended as %s", readRecords(w.store).current().Phase)
}

func TestAnAbortPausesAPoolThatWasUnpausedByHand(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		w.Hold(sandbox.HopNodeController)
		w.cnoctl(migrateMTU(1300))
		w.cnoctl(pause)
		w.patch(find[mcfgv1.MachineConfigPool](w.store, "", "worker"), `{"spec":{"paused":false}}`)
		w.act(abort)
		w.expectPoolsPaused(true)
	})
}

func TestAnAbortAfterALostRecordTurnsBackTheHostsToo(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		stepwise := jumboFrames("eth0")
		stepwise.PauseAfterStep = true
		w.cnoctl(change(stepwise))
		w.cnoctl(resumeAt(2))
		w.lose(appliedName, journalName)
		w.cnoctl(abort)
		w.expectEveryPodMTU(1400)
		for name, machine := range w.Machines() {
			w.expect(machine.Host.Accepts == 1500, "%s has %+v", name, machine.Host)
		}
	})
}

func TestAnOperatorThatStallsBetweenItsReadsDoesNotRedoAnAbortedChange(t *testing.T) {
	t.Parallel()
	w := installed(t, native, roomy)
	w.Hold(sandbox.HopNodeController)
	w.cnoctl(setIPsec(operv1.IPsecModeFull))
	aborted := readRecords(w.store).current().ID
	w.fault = func(sleeper *process, r memory.Request, send func() error) error {
		// By now the pass has read the spec, which asks for IPsec.
		if r.Verb == "get" && r.Kind.Kind == "ConfigMap" {
			w.fault, w.runner = nil, nil
			w.Release(sandbox.HopNodeController)
			w.cnoctl(abort)
			w.expectPhase("Aborted")
			w.runner = sleeper
		}
		return send()
	}
	w.letPass(5 * time.Minute)
	w.rest()
	w.expect(readRecords(w.store).current().ID == aborted, "workflow %s has begun", readRecords(w.store).current().ID)
	w.expectPhase("Aborted")
}

func TestAnOperatorThatStallsBeforeItsRepairPutsNoOlderSpecBack(t *testing.T) {
	t.Parallel()
	w := installed(t, native, withOVN(1354, operv1.IPsecModeFull))
	hasRead, stalled := false, false
	w.runner = nil
	w.fault = func(sleeper *process, r memory.Request, send func() error) error {
		// The pass stalls once it has read the records, in which encryption is on.
		if hasRead = hasRead || r.Key.Name == appliedName; hasRead && r.Kind.Kind == "DaemonSet" {
			w.fault, w.runner, stalled = nil, nil, true
			w.cnoctl(setIPsec(operv1.IPsecModeDisabled))
			w.expectPhase("Succeeded")
			w.runner = sleeper
		}
		return send()
	}
	w.act(nil)
	w.expect(stalled, "the pass never stalled")
	w.expect(!encrypting(w.observer.ovnNode()), "encryption is back on")
	w.rest()
	w.expect(w.condition("Degraded").Status == operv1.ConditionFalse, "the operator is degraded")
}
