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
