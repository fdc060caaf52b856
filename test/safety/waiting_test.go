package safety_test

import (
	"strings"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// expectBlocked checks that the first round stands still, and that the record and the condition say why.
func (w *world) expectBlocked(cause string, words ...string) {
	w.t.Helper()
	at, shown := w.observer.seen.current(), w.condition("WorkflowBlocked")
	w.expect(at.place() == "1 WaitingForMachines" && at.Blocked.Cause == cause && shown.Reason == cause, "want it blocked by %s; the condition is %+v", cause, shown)
	for _, word := range words {
		w.expect(strings.Contains(shown.Message, word), "%q is missing from %q", word, shown.Message)
	}
}

func (w *world) expectMigrated() {
	w.t.Helper()
	w.expect(w.observer.seen.current().Phase == "Succeeded" && gistOf(w.observer.seen.applied) == plain(1300), "want it to have succeeded")
	for node, count := range w.observer.reboots() {
		w.expect(count == 2, "%s rebooted %d times", node, count)
	}
}

func TestAPausedPoolIsRefusedOrWaitedFor(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{Pools: map[string]int{"infra": 1}})
		w.pausePool("infra", true)
		before := w.store.Revision()
		err := w.try(migrateMTU(1300))
		w.expect(err != nil && strings.Contains(err.Error(), "pool infra is paused") && w.store.Revision() == before, "want a refusal and no write, not %v", err)

		w.pausePool("infra", false)
		w.Hold(sandbox.HopRender)
		w.cnoctl(migrateMTU(1300))
		w.pausePool("infra", true)
		w.Release(sandbox.HopRender)
		w.rest()
		w.expectBlocked("PoolPaused", "pool infra is paused")
		w.cnoctl(pause)
		w.cnoctl(resume)
		w.expectBlocked("PoolPaused")

		w.pausePool("infra", false)
		w.rest()
		w.expectMigrated()
	})
}

func TestAHeldDrainAndADegradedNodeAreNamedAndOutlasted(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		w.BlockDrain("worker-0")
		w.cnoctl(migrateMTU(1300))
		w.expectBlocked("NodeDegraded", "pool worker", "failed to drain node: worker-0")

		w.UnblockDrain("worker-0")
		w.DegradeNode("worker-1", "missing MachineConfig rendered-worker-1234")
		w.rest()
		w.expectBlocked("NodeDegraded", "pool worker", "worker-1", "missing MachineConfig rendered-worker-1234")

		w.Heal("worker-1")
		w.rest()
		w.expectMigrated()
	})
}

func TestARoundOfManyHoursIsNoFaultWhileNodesKeepFinishing(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{Workers: 12, Delays: sandbox.Delays{Reboot: 25 * time.Minute}})
		began := w.now()
		for w.act(migrateMTU(1300)); w.tick(); {
			w.expect(w.observer.seen.current().Blocked.Cause == "" && w.condition("Degraded").Status == operv1.ConditionFalse, "want no block, and not Degraded")
		}
		w.expectMigrated()
		w.expect(w.now().Sub(began) > 10*time.Hour, "two rounds took only %s", w.now().Sub(began))
	})
}
