package migrations

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

func live(r *Request)     { r.Live = true }
func liveLost(r *Request) { r.Facts.LiveUnfinished = true }

// stages gives each step in a line: its spec, and what it does.
func stages(p Plan) (lines []string) {
	for _, step := range p.Steps {
		text := fmt.Sprint(config.PodMTU(step.Spec))
		if m := config.MTUMigration(step.Spec); m != nil {
			text = fmt.Sprintf("%d>%d", *m.Network.From, *m.Network.To)
		}
		if mode := config.IPsecMode(step.Spec); mode != disabled {
			text += " " + string(mode)
		}
		for _, a := range step.Actions {
			text += map[ActionKind]string{
				SetPods:       fmt.Sprintf(" cap=%d link=%d", a.Cap, a.Link),
				RestartPlugin: fmt.Sprintf(" plugin=%d/%d", a.MTU, a.RoutableMTU),
				HoldPools:     " held", ReleasePools: " release",
			}[a.Kind]
		}
		if step.Reboots {
			text += " reboot"
		}
		lines = append(lines, text)
	}
	return lines
}

func expectStages(t *testing.T, plan Plan, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, stages(plan)); diff != "" {
		t.Error(diff)
	}
}

func liveFall() Request { return request(ovn(1400, disabled), ovn(1300, disabled), live) }
func liveRise() Request { return request(ovn(1300, disabled), ovn(1400, disabled), live) }

func TestLinksFallAfterThePlugin(t *testing.T) {
	expectStages(t, mustPlan(t, liveFall()),
		"1400 cap=1300 link=0",
		"1400>1300 cap=1300 link=0 plugin=1400/1300 held",
		"1300 cap=1300 link=0 plugin=1300/0 held",
		"1300 cap=1300 link=1300 held",
		"1300 cap=0 link=1300 held",
		"1300 release")
}

func TestLinksRiseBeforeThePlugin(t *testing.T) {
	expectStages(t, mustPlan(t, liveRise()),
		"1300 cap=1300 link=0",
		"1300 cap=1300 link=1400",
		"1300>1400 cap=1300 link=1400 plugin=1400/1300 held",
		"1400 cap=1300 link=1400 plugin=1400/0 held",
		"1400 cap=0 link=1400 held",
		"1400 release")
}

// On the turning point, ovnkube would keep a routable MTU, which it gives to pods on smaller networks too.
func TestTheWayBackRestartsThePluginOnlyOnceTheMigrationIsDropped(t *testing.T) {
	req := liveRise()
	plan := mustPlan(t, req)
	back, err := Back(plan, 3, false, plan.Goal(), req.Facts)
	if err != nil {
		t.Fatal(err)
	}
	expectStages(t, back,
		"1300>1300 cap=1300 link=0 held",
		"1300 cap=1300 link=0 plugin=1300/0 held",
		"1300 cap=1300 link=1300 held",
		"1300 cap=0 link=1300 held",
		"1300 release")
}

func TestALiveChangeIsProvenBeforeThePoolsAreReleased(t *testing.T) {
	req := liveRise()
	req.Prove = true
	var got []string
	plan := mustPlan(t, req)
	for i, step := range plan.Steps {
		for _, proof := range step.Proofs {
			got = append(got, fmt.Sprint(i+1, " ", proof.Name))
		}
	}
	if want := []string{"1 hosts", "5 mtu"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if !strings.Contains(strings.Join(plan.Warnings, "\n"), "OpenShift does not document") {
		t.Errorf("the warnings are %q", plan.Warnings)
	}
}

func livePlans() map[string]Request {
	fewest := func(r *Request) { r.FewestReboots = true }
	return map[string]Request{
		"fall": liveFall(), "rise": liveRise(),
		"enable":         request(ovn(1400, disabled), ovn(1400, full), live),
		"enable, merged": request(ovn(1400, disabled), ovn(1400, full), live, fewest),
		"disable":        request(ovn(1354, full), ovn(1400, disabled), live),
	}
}

func TestIPsecTakesOneRebootWithALiveChange(t *testing.T) {
	for name, req := range livePlans() {
		want := 1
		if name == "fall" || name == "rise" {
			want = 0
		}
		if plan := mustPlan(t, req); !plan.Live() || plan.RebootsPerNode != want {
			t.Errorf("%s: %d reboots in %q", name, plan.RebootsPerNode, stages(plan))
		}
	}
}

func TestWhatCannotWorkLiveIsRefused(t *testing.T) {
	sdn := func(mtu uint32) *operv1.NetworkSpec {
		spec := ovn(0, disabled)
		spec.DefaultNetwork = operv1.DefaultNetworkDefinition{Type: operv1.NetworkTypeOpenShiftSDN}
		config.SetPodMTU(spec, mtu)
		return spec
	}
	hosts := func(r *Request) { r.Hosts = Uplink{Interface: "eth0", MTU: 9000} }
	for want, req := range map[string]Request{
		"hosts' MTU":          request(ovn(1400, disabled), ovn(8900, disabled), live, hosts),
		"needs OVNKubernetes": request(sdn(1450), sdn(1400), live),
		"forced":              request(ovn(1400, disabled), ovn(1300, disabled), live, forced),
		"cannot finish":       request(ovn(1400, disabled, migrating(1300, 1500)), ovn(1300, disabled), live),
		"by itself":           request(ovn(1400, disabled), ovn(1400, disabled, migrating(1300, 1500)), live),
		"has none":            request(ovn(1400, disabled), ovn(1300, disabled), live, noMCO),
		"above the host MTU":  request(ovn(1400, disabled), ovn(1450, disabled), live),
		"too old":             request(ovn(1300, disabled), ovn(1400, disabled), live, hostStale),
	} {
		if _, err := For(req); !refused(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
}

// podStates holds every state that a pod, or a node's plugin, can be in at some point of a plan.
type podStates struct {
	links, caps []uint32
	plugins     [][2]uint32 // what it accepts, and what it sends
}

func figuresOf(spec *operv1.NetworkSpec) [2]uint32 {
	if m := config.MTUMigration(spec); m != nil {
		return [2]uint32{max(*m.Network.From, *m.Network.To), min(*m.Network.From, *m.Network.To)}
	}
	return [2]uint32{config.PodMTU(spec), config.PodMTU(spec)}
}

// begin adds the states that a step can lead to, and fails if some sender could then exceed some receiver.
func (s *podStates) begin(t *testing.T, step Step) {
	t.Helper()
	s.plugins = append(s.plugins, figuresOf(step.Spec))
	if setsPods(step) {
		s.caps = append(s.caps, step.Actions[0].Cap)
		if link := step.Actions[0].Link; link != 0 {
			s.links = append(s.links, link)
		}
	}
	var sends []uint32
	for _, plugin := range s.plugins {
		s.links, sends = append(s.links, plugin[0]), append(sends, plugin[1])
	}
	if slices.Contains(s.caps, 0) {
		sends = append(sends, s.links...)
	}
	if sends = append(sends, s.caps...); slices.Max(sends) > slices.Min(s.links) {
		t.Errorf("in %q, pods may send %d and accept %d", step.Summary, slices.Max(sends), slices.Min(s.links))
	}
}

// end leaves the states that the step's barrier allows.
func (s *podStates) end(step Step) {
	if step.Takes(RestartPlugin) {
		s.plugins = [][2]uint32{{step.Actions[1].MTU, step.Actions[1].RoutableMTU}}
		if s.plugins[0][1] == 0 {
			s.plugins[0][1] = s.plugins[0][0]
		}
	}
	if setsPods(step) {
		s.caps = []uint32{step.Actions[0].Cap}
		if link := step.Actions[0].Link; link != 0 {
			s.links = []uint32{link}
		}
	}
}

// walk runs n steps, the last of them only in part unless it is over.
func (s *podStates) walk(t *testing.T, plan Plan, n int, over bool) {
	t.Helper()
	for i, step := range plan.Steps[:n] {
		s.begin(t, step)
		if over || i < n-1 {
			s.end(step)
		}
	}
}

func podsAt(spec *operv1.NetworkSpec) *podStates {
	return &podStates{links: []uint32{config.PodMTU(spec)}, caps: []uint32{0}, plugins: [][2]uint32{figuresOf(spec)}}
}

// expectSettles runs a plan to its end, where every pod must be as a new one, and no pool paused.
func (s *podStates) expectSettles(t *testing.T, plan Plan, mtu uint32) {
	t.Helper()
	s.walk(t, plan, plan.Len(), true)
	plugin := [2]uint32{mtu, mtu}
	if slices.Max(s.links) != mtu || slices.Min(s.links) != mtu || slices.Max(s.caps) != 0 ||
		slices.ContainsFunc(s.plugins, func(p [2]uint32) bool { return p != plugin }) {
		t.Errorf("%q leaves %+v, want MTU %d", stages(plan), *s, mtu)
	}
	for i, step := range plan.Steps {
		published := config.MTUMigration(step.Spec) != nil || config.MTUMigration(plan.SpecAfter(i)) != nil
		if adopts := i == 0 && plan.From == nil; published && !adopts && (step.Reboots || !step.Takes(HoldPools)) {
			t.Errorf("step %d of %q lets nodes boot the migration", i+1, stages(plan))
		}
		if step.Takes(HoldPools) && !plan.Steps[i+1].Takes(HoldPools) && !plan.Steps[i+1].Takes(ReleasePools) {
			t.Errorf("the pools run unchecked after step %d of %q", i+1, stages(plan))
		}
	}
}

// atEveryStage calls back with each plan stopped in, and after, each of its steps.
func atEveryStage(t *testing.T, check func(t *testing.T, req Request, plan Plan, n int, over bool, pods *podStates)) {
	t.Helper()
	for name, req := range livePlans() {
		plan := mustPlan(t, req)
		for n := 1; n <= plan.Len(); n++ {
			for _, over := range []bool{false, true} {
				t.Run(fmt.Sprint(name, " ", n, " ", over), func(t *testing.T) {
					pods := podsAt(plan.From)
					pods.walk(t, plan, n, over)
					check(t, req, plan, n, over, pods)
				})
			}
		}
	}
}

func TestALiveChangeCanBeAbortedFromEveryStage(t *testing.T) {
	atEveryStage(t, func(t *testing.T, req Request, plan Plan, n int, over bool, pods *podStates) {
		hostStale(&req)
		back, err := Back(plan, n, over, plan.Goal(), req.Facts)
		if err != nil {
			t.Fatal(err)
		}
		pods.expectSettles(t, back, config.PodMTU(plan.From))
		if !config.Equivalent(back.Goal(), plan.From) || back.RebootsPerNode > plan.RebootsPerNode {
			t.Errorf("the way back is %q", stages(back))
		}
		if plan.Steps[n-1].Takes(HoldPools) && !back.Steps[0].Takes(HoldPools) {
			t.Errorf("%q lets the pools run", stages(back))
		}
	})
}

func TestALiveChangeIsFinishedAfterItsRecordsAreLost(t *testing.T) {
	atEveryStage(t, func(t *testing.T, _ Request, plan Plan, n int, _ bool, pods *podStates) {
		if !setsPods(plan.Steps[n-1]) {
			return
		}
		for _, goal := range []*operv1.NetworkSpec{plan.Goal(), plan.From} {
			for _, tweaks := range [][]func(*Request){{liveLost, recordLost}, {liveLost, live}} {
				next := mustPlan(t, request(plan.SpecAfter(n), goal, tweaks...))
				again := *pods
				again.expectSettles(t, next, config.PodMTU(goal))
				if next.RebootsPerNode > plan.RebootsPerNode || next.From == nil && next.NeedsApproval {
					t.Errorf("it goes on with %q, and asks: %v", stages(next), next.NeedsApproval)
				}
			}
		}
	})
}

func TestWhatFinishesALostChangeCanBeAbortedToo(t *testing.T) {
	atEveryStage(t, func(t *testing.T, req Request, plan Plan, n int, _ bool, pods *podStates) {
		if !setsPods(plan.Steps[n-1]) || plan.RebootsPerNode > 0 {
			return
		}
		for _, goal := range []*operv1.NetworkSpec{plan.Goal(), plan.From} {
			next := mustPlan(t, request(plan.SpecAfter(n), goal, liveLost, live))
			for taken := range next.Len() + 1 {
				back, err := Back(next, taken, false, next.Goal(), req.Facts)
				if err != nil {
					t.Fatal(err)
				}
				again := *pods
				again.walk(t, next, taken, false)
				again.expectSettles(t, back, config.PodMTU(back.Goal()))
			}
		}
	})
}
