package safety_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// disturbance is a kind of event. Begin returns what ends it, or nil.
type disturbance struct {
	name  string
	begin func(*storm, *event) func()
	// midRequest is set if it can only happen to a write.
	midRequest bool
	// unsafeForHosts is set if it is ruled out while the hosts' MTU rises.
	unsafeForHosts bool
}

func disturbances() []disturbance {
	return []disturbance{
		{name: "the cluster moves on", begin: clusterMovesOn, midRequest: true},
		{name: "killed before a write", begin: answering(killBefore), midRequest: true},
		{name: "killed after a write", begin: answering(killAfter), midRequest: true},
		{name: "a conflict", begin: answering(conflict), midRequest: true},
		{name: "an answer is lost", begin: answering(loseAnswer), midRequest: true},
		{name: "the runner is down", begin: runnerDown},
		{name: "the API server is away", begin: apiOutage},
		{name: "an informer lags", begin: informerLags},
		{name: "a read gives an older record", begin: func(s *storm, _ *event) func() { s.servesOlder = true; return nil }},
		{name: "a second runner", begin: secondRunner},
		{name: "the runner is frozen past its Lease", begin: runnerFreezes, midRequest: true},
		{name: "stock restarts", begin: stockRestarts},

		{name: "a hop of the MCO is slow", begin: slowHop},
		{name: "the MCO restarts", begin: mcoRestarts},
		{name: "a pool renders late", begin: onPool((*storm).HoldRender, (*storm).ReleaseRender)},
		{name: "an administrator pauses a pool", begin: administratorPauses},
		{name: "a drain is blocked", begin: onNode((*storm).BlockDrain, (*storm).UnblockDrain)},
		{name: "a node degrades", begin: onNode(func(s *storm, node string) { s.DegradeNode(node, "disk full") }, (*storm).Heal)},
		{name: "an unrelated MachineConfig", begin: unrelatedConfig, unsafeForHosts: true},
		{name: "a node reboots", begin: nodeReboots, unsafeForHosts: true},
		{name: "a node joins", begin: nodeJoins, unsafeForHosts: true},
		{name: "a node leaves", begin: nodeLeaves},

		{name: "an unrelated edit", begin: unrelatedEdit, unsafeForHosts: true},
		{name: "a sync from Git", begin: syncFromGit},
		{name: "cnoctl migrate mtu", begin: secondChange},
		{name: "cnoctl pause", begin: pauseAWhile},
		{name: "cnoctl resume", begin: typing(resume)},
		{name: "cnoctl abort", begin: typing(abort)},
		{name: "cnoctl abort", begin: typing(abort)},
	}
}

func picked[T any](e *event, all []T) T { return all[e.pick%len(all)] }

func (s *storm) nodes() []string { return slices.Sorted(maps.Keys(s.Machines())) }

func onNode(begin, end func(*storm, string)) func(*storm, *event) func() {
	return func(s *storm, e *event) func() {
		node := picked(e, s.nodes())
		begin(s, node)
		return func() { end(s, node) }
	}
}

func onPool(begin, end func(*storm, string)) func(*storm, *event) func() {
	return func(s *storm, e *event) func() {
		pool := picked(e, s.pools()).Name
		begin(s, pool)
		return func() { end(s, pool) }
	}
}

// clusterMovesOn makes a process slow between its reading and its write.
func clusterMovesOn(s *storm, e *event) func() {
	for range e.lasts {
		s.moveOn()
	}
	return nil
}

func answering(answer func(*process, func() error) error) func(*storm, *event) func() {
	return func(s *storm, _ *event) func() {
		s.answer = answer
		return nil
	}
}

func killBefore(p *process, _ func() error) error {
	p.dead = true
	return errUnavailable
}

func killAfter(p *process, send func() error) error {
	_ = send()
	return killBefore(p, nil)
}

func conflict(*process, func() error) error {
	return apierrors.NewConflict(schema.GroupResource{}, "", errors.New("someone else wrote first"))
}

func loseAnswer(_ *process, send func() error) error {
	_ = send()
	return apierrors.NewTimeoutError("no answer", 0)
}

func runnerDown(s *storm, _ *event) func() {
	s.runner.dead, s.away = true, true
	return func() { s.away = false }
}

func apiOutage(s *storm, _ *event) func() {
	s.outage = true
	return func() { s.outage = false }
}

func informerLags(s *storm, e *event) func() {
	lagging, past := s.runner.lagging, s.store.Fork()
	machines := []string{"Node", "MachineConfigPool", "MachineConfig", "ControllerConfig", "Network"}
	kinds := picked(e, [][]string{machines, {"Node"}, {"MachineConfigPool"}, {"Node", "MachineConfigPool"}, {"DaemonSet", "Deployment", "ConfigMap"}, machines[2:]})
	s.tell("  %v", kinds)
	for _, kind := range kinds {
		if lagging[kind] == nil {
			lagging[kind] = past
		}
	}
	return func() { clear(lagging) }
}

// secondRunner has no regard for the Lease, as when the first has lost it and does not know yet.
func secondRunner(s *storm, e *event) func() {
	rival := s.rival
	if rival == nil || rival.dead {
		rival = s.startRunner("rival")
	}
	// A process makes one pass at a time, so an event in the middle of this one's gets a runner of its own.
	s.rival = nil
	for range min(e.lasts, 60) {
		_ = rival.pass(s.ctx) // losing a race is its lot
		s.moveOn()
	}
	s.rival = rival
	return nil
}

// runnerFreezes stops the runner once a write is answered. Another takes over, and every second time the
// workflow is aborted too. Then the sleeper goes on with its pass.
func runnerFreezes(s *storm, e *event) func() {
	s.answer = func(sleeper *process, send func() error) error {
		err := send()
		if sleeper != s.runner {
			return err
		}
		sleeper.deposed, s.runner = true, s.startRunner("runner")
		s.letPass(time.Minute)
		if e.pick%2 == 1 {
			typing(abort)(s, e)
		}
		for range min(e.lasts, 60) {
			s.lastErr = s.work(s.ctx)
			s.moveOn()
		}
		s.tell("  the sleeper wakes")
		return err
	}
	return nil
}

func stockRestarts(s *storm, _ *event) func() {
	if s.mode != besideStock {
		return nil
	}
	s.KillStock()
	return func() {
		s.KillStock()
		must(s.t, s.ExpireStockLease(s.ctx))
		s.ReviveStock()
	}
}

var controllers = []sandbox.Hop{sandbox.HopOperator, sandbox.HopTemplate, sandbox.HopRender, sandbox.HopNodeController, sandbox.HopDrain}

func (s *storm) holding(hops ...sandbox.Hop) func() {
	s.tell("  %v", hops)
	for _, hop := range hops {
		s.Hold(hop)
	}
	return func() {
		for _, hop := range hops {
			s.Release(hop)
		}
	}
}

func slowHop(s *storm, e *event) func() {
	return s.holding(picked(e, slices.Concat(controllers, []sandbox.Hop{sandbox.HopWorkloads})))
}

// mcoRestarts stops all its controllers for a while. They keep nothing but their timers.
func mcoRestarts(s *storm, _ *event) func() { return s.holding(controllers...) }

func administratorPauses(s *storm, e *event) func() {
	pool := picked(e, s.pools())
	if pool.Spec.Paused {
		return nil
	}
	s.pausePool(pool.Name, true)
	return func() { s.pausePool(pool.Name, false) }
}

func unrelatedConfig(s *storm, e *event) func() {
	if s.observer.live != nil {
		s.observer.live.mayPick = true
	}
	s.extraReboots++
	must(s.t, s.AddMachineConfig(s.ctx, fmt.Sprint("50-unrelated-", s.extraReboots), picked(e, []string{"worker", "master"})))
	return nil
}

func nodeReboots(s *storm, e *event) func() {
	s.extraReboots++
	s.Reboot(picked(e, s.nodes()))
	return nil
}

func nodeJoins(s *storm, e *event) func() {
	s.joined++
	name := fmt.Sprint("worker-new-", s.joined)
	must(s.t, s.AddNode(s.ctx, name, sandbox.NodeOptions{OldConfig: e.pick%2 == 1}))
	s.wake()
	s.simulate()
	// Until a pool's status has caught up with its new target, a node that joins is served that target, pause or no pause.
	if checks := s.observer.live; checks != nil && s.Machines()[name].Migrating {
		checks.mayPick, checks.joinedMigrating = true, append(checks.joinedMigrating, name)
		s.extraReboots++
	}
	return nil
}

// nodeLeaves spares the first of each pool.
func nodeLeaves(s *storm, e *event) func() {
	if node := picked(e, s.nodes()); !strings.HasSuffix(node, "-0") {
		must(s.t, s.DeleteNode(s.ctx, node))
		s.simulate()
	}
	return nil
}

func unrelatedEdit(s *storm, e *event) func() {
	s.edited = true
	s.observer.othersRestartPods = s.mode == besideStock && s.observer.live == nil
	s.editOVN(fmt.Sprintf(`{"policyAuditConfig":{"rateLimit":%d}}`, 21+e.pick))
	return nil
}

// syncFromGit puts back the MTU fields as they were before the change. Once a change has ended, Git would have it.
func syncFromGit(s *storm, _ *event) func() {
	s.edited = true
	switch w := s.observer.seen.current(); {
	case !w.running() || w.Sequence != s.first:
	case s.mode == besideStock:
		s.editSpec(`{"migration":null}`)
	case !s.goal.raisesHosts && s.goal.applied.IPsec != encrypted.IPsec:
		s.askedForMore = true
		s.editOVN(fmt.Sprintf(`{"mtu":%d}`, s.observer.appliedBefore.PodMTU))
	}
	return nil
}

func secondChange(s *storm, e *event) func() {
	s.askedForMore = s.askedForMore || !s.observer.seen.current().running()
	return typing(migrateMTU(1320))(s, e)
}

// typing runs a command once. It may be refused, or fail.
func typing(c command) func(*storm, *event) func() {
	return func(s *storm, _ *event) func() {
		if err := s.try(c); err != nil {
			s.tell("  %v", err)
		}
		return nil
	}
}

func pauseAWhile(s *storm, e *event) func() {
	typing(pause)(s, e)
	return func() { typing(resume)(s, e) }
}
