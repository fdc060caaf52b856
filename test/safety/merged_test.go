package safety_test

import (
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

// Stock makes no IPsec MachineConfig while the MCO is degraded, and a paused master pool with work pending degrades it.
func TestAMergedRoundThatItsOwnPauseHoldsUpSaysSo(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{})
	w.observer.disturbed = true
	w.act(goalNamed("make room and enable IPsec in fewest reboots").command)
	for !w.pool("master").Spec.Paused {
		w.expect(w.tick(), "the pools are never paused")
	}
	w.HoldStock(sandbox.StockBeforePass)
	must(t, w.AddMachineConfig(w.ctx, "50-unrelated", "master"))
	w.rest()
	w.ReleaseStock()
	w.rest()
	shown := w.condition("WorkflowBlocked")
	w.expect(shown.Reason == "PoolPaused" && strings.Contains(shown.Message, "oc patch machineconfigpool master"), "WorkflowBlocked is %+v", shown)

	w.pausePool("master", false)
	w.rest()
	w.expect(gistOf(w.observer.seen.applied) == encrypted && w.observer.reboots()["worker-0"] == 2, "reboots: %v", w.observer.reboots())
}

func TestTheNextCommandReleasesThePoolsOfARunnerThatDiedAtTheEnd(t *testing.T) {
	t.Parallel()
	merged := goalNamed("remove host support and raise the MTU in fewest reboots")
	w := installed(t, besideStock, merged.cluster)
	died := false
	w.fault = func(p *process, _ memory.Request, send func() error) error {
		if !died && w.observer.lastEnding == "Rejected" {
			died = w.pool("master").Spec.Paused
			return killBefore(p, send)
		}
		return send()
	}
	w.act(merged.command)
	// Stock refuses this, and with it the step that has paused the pools.
	w.editOVN(`{"genevePort":6082}`)
	w.rest()
	w.expect(died && !w.pool("master").Spec.Paused, "the runner died with the pools paused: %t", died)
}

// A node that booted into the permanent host MTU alone would meet pods that already send the new, larger one.
const jumboMerged = "raise the hosts' MTU in fewest reboots"

func TestAMergedRoundKeepsItsPauseOnceStockHasThePatch(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{})
	w.act(goalNamed(jumboMerged).command)
	for !w.pool("master").Spec.Paused {
		w.expect(w.tick(), "the pools are never paused")
	}
	w.HoldStock(sandbox.StockBeforePass)
	must(t, w.SetNotReady(w.ctx, "worker-0"))
	w.rest()
	w.expect(w.pool("master").Spec.Paused, "the pools were let go")
	must(t, w.SetReady(w.ctx, "worker-0"))
	w.ReleaseStock()
	w.rest()
	w.expect(w.observer.seen.current().Phase == "Succeeded", "want it to have succeeded")
}

func TestASlowResumeLiftsNoLaterPause(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		must(t, w.try(goalNamed(jumboMerged).command))
		must(t, w.try(pause))
		w.fault = func(_ *process, r memory.Request, send func() error) error {
			if r.Writes() && r.Kind.Kind == "MachineConfigPool" {
				for w.fault = nil; w.observer.seen.current().place() != "2 RollingOut"; {
					w.expect(w.tick(), "the merged round never begins")
				}
			}
			return send()
		}
		must(t, w.try(resume))
		w.expect(w.pool("master").Spec.Paused && w.pool("worker").Spec.Paused, "the pools were let go")
	})
}
