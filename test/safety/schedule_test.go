package safety_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	"pgregory.net/rapid"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

// goal is a change, and the cluster that it starts from.
type goal struct {
	name    string
	cluster sandbox.Options
	command command
	applied gist
	// raisesHosts is set where a node that joins, reboots or restarts its pods out of turn is known to fail: the plan warns of it.
	raisesHosts bool
}

func goalNamed(name string) goal {
	return goals()[slices.IndexFunc(goals(), func(g goal) bool { return g.name == name })]
}

func goals() []goal {
	encrypt := control.Change{Edit: control.SetIPsec(operv1.IPsecModeFull, false)}
	decrypt := control.Change{Edit: control.SetIPsec(operv1.IPsecModeDisabled, true)}
	return []goal{
		{name: "lower the MTU", command: migrateMTU(1300), applied: plain(1300)},
		{name: "raise the MTU", cluster: withOVN(1300, operv1.IPsecModeDisabled), command: migrateMTU(1400), applied: plain(1400)},
		{name: "enable IPsec", cluster: roomy, command: change(encrypt), applied: encrypted},
		{name: "make room and enable IPsec", command: change(encrypt), applied: encrypted},
		{name: "make room and enable IPsec in fewest reboots", command: change(fewestReboots(encrypt)), applied: encrypted},
		{name: "disable IPsec and raise the MTU", cluster: withOVN(1354, operv1.IPsecModeFull), command: change(decrypt), applied: plain(1400)},
		{name: "remove host support and raise the MTU in fewest reboots", cluster: withOVN(1354, operv1.IPsecModeExternal), applied: plain(1400),
			command: change(fewestReboots(control.Change{Edit: func(spec *operv1.NetworkSpec, mtu uint32) error {
				return errors.Join(control.SetPodMTU(1400)(spec, mtu), control.SetIPsec(operv1.IPsecModeDisabled, false)(spec, mtu))
			}}))},
		{name: "add an address family", command: dualStack, applied: plain(1400)},
		{name: "raise the hosts' MTU", command: change(jumboFrames("eth0")), applied: plain(8900), raisesHosts: true},
		{name: "raise the hosts' MTU in fewest reboots", command: change(fewestReboots(jumboFrames("eth0"))), applied: plain(8900), raisesHosts: true},
	}
}

// schedule is a cluster, a change, and what befalls them.
type schedule struct {
	goal             goal
	masters, workers int
	custom           map[string]int
	maxUnavailable   int
	events           []event
}

// event is a disturbance at a moment.
type event struct {
	disturbance
	// tick counts from the start of the change.
	tick int
	// request, unless 0, puts it off until just before that many more writes of the product's, or reads.
	request int
	atRead  bool
	// pick chooses the node, pool or hop.
	pick int
	// lasts is in ticks.
	lasts int
}

func (s schedule) GoString() string {
	lines := []string{fmt.Sprintf("%s on %d masters, %d workers (%d at a time) and pools %v", s.goal.name, s.masters, s.workers, s.maxUnavailable, s.custom)}
	for _, e := range s.events {
		lines = append(lines, fmt.Sprintf("tick %d, request %d (reads: %t): %s, pick %d, for %d ticks", e.tick, e.request, e.atRead, e.name, e.pick, e.lasts))
	}
	return strings.Join(lines, "\n\t")
}

// below draws evenly, where rapid's own integers crowd near zero. It still shrinks towards zero.
func below(t *rapid.T, n int) int {
	width, drawn := bits.Len(uint(n))+2, 0
	for range width {
		if drawn *= 2; rapid.Bool().Draw(t, "bit") {
			drawn++
		}
	}
	return drawn * n >> width
}

func oneOf[T any](t *rapid.T, all ...T) T { return all[below(t, len(all))] }

func drawEvent(t *rapid.T, kinds []disturbance) event {
	e := event{disturbance: oneOf(t, kinds...), tick: below(t, 4) * oneOf(t, 0, 1, 8), pick: below(t, 60), lasts: oneOf(t, 1, 4, 15, 60, 200)}
	if e.midRequest || below(t, 2) == 1 {
		if e.request = 1 + below(t, 8); !e.midRequest && below(t, 3) == 2 {
			e.request, e.atRead = 1+below(t, 16), true
		}
	}
	return e
}

func drawCluster(t *rapid.T, g goal) schedule {
	return schedule{
		goal: g, masters: oneOf(t, 1, 1, 1, 3), workers: oneOf(t, 1, 2, 2, 3, 5), maxUnavailable: oneOf(t, 1, 2, 3),
		custom: oneOf(t, nil, nil, map[string]int{"infra": 1}, map[string]int{"infra": 2, "spare": 0}),
	}
}

func drawSchedule(t *rapid.T) schedule {
	s := drawCluster(t, oneOf(t, goals()...))
	s.events = drawEvents(t, disturbances(), 8)
	return s
}

// drawEvents draws them in bursts, since it is two at once that do harm.
func drawEvents(t *rapid.T, kinds []disturbance, mostInBurst int) (events []event) {
	one := rapid.Custom(func(t *rapid.T) event { return drawEvent(t, kinds) })
	for range 5 {
		start := below(t, 64) * oneOf(t, 0, 1, 1, 2, 4, 6)
		for _, e := range rapid.SliceOfN(one, 0, mostInBurst).Draw(t, "burst") {
			e.tick += start
			events = append(events, e)
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return a.tick - b.tick })
	return events
}

func TestAnyScheduleIsSafeAndEnds(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		endings, events := map[string]int{}, 0
		rapid.Check(t, func(t *rapid.T) {
			s := newStorm(t, m, rapid.Custom(drawSchedule).Draw(t, "schedule"))
			s.rage()
			endings[s.passOver().Phase]++
			events += s.struck
		})
		t.Logf("endings: %v; %d disturbances", endings, events)
	})
}

// storm is a world under a schedule.
type storm struct {
	*world
	schedule
	// first is the sequence number of the change's workflow.
	first, now, struck int
	// armed are the events that wait for a request, and endings what will lift the lasting ones, by tick.
	armed   []*event
	endings map[int][]func()
	// answer is an event's, to the request that it came just before.
	answer    func(*process, func() error) error
	inRequest bool
	outage    bool
	rival     *process
	// extraReboots is how many the events may have cost a node.
	extraReboots, joined int
	// askedForMore is set once an event may have led to a second workflow that reboots nodes.
	askedForMore bool
	// edited is set once the spec has been edited by hand.
	edited bool
	// silenced is set once an event has kept a node from answering a proof.
	silenced bool
	// holds is how many times the change may hold after a pool.
	holds int
}

func newStorm(t failer, m mode, plan schedule) *storm {
	s := calm(t, m, plan)
	must(t, s.begin())
	return s
}

// calm returns the schedule's cluster at rest.
func calm(t failer, m mode, plan schedule) *storm {
	opts := plan.goal.cluster
	opts.Masters, opts.Workers, opts.Pools = plan.masters, plan.workers, plan.custom
	s := &storm{world: installed(t, m, opts), schedule: plan, endings: map[int][]func(){}}
	s.patch(s.pool("worker"), fmt.Sprintf(`{"spec":{"maxUnavailable":%d}}`, plan.maxUnavailable))
	s.rest()
	s.observer.disturbed = true
	return s
}

// begin runs the command of the schedule's change.
func (s *storm) begin() error {
	if err := s.try(s.goal.command); err != nil {
		return err
	}
	s.first, s.fault = readRecords(s.store).current().Sequence, s.meddle
	s.wake()
	return nil
}

// rage plays the events, and lifts each when its time is up.
func (s *storm) rage() {
	for waiting := slices.Clone(s.events); len(waiting) > 0 || len(s.endings) > 0 || len(s.armed) > 0 && s.observer.seen.current().running(); s.now++ {
		for ; len(waiting) > 0 && waiting[0].tick <= s.now; waiting = waiting[1:] {
			if e := &waiting[0]; e.request > 0 {
				s.armed = append(s.armed, e)
			} else {
				s.strike(e)
			}
		}
		for _, end := range s.endings[s.now] {
			end()
			s.wake()
		}
		delete(s.endings, s.now)
		if !s.tick() && len(waiting) == 0 && len(s.endings) == 0 {
			break
		}
		s.expect(s.now < mostTicks, "the cluster never comes to rest")
	}
	s.fault, s.servesOlder = nil, false
}

func (s *storm) strike(e *event) {
	if e.unsafeForHosts && s.goal.raisesHosts {
		return
	}
	if s.observer.seen.current().running() {
		s.struck++
	}
	s.tell("* %s", e.name)
	if end := e.begin(s, e); end != nil {
		at := s.now + e.lasts
		s.endings[at] = append(s.endings[at], func() {
			s.tell("* no longer: %s", e.name)
			end()
		})
	}
	s.wake()
}

// meddle lets the events that have waited for this request happen first.
func (s *storm) meddle(p *process, r memory.Request, send func() error) error {
	var answer func(*process, func() error) error
	if !s.inRequest {
		s.inRequest = true
		s.armed = slices.DeleteFunc(s.armed, func(e *event) bool {
			if e.atRead != r.Writes() {
				e.request--
			}
			if e.request == 0 {
				s.tell("%s is about to %s", p.name, r)
				s.strike(e)
			}
			return e.request == 0
		})
		answer, s.answer, s.inRequest = s.answer, nil, false
	}
	switch {
	case s.outage:
		return errUnavailable
	case answer != nil:
		return answer(p, send)
	}
	return send()
}

// passOver does what the workflow asks of a person until it ends, and checks where that leaves the cluster.
func (s *storm) passOver() workflow {
	s.tell("* the faults have stopped")
	s.rest()
	for asked := 0; s.observer.seen.current().running(); asked++ {
		w := s.observer.seen.current()
		s.tell("* the administrator does what is asked")
		switch s.expect(asked < 4+s.holds, "progress: the workflow does not end"); {
		case !w.Approved:
			// A bare edit is planned the ordinary way.
			s.observer.live = nil
			s.cnoctl(approve)
		case w.Blocked.Cause == "AwaitingConfirmation" && s.observer.live != nil:
			s.expect(s.observer.live.mayPick, "progress: nothing unrelated has arrived, and yet: %s", w.Blocked.Message)
			s.holds++
			s.expect(s.holds < 4, "progress: the hold keeps coming back")
			s.cnoctl(resumeAt(w.Step))
		case w.Paused.Cause != "" || w.Blocked.Cause == "Interrupted" || w.Blocked.Cause == "PausedAfterPool":
			s.cnoctl(resume)
		case w.Blocked.Cause == "ProofFailed" && s.silenced:
			s.cnoctl(func(ctx context.Context, on *control.Session) error { return on.Release(ctx, w.ID, w.Step) })
		case w.Blocked.Cause == "PoolPaused":
			s.extraReboots++
			s.pausePool("master", false)
			s.rest()
		}
	}
	if s.observer.live != nil {
		s.observer.live.joinedMigrating = nil
	}
	s.observer.checkDone()
	stored := s.observer.seen
	applied := gistOf(stored.applied)
	s.expect(s.writtenOr(applied.PodMTU) == applied && applied.Migration == "", "end state: %+v is applied, and the spec says %+v", applied, gistOf(s.operatorConfig().Spec))
	s.expect(s.condition("Degraded").Status == operv1.ConditionFalse, "end state: Degraded is %+v", s.condition("Degraded"))
	s.expect(s.condition("WorkflowComplete").Reason == stored.current().Phase, "end state: WorkflowComplete is %+v", s.condition("WorkflowComplete"))

	promised, ours := s.extraReboots, workflow{}
	for _, w := range stored.journal.Workflows {
		if w.Sequence == s.first {
			ours = w
		}
		if w.Sequence < s.first {
			continue
		}
		s.expect(w.Sequence == s.first || w.Kind == "Update" || s.askedForMore, "end state: nobody asked for %s %s", w.Kind, w.ID)
		if promised += w.Plan.RebootsPerNode; w.Abort != nil {
			promised += w.Abort.Plan.RebootsPerNode
		}
	}
	s.expect(ours.Phase != "Rejected" || s.edited || s.silenced && strings.Contains(ours.Message, "not measured"), "end state: rejected, though nobody edited the spec: %s", ours.Message)
	// A newer edit may replace a way back that reboots nothing.
	s.expect(ours.Phase != "Superseded" || ours.Abort != nil, "end state: %s", ours.Message)
	if ours.ID == stored.current().ID && ours.Phase == "Succeeded" {
		s.expect(applied == s.goal.applied, "end state: %+v is applied, and not %+v", applied, s.goal.applied)
	}
	reboots := s.observer.reboots()
	s.expect(slices.Max(slices.Collect(maps.Values(reboots))) <= promised, "reboots: %v, where the plans and the events account for %d", reboots, promised)
	return ours
}
