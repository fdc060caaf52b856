package safety_test

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	"pgregory.net/rapid"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	engine "github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/gate"
	"github.com/cnoctl/cnoctl/machine"
)

var (
	// The world's clock starts at 01:46, when nights is shut. It has room for three nodes, one after the other.
	nights  = shift{every: 2 * time.Hour, opens: 30 * time.Minute, lasts: 25 * time.Minute}
	weekend = shift{every: 4 * time.Hour, opens: 75 * time.Minute, lasts: 20 * time.Minute}

	lowerMTU    = control.Change{Edit: control.SetPodMTU(1300)}
	enableIPsec = control.Change{Edit: control.SetIPsec(operv1.IPsecModeFull, false)}
	withCanary  = sandbox.Options{Pools: map[string]int{"canary": 1}}
)

// begin makes a change under a rota, as far as it goes by itself.
func (w *world) begin(r rota, c control.Change) *timekeeper {
	k := keepTime(w, r, readRecords(w.store).current().Sequence+1)
	w.cnoctl(r.on(c))
	return k
}

func (k *timekeeper) expectStarts(pools string) {
	k.t.Helper()
	k.expect(strings.Join(k.starts, " ") == pools, "starts: got %v, want %s", k.starts, pools)
}

func (w *world) status() (st *control.Status) {
	must(w.t, w.try(func(ctx context.Context, s *control.Session) (err error) {
		st, err = s.Status(ctx)
		return err
	}))
	return st
}

func canaryFirst(w *world) {
	k := w.begin(rota{order: []string{"canary", "master"}, holdAfter: []string{"canary"}, shifts: map[string]shift{"": nights}}, lowerMTU)
	w.expectCause("PausedAfterPool")
	k.expectStarts("canary")
	w.cnoctl(resumeAt(1))
	w.expectCause("PausedAfterPool")
	k.expectStarts("canary master worker worker canary")
	w.cnoctl(resumeAt(2))
}

func mastersLast(w *world) {
	k := w.begin(rota{order: []string{"worker", "master"}, shifts: map[string]shift{"": nights, "master": weekend}}, enableIPsec)
	k.expectStarts("worker worker master")
}

func abortAtTheHold(w *world) {
	k := w.begin(rota{order: []string{"worker"}, holdAfter: []string{"worker"}, shifts: map[string]shift{"": nights}}, lowerMTU)
	w.cnoctl(abort)
	k.expectStarts("worker worker worker worker")
}

func TestACrashAtAnyWriteKeepsTheSchedule(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		for _, s := range []scenario{
			{name: "canary first", cluster: withCanary, play: canaryFirst, ending: "MTUMigration Succeeded", reboots: each(2), applied: plain(1300)},
			{name: "masters last", cluster: roomy, play: mastersLast, ending: "IPsecEnable Succeeded", reboots: each(1), applied: encrypted},
			{name: "abort", play: abortAtTheHold, ending: "MTUMigration Aborted", reboots: [3]int{0, 2, 2}, applied: plain(1400)},
		} {
			t.Run(s.name, func(t *testing.T) {
				t.Parallel()
				crashEverywhere(t, m, s)
			})
		}
	})
}

func drawRota(t *rapid.T, custom map[string]int) rota {
	pools := []string{"master", "worker"}
	if custom["infra"] > 0 {
		pools = append(pools, "infra")
	}
	r := rota{order: rapid.Permutation(pools).Draw(t, "order")[:below(t, len(pools)+1)], shifts: map[string]shift{}}
	if len(r.order) > 0 && below(t, 2) == 1 {
		r.holdAfter = r.order[:1]
	}
	for _, pool := range []string{"", oneOf(t, pools...)} {
		if below(t, 3) > 0 {
			r.shifts[pool] = shift{
				every: oneOf(t, 2*time.Hour, 3*time.Hour), opens: time.Duration(below(t, 120)) * time.Minute,
				lasts: oneOf(t, 12*time.Minute, 25*time.Minute, time.Hour),
			}
		}
	}
	return r
}

func TestNoNodeStartsOutsideItsWindowOrTurn(t *testing.T) {
	// After one of these, a pool that has had its turn can have work again.
	setBacks := []string{"an unrelated MachineConfig", "a node reboots", "a node joins", "a sync from Git"}
	changes := map[string]control.Change{
		"lower the MTU": lowerMTU, "enable IPsec": enableIPsec, "make room and enable IPsec": enableIPsec,
		"make room and enable IPsec in fewest reboots": fewestReboots(enableIPsec),
		"disable IPsec and raise the MTU":              {Edit: control.SetIPsec(operv1.IPsecModeDisabled, true)},
		"raise the hosts' MTU":                         jumboFrames("eth0"),
		"add an address family": {
			Edit: control.AddFamily(netip.MustParsePrefix("fd01::/48"), 0, netip.MustParsePrefix("fd02::/112")),
		},
	}
	inBothModes(t, func(t *testing.T, m mode) {
		endings, starts, inWindow, inTurn := map[string]int{}, 0, 0, 0
		rapid.Check(t, func(t *rapid.T) {
			plan := drawSchedule(t)
			plan.goal = goalNamed(oneOf(t, slices.Sorted(maps.Keys(changes))...))
			r := drawRota(t, plan.custom)
			plan.goal.command = r.on(changes[plan.goal.name])
			// Half of the runs have none, so that their turns are judged.
			setsBack := func(e event) bool { return slices.Contains(setBacks, e.name) }
			if below(t, 2) == 0 {
				plan.events = slices.DeleteFunc(plan.events, setsBack)
			}
			t.Logf("%#v\n\t%+v", plan, r)
			s := newStorm(t, m, plan)
			k := keepTime(s.world, r, s.first)
			k.setBack, s.holds = slices.ContainsFunc(plan.events, setsBack), 6*len(r.holdAfter)
			s.rage()
			endings[s.passOver().Phase]++
			starts, inWindow, inTurn = starts+len(k.starts), inWindow+k.inWindow, inTurn+k.inTurn
		})
		t.Logf("endings: %v; of %d starts, %d were judged by their window and %d by their turn", endings, starts, inWindow, inTurn)
		if !t.Failed() && min(inWindow, inTurn) == 0 {
			t.Error("no start was judged")
		}
	})
}

func TestWaitingForAWindowIsNoBlock(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		r := rota{shifts: map[string]shift{"worker": {every: 24 * time.Hour, opens: 22 * time.Hour, lasts: 4 * time.Hour}}}
		opening := w.clock.Now().UTC().Truncate(24 * time.Hour).Add(22 * time.Hour)
		// It is 01:46, so last night's window is still open, with no room for another node after 01:50.
		w.letPass(5 * time.Minute)
		k := keepTime(w, r, readRecords(w.store).current().Sequence+1)
		w.act(r.on(lowerMTU))
		for w.clock.Now().Before(opening.Add(-time.Hour)) {
			w.tick()
		}
		k.expectStarts("master")
		wf := w.status().Workflow
		w.expect(strings.Contains(wf.Message, "the window of pool worker, which opens Sun 9 Sep 22:00 UTC"), "the message is %q", wf.Message)
		w.expect(wf.Schedule.NextOpening.Equal(opening), "the next opening is %s", wf.Schedule.NextOpening)
		w.expect(wf.Estimate.FinishesAt.Equal(opening.Add(4*nodeTime)), "the estimate is %+v", wf.Estimate)
		w.rest()
		w.expect(w.lastEnding() == "Succeeded" && k.inWindow == 4, "%d starts were inside the window", k.inWindow)
		w.expect(!strings.Contains(strings.Join(w.story, "\n"), "Stalled"), "it was called stalled")
	})
}

func (w *world) lastEnding() string { return w.observer.seen.current().Phase }

func TestARunnerThatStopsClosesTheWindows(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		w.HoldNode("worker-0", sandbox.StageRebooting)
		w.cnoctl(change(control.Change{Edit: lowerMTU.Edit, Schedule: machine.Schedule{Windows: []string{"worker=Mon-Sun 00:00-24:00"}}}))
		w.expect(!w.pool("worker").Spec.Paused, "the window is shut")
		must(t, engine.CloseWindows(w.ctx, w.runner.cluster))
		w.expect(w.pool("worker").Spec.Paused && !w.pool("master").Spec.Paused, "not just the pool with a window is paused")
		must(t, w.try(steerPool("worker", (*control.Session).ResumePool)))
		w.expect(w.pool("worker").Spec.Paused, "a command has opened a window, which nobody would close")
		w.ReleaseNode("worker-0")
		w.rest()
		w.expect(w.lastEnding() == "Succeeded", "the next runner has not finished it")
	})
}

func steerPool(pool string, steer func(*control.Session, context.Context, string, string) error) command {
	return onRunning(func(ctx context.Context, s *control.Session, w *control.Workflow) error {
		s.Reason = "training run"
		return steer(s, ctx, w.ID, pool)
	})
}

func TestOnePoolCanBePausedAlone(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		k := keepTime(w, rota{}, 0)
		must(t, w.try(change(lowerMTU)))
		w.cnoctl(steerPool("worker", (*control.Session).PausePool))
		w.cnoctl(resume)
		k.expectStarts("master")
		mark := w.observer.seen.current().Blocked
		w.expect(mark.Cause == "Paused" && mark.Message == "pool worker was paused by admin with cnoctl: training run", "the mark is %+v", mark)
		w.cnoctl(steerPool("worker", (*control.Session).ResumePool))
		w.expect(w.lastEnding() == "Succeeded", "it has not ended")
	})
}

func TestAPoolThatSomeoneElsePausedIsLeftToThem(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, withCanary)
		w.pausePool("worker", true)
		must(t, w.AddMachineConfig(w.ctx, "50-unrelated", "worker"))
		w.rest()
		w.expect(w.try(change(lowerMTU)) != nil, "without a schedule it is not refused")
		k := w.begin(rota{order: []string{"canary", "master"}}, lowerMTU)
		k.expectStarts("canary master")
		w.expectCause("PoolPaused")
		w.pausePool("worker", false)
		w.rest()
		w.expect(w.lastEnding() == "Succeeded", "it has not ended")
	})
}

func TestTheScheduleCanBeChangedOrDropped(t *testing.T) {
	held := rota{order: []string{"canary"}, holdAfter: []string{"canary"}}
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, withCanary)
		k := w.begin(held, lowerMTU)
		k.order = []string{"canary", "worker"}
		w.cnoctl(onRunning(func(ctx context.Context, s *control.Session, running *control.Workflow) error {
			return s.Reschedule(ctx, running.ID, machine.Schedule{Order: k.order, HoldAfter: []string{}})
		}))
		k.expectStarts("canary worker worker master canary worker worker master")

		w = installed(t, m, withCanary)
		k = w.begin(held, lowerMTU)
		w.cnoctl(onRunning(func(ctx context.Context, s *control.Session, running *control.Workflow) error {
			return s.Reschedule(ctx, running.ID, machine.Schedule{Windows: []string{"Fri 12:00-13:00"}})
		}))
		w.cnoctl(abortNow(t))
		k.expectStarts("canary canary")
		w.expect(w.lastEnding() == "Aborted", "abort --now waits for Friday")
	})
}

func (w *world) expectCause(cause string) {
	w.t.Helper()
	w.expect(w.observer.seen.current().Blocked.Cause == cause, "the workflow is not blocked as %q", cause)
}

// Stock makes no IPsec MachineConfig while the master pool is paused with work pending.
func TestHostSupportComesBackPastPausedMasters(t *testing.T) {
	t.Parallel()
	disable := control.Change{Edit: control.SetIPsec(operv1.IPsecModeDisabled, false)}
	abortBeforeTheMasters := func(w *world) {
		k := w.begin(rota{order: []string{"worker"}, holdAfter: []string{"worker"}}, disable)
		w.cnoctl(abort)
		k.expectStarts("worker worker worker worker")
	}
	external := plain(1354)
	external.IPsec = operv1.IPsecModeExternal
	crashEverywhere(t, besideStock, scenario{
		name: "abort", cluster: withOVN(1354, operv1.IPsecModeExternal), play: abortBeforeTheMasters,
		ending: "IPsecDisable Aborted", reboots: [3]int{0, 2, 2}, applied: external,
	})

	// Stock deletes only what it has applied itself.
	w := installed(t, besideStock, withOVN(1354, operv1.IPsecModeExternal))
	abortBeforeTheMasters(w)
	w.cnoctl(change(disable))
	w.expect(w.lastEnding() == "Succeeded", "stock has not taken its MachineConfigs over again")
}

func TestAnAbortGivesNoHeldPoolTheChangeThatItUndoes(t *testing.T) {
	disable := control.Change{Edit: control.SetIPsec(operv1.IPsecModeDisabled, false)}
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, withOVN(1354, operv1.IPsecModeExternal))
		k := w.begin(rota{order: []string{"worker"}, holdAfter: []string{"worker"}}, disable)
		w.cnoctl(abortNow(t))
		k.expectStarts("worker worker worker worker")
		w.expect(w.lastEnding() == "Aborted", "abort --now has not ended")

		w = installed(t, m, withOVN(1354, operv1.IPsecModeExternal))
		w.HoldNode("worker-0", sandbox.StageRebooting)
		k = w.begin(rota{}, disable)
		w.cnoctl(pause)
		w.ReleaseNode("worker-0")
		w.rest()
		w.cnoctl(abort)
		w.expect(w.lastEnding() == "Aborted", "the abort of a paused workflow has not ended")
		w.expect(strings.Count(strings.Join(k.starts, " "), "worker") == 2, "not just worker-0 went there and back: %v", k.starts)
	})
}

func TestAnUnmanagedOperatorClosesTheWindows(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		w := installed(t, m, sandbox.Options{})
		w.HoldNode("worker-0", sandbox.StageRebooting)
		w.cnoctl(change(control.Change{Edit: lowerMTU.Edit, Schedule: machine.Schedule{Windows: []string{"worker=Mon-Sun 01:00-05:00"}}}))
		w.expect(!w.pool("worker").Spec.Paused, "the window is shut")
		w.letPass(4 * time.Hour)
		w.editSpec(`{"managementState":"Unmanaged"}`)
		w.rest()
		w.expect(w.pool("worker").Spec.Paused, "the pool runs on after its window")
	})
}

func TestAWindowThatClosesDuringAPassIsNotSleptThrough(t *testing.T) {
	t.Parallel()
	w := installed(t, besideStock, sandbox.Options{})
	w.HoldNode("worker-0", sandbox.StageRebooting)
	w.cnoctl(change(control.Change{Edit: lowerMTU.Edit, Schedule: machine.Schedule{Windows: []string{"Mon-Sun 01:00-05:00"}}}))
	view, err := w.runner.cluster.Read(w.ctx)
	must(t, err)
	pass := engine.ForNetwork(w.runner.cluster, view, nil)
	must(t, pass.EnforceGate(w.ctx, gate.StepUntested))
	w.letPass(4 * time.Hour)
	w.expect(pass.NextWindowChange().Before(w.clock.Now()), "the next pass is due at %s", pass.NextWindowChange())
}

// abortNow is cnoctl abort --now.
func abortNow(t failer) command {
	return func(ctx context.Context, s *control.Session) error {
		p, err := s.ProposeAbort(ctx)
		must(t, err)
		must(t, s.ScheduleAbort(ctx, p, true))
		_, err = s.Abort(ctx, p)
		return err
	}
}
