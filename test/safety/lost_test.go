package safety_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

var losses = map[string][]string{
	"applied-cluster": {appliedName}, "the journal": {journalName}, "both": {appliedName, journalName},
}

// lose deletes records. The observer's idea of order rests on them, so it stops; the simulator's own judge goes on.
func (w *world) lose(records ...string) {
	w.observer.watching = false
	for _, name := range records {
		applied, _ := w.recordMaps()
		gone := applied.DeepCopy()
		gone.ObjectMeta = metav1.ObjectMeta{Namespace: operatorNamespace, Name: name}
		must(w.t, w.Client.Delete(w.ctx, gone))
	}
	w.runner.dead = true
	w.rest()
}

func (w *world) notes() (notes string) {
	must(w.t, w.try(func(ctx context.Context, s *control.Session) error {
		st, err := s.Status(ctx)
		if err == nil {
			notes = strings.Join(st.Notes, "\n")
		}
		return err
	}))
	return notes
}

func releaseOrphans(ctx context.Context, s *control.Session) error {
	return s.ReleaseOrphanedPools(ctx)
}

func (w *world) expectPoolsPaused(paused bool) {
	w.t.Helper()
	for _, pool := range w.pools() {
		w.expect(pool.Spec.Paused == paused, "pool %s: paused is %t", pool.Name, pool.Spec.Paused)
	}
}

func (w *world) expectEveryPodMTU(mtu int) {
	w.t.Helper()
	for node, m := range w.Machines() {
		w.expect(m.Pod == sandbox.MTU{Accepts: mtu, Sends: mtu} && !m.Migrating, "%s runs %+v", node, m)
	}
	w.expect(len(w.Violations()) == 0, "violations: %q", w.Violations())
}

func TestAPauseOutlivesItsRecords(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		for name, lost := range losses {
			w := installed(t, m, sandbox.Options{})
			w.tell("losing %s", name)
			w.Hold(sandbox.HopNodeController)
			w.cnoctl(migrateMTU(1300))
			w.cnoctl(pause)
			w.Release(sandbox.HopNodeController)
			w.lose(lost...)
			w.expectPoolsPaused(true)
			w.expectNoReboots()
			if slices.Contains(lost, appliedName) {
				w.expect(strings.Contains(w.notes(), "cnoctl resume"), "notes: %q", w.notes())
				w.expect(slices.Contains(w.findings(), "blocker PoolPaused"), "findings: %q", w.findings())
			}

			w.cnoctl(releaseOrphans)
			w.cnoctl(resume)
			w.expectPoolsPaused(false)
			w.cnoctl(resumeAt(2))
			w.cnoctl(migrateMTU(1300))
			w.expectEveryPodMTU(1300)
		}
	})
}

func TestAFailedLastProofOutlivesTheCheckpoint(t *testing.T) {
	t.Parallel()
	w := installed(t, native, roomy)
	must(t, w.SetIPsecFault("worker-0", "blocked"))
	w.act(setIPsec(operv1.IPsecModeFull))
	failedOrEnded := func() bool {
		at := readRecords(w.store).current()
		return at.Blocked.Cause == "ProofFailed" || !at.running()
	}
	w.until(failedOrEnded)
	first := readRecords(w.store).current().ID

	w.observer.watching = false
	applied, _ := w.recordMaps()
	must(t, w.Client.Delete(w.ctx, applied.DeepCopy()))
	w.until(func() bool { return readRecords(w.store).current().ID != first && failedOrEnded() })
	w.expectBlockedBy("worker-0")

	w.act(skipping("ipsec"))
	w.until(func() bool { return !readRecords(w.store).current().running() })
	w.expectProofs("1 Succeeded: mtu=Passed ipsec=Skipped")
}

func TestAMergedRoundStaysPausedAfterItsRecordsAreLost(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		for _, name := range []string{"applied-cluster", "both"} {
			w := installed(t, m, sandbox.Options{})
			w.tell("losing %s", name)
			w.stopAt("1 Finalizing", goalNamed(jumboMerged).command)
			w.Hold(sandbox.HopOperator)
			w.rest()
			w.expect(w.observer.seen.current().place() == "2 RollingOut", "want the merged round under way")
			w.lose(losses[name]...)
			w.expectPoolsPaused(true)
			w.expectError(w.try(releaseOrphans), "half of a change")

			w.Release(sandbox.HopOperator)
			w.rest()
			w.expectPoolsPaused(true)
			w.cnoctl(releaseOrphans)
			w.expectEveryPodMTU(8900)
		}
	})
}

func TestTheHoldOfAHostChangeOutlivesItsRecords(t *testing.T) {
	t.Parallel()
	atHold := func(lost string) *world {
		w := installed(t, native, sandbox.Options{})
		w.cnoctl(change(jumboFrames("")))
		w.lose(losses[lost]...)
		at := readRecords(w.store).current()
		w.expect(at.place() == "2 Validating" && at.Blocked.Cause == "AwaitingConfirmation", "losing %s has lifted the hold", lost)
		w.expect(w.observer.reboots()["worker-0"] == 1, "reboots: %v", w.observer.reboots())
		return w
	}
	w := atHold("applied-cluster")
	w.SetDHCPMTU(9000)
	w.cnoctl(resumeAt(2))
	w.expectEveryPodMTU(8900)

	w = atHold("both")
	w.cnoctl(abort)
	w.expectEveryPodMTU(1400)
}

func TestAPauseBetweenStepsOutlivesTheCheckpoint(t *testing.T) {
	t.Parallel()
	w := installed(t, native, sandbox.Options{})
	w.cnoctl(change(control.Change{Edit: smallerMTU, PauseAfterStep: true}))
	w.lose(appliedName)
	w.expect(readRecords(w.store).current().Blocked.Cause == "PausedAfterStep", "the hold was lifted")
	w.cnoctl(resumeAt(2))
	w.expectEveryPodMTU(1300)
}

func (w *world) ourMachineConfigs() (ours []mcfgv1.MachineConfig) {
	var list mcfgv1.MachineConfigList
	must(w.t, w.Client.List(w.ctx, &list))
	return slices.DeleteFunc(list.Items, func(c mcfgv1.MachineConfig) bool { return c.Annotations["cnoctl.io/uplink"] == "" })
}

func TestARunnerThatWakesAfterAnAbortWritesNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		w.fault = func(sleeper *process, r memory.Request, send func() error) error {
			err := send()
			if r.Verb == "create" && r.Kind.Kind == "MachineConfig" {
				w.fault, w.runner = nil, nil
				w.cnoctl(abort)
				w.expectPhase("Aborted")
				w.runner = sleeper
			}
			return err
		}
		w.cnoctl(change(jumboFrames("eth0")))
		w.expectPhase("Aborted")
		w.expect(len(w.ourMachineConfigs()) == 0, "a MachineConfig of ours is left")
	})
}

func TestAnAbortUndoesAWriteThatArrivesLate(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		w.stopAt("2 RollingOut", change(jumboFrames("eth0")))
		late := w.ourMachineConfigs()[0]
		late.ResourceVersion, late.UID = "", ""
		w.stopAt("3 Validating", abort)
		must(t, w.Client.Create(w.ctx, &late))
		w.rest()
		w.expectPhase("Aborted")
		w.expect(len(w.ourMachineConfigs()) == 0, "a MachineConfig of ours is left")
	})
}
