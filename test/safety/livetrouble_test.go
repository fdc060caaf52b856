package safety_test

import (
	"strings"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

// untilBlocked runs until the workflow names this cause and these words.
func (w *world) untilBlocked(cause, words string) {
	w.t.Helper()
	deadline := w.clock.Now().Add(3 * time.Hour)
	w.until(func() bool {
		w.expect(w.clock.Now().Before(deadline), "nothing says %s: %s", cause, words)
		blocked := w.observer.seen.current().Blocked
		return blocked.Cause == cause && strings.Contains(blocked.Message, words)
	})
}

func (w *world) expectLiveSuccess() {
	w.t.Helper()
	w.rest()
	w.expectPhase("Succeeded")
	w.expectNoReboots()
}

func TestAnUnreachableNodeHoldsTheBarrierAndIsNamed(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := liveFall.install(t, m)
		w.act(liveFall.command)
		w.untilFirstPlugin(migratingPlugin)
		must(t, w.SetNotReady(w.ctx, "worker-1"))
		w.untilBlocked("NoAnswer", "worker-1")
		w.expect(gistOf(w.observer.seen.applied).Migration != "", "the change has gone on without worker-1")
		w.observer.checkLiveAtRest(w.observer.seen.current())
		must(t, w.SetReady(w.ctx, "worker-1"))
		w.expectLiveSuccess()
	})
}

func TestAPluginThatCrashesHoldsTheChangeAndIsNamed(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := liveFall.install(t, m)
		w.act(liveFall.command)
		w.untilFirstPlugin(migratingPlugin)
		must(t, w.CrashLoop(w.ctx, ovnNamespace, "ovnkube-node", "master-0"))
		w.untilBlocked("PluginNotReady", "master-0")
		w.observer.disturbed = true
		must(t, w.EndCrashLoop(w.ctx, ovnNamespace, "ovnkube-node", "master-0"))
		w.expectLiveSuccess()
	})
}

func TestAnUnrelatedMachineConfigIsNamedBeforeThePoolsAreReleased(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := liveFall.install(t, m)
		w.act(liveFall.command)
		w.untilFirstPlugin(migratingPlugin)
		must(t, w.AddMachineConfig(w.ctx, "50-unrelated", "worker"))
		w.untilBlocked("AwaitingConfirmation", "worker")
		w.rest()
		w.expectPoolsPaused(true)
		w.observer.checkNoPodIsLeft()

		w.observer.live.mayPick, w.observer.disturbed = true, true
		w.cnoctl(resumeAt(w.observer.seen.current().Step))
		w.expectPhase("Succeeded")
		reboots := w.observer.reboots()
		w.expect(reboots["master-0"] == 0 && reboots["worker-0"] == 1 && reboots["worker-1"] == 1, "reboots: %v", reboots)
	})
}

func TestALiveChangeOutlastsEachHopOfTheMCOStandingStill(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		for _, hop := range []sandbox.Hop{sandbox.HopOperator, sandbox.HopTemplate, sandbox.HopRender, sandbox.HopNodeController} {
			w := liveFall.install(t, m)
			w.tell("holding %s", hop)
			w.act(liveFall.command)
			w.until(func() bool { return w.pool("worker").Spec.Paused })
			w.Hold(hop)
			for deadline := w.clock.Now().Add(time.Hour); w.clock.Now().Before(deadline) && w.tick(); {
				continue
			}
			w.Release(hop)
			w.expectLiveSuccess()
		}
	})
}

func TestANodeThatRebootsOrJoinsIsCappedBeforeItsPluginRestarts(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		for _, g := range []liveGoal{liveFall, liveRise} {
			w := g.install(t, m)
			w.observer.disturbed = true
			w.act(g.command)
			w.untilFirstPlugin(migratingPlugin)
			w.Reboot("worker-1")
			must(t, w.AddNode(w.ctx, "late", sandbox.NodeOptions{}))
			w.rest()
			w.expectPhase("Succeeded")
			w.expect(len(w.Boots()) == 1 && len(w.Machines()) == 4, "the boots are %+v", w.Boots())
		}
	})
}

// The one loss that a live change allows: the watcher is dead while the node's ovnkube restarts with the smaller MTU.
func TestAPodThatNoWatcherReachesIsPutRightByTheNextSweep(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := liveFall.install(t, m)
		w.observer.disturbed = true
		w.fault = func(_ *process, r memory.Request, send func() error) error {
			if r.Verb == "delete" && r.Key.Name == "ovnkube-node-worker-0" && w.Truths()["worker-0"].Plugin == migratingPlugin {
				w.Hold(sandbox.HopPods)
				_, err := w.StartPod("worker-0")
				must(t, err)
			}
			return send()
		}
		w.act(liveFall.command)
		w.until(func() bool { return w.Truths()["worker-0"].Plugin == steady(1300) })
		w.Release(sandbox.HopPods)
		w.expectLiveSuccess()
		exposed := w.Exposures()
		w.expect(len(exposed) == 1 && exposed[0].Node == "worker-0", "exposed: %v", exposed)
	})
}

func TestALiveChangeOutlivesItsRecords(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		for name, lost := range losses {
			for _, plugin := range []sandbox.MTU{migratingPlugin, steady(1300)} {
				w := liveFall.install(t, m)
				w.tell("losing %s once an ovnkube runs %+v", name, plugin)
				w.act(liveFall.command)
				w.untilFirstPlugin(plugin)
				w.lose(lost...)
				w.cnoctl(live(control.SetPodMTU(1300)))
				w.expectEveryPodMTU(1300)
				w.expect(len(w.LeftBehind(1300))+w.watchers() == 0, "%d watchers and these are left: %q", w.watchers(), w.LeftBehind(1300))
				w.expectPoolsPaused(false)
				w.expectNoReboots()
			}
		}
	})
}
