package safety_test

import (
	"maps"
	"slices"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

func live(e control.Edit) command { return change(control.Change{Edit: e, Live: true}) }

// liveGoal is a live change, and the reboots that IPsec's host support costs it.
type liveGoal struct {
	goal
	before  gist
	kind    string
	reboots int
}

var (
	liveFall = liveGoal{goal: goal{name: "live fall", command: live(control.SetPodMTU(1300)), applied: plain(1300)}, before: plain(1400), kind: "MTUMigration"}
	liveRise = liveGoal{before: plain(1300), kind: "MTUMigration", goal: goal{
		name: "live rise", cluster: withOVN(1300, operv1.IPsecModeDisabled), command: live(control.SetPodMTU(1400)), applied: plain(1400),
	}}
	liveEncrypt = liveGoal{before: plain(1400), kind: "IPsecEnable", reboots: 1, goal: goal{
		name: "live ipsec enable", command: live(control.SetIPsec(operv1.IPsecModeFull, false)), applied: encrypted,
	}}
	liveDecrypt = liveGoal{before: encrypted, kind: "IPsecDisable", reboots: 1, goal: goal{
		name: "live ipsec disable", cluster: withOVN(1354, operv1.IPsecModeFull), command: live(control.SetIPsec(operv1.IPsecModeDisabled, true)), applied: plain(1400),
	}}
	liveGoals = []liveGoal{liveFall, liveRise, liveEncrypt, liveDecrypt}
)

// install returns the goal's cluster at rest, with the observer set for a live change.
func (g liveGoal) install(t failer, m mode) *world {
	w := installed(t, m, g.cluster)
	w.watchLive(g.reboots > 0)
	return w
}

func liveScenarios() (all []scenario) {
	for _, g := range liveGoals {
		all = append(all, scenario{name: g.name, cluster: g.cluster, ending: g.kind + " Succeeded", reboots: each(g.reboots), applied: g.applied,
			play: func(w *world) {
				w.watchLive(g.reboots > 0)
				w.cnoctl(g.command)
			}})
	}
	// Step 3 of a rise publishes the migration, and that of a fall drops it.
	for _, g := range []liveGoal{liveRise, liveFall} {
		all = append(all, scenario{name: "abort " + g.name, cluster: g.cluster, ending: g.kind + " Aborted", applied: g.before,
			play: func(w *world) {
				w.watchLive(false)
				w.cnoctl(change(control.Change{Edit: control.SetPodMTU(uint32(g.applied.PodMTU)), Live: true, PauseAfterStep: true}))
				w.cnoctl(resumeAt(2))
				w.cnoctl(resumeAt(3))
				w.cnoctl(abort)
			}})
	}
	return all
}

var migratingPlugin = sandbox.MTU{Accepts: 1400, Sends: 1300}

func steady(mtu int) sandbox.MTU { return sandbox.MTU{Accepts: mtu, Sends: mtu} }

// untilFirstPlugin runs until some node's ovnkube has started with this config.
func (w *world) untilFirstPlugin(config sandbox.MTU) {
	w.t.Helper()
	w.until(func() bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(w.Truths())), func(t sandbox.Truth) bool { return t.Plugin == config })
	})
}

// movesTheCluster reports whether a write is one that the machines or the MCO act on.
func movesTheCluster(r memory.Request) bool {
	ofSpec := r.Kind.Kind == "Network" && !r.Status
	return ofSpec || r.Kind.Kind == "MachineConfigPool" || r.Key.Name == "ovnkube-config" || r.Kind.Kind == "Pod" && r.Key.Namespace == ovnNamespace
}

// abortAt types an abort just before one of the runner's writes: the first of each step, and each that moves the cluster.
// With -exhaustive all count but those of sweeps' pods. It reports whether the change lasted until then.
func (w *world) abortAt(moment int, begin command) (aborted bool) {
	must(w.t, w.try(begin))
	step := -1
	w.fault = func(_ *process, r memory.Request, send func() error) error {
		at := w.observer.seen.current()
		if !r.Writes() || !at.running() {
			return send()
		}
		if at.Step != step || movesTheCluster(r) || *exhaustive && !makesProbes(r) {
			step, moment = at.Step, moment-1
		}
		if moment == 0 {
			w.tell("* abort at %s, before the runner's %s", at.place(), r)
			w.fault, aborted = nil, true
			err := w.try(abort)
			w.expect(err == nil, "the abort was refused: %v", err)
		}
		return send()
	}
	w.rest()
	return aborted
}

func TestALiveChangeCanBeAbortedFromEveryStage(t *testing.T) {
	goals := []liveGoal{liveFall, liveRise}
	if *exhaustive {
		goals = liveGoals
	}
	inBothModes(t, func(t *testing.T, m mode) {
		for _, g := range goals {
			t.Run(g.name, func(t *testing.T) {
				t.Parallel()
				moment := 1
				for w := g.install(t, m); w.abortAt(moment, g.command); w = g.install(t, m) {
					w.expectPhase("Aborted")
					applied := gistOf(w.observer.seen.applied)
					w.expect(applied == g.before && w.writtenOr(applied.PodMTU) == applied, "%+v is applied, and the spec says %+v", applied, w.writtenOr(0))
					for node, reboots := range w.observer.reboots() {
						w.expect(reboots <= 2*g.reboots, "reboots: %s has had %d", node, reboots)
					}
					moment++
				}
				t.Logf("aborted at %d moments", moment-1)
			})
		}
	})
}
