package safety_test

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// liveDisturbances are the usual ones, and those that only a live change minds. Trouble with nodes is drawn most often.
func liveDisturbances() []disturbance {
	usual := slices.DeleteFunc(disturbances(), func(d disturbance) bool { return d.name == "cnoctl migrate mtu" || d.name == "a node reboots" })
	usual = slices.CompactFunc(usual, func(a, b disturbance) bool { return a.name == b.name })
	ofNodes := []disturbance{
		{name: "a node is unreachable", begin: silencing(nodeIsUnreachable)},
		{name: "a node's agents are killed", begin: onNode((*storm).KillAgents, (*storm).KillAgents)},
		{name: "a node's agents are deleted", begin: silencing(agentsAreDeleted)},
		{name: "a node starts no agent", begin: silencing(onNode((*storm).StickPods, (*storm).UnstickPods))},
		{name: "a node reboots", begin: silencing(nodeReboots)},
		{name: "a node joins", begin: nodeJoins},
	}
	return slices.Concat(usual, ofNodes, ofNodes, ofNodes, []disturbance{
		{name: "every kubelet is slow", begin: silencing(func(s *storm, _ *event) func() { return s.holding(sandbox.HopPods) })},
		{name: "cnoctl migrate mtu --live", begin: func(s *storm, e *event) func() {
			s.askedForMore = s.askedForMore || !s.observer.seen.current().running()
			return typing(live(control.SetPodMTU(1320)))(s, e)
		}},
	})
}

func silencing(begin func(*storm, *event) func()) func(*storm, *event) func() {
	return func(s *storm, e *event) func() {
		s.silenced = true
		return begin(s, e)
	}
}

func nodeIsUnreachable(s *storm, e *event) func() {
	node := picked(e, s.nodes())
	must(s.t, s.SetNotReady(s.ctx, node))
	return func() { must(s.t, client.IgnoreNotFound(s.SetReady(s.ctx, node))) }
}

func agentsAreDeleted(s *storm, e *event) func() {
	onNode := client.MatchingFields{"spec.nodeName": picked(e, s.nodes())}
	must(s.t, s.Client.DeleteAllOf(s.ctx, &corev1.Pod{}, client.InNamespace(operatorNamespace), onNode))
	return nil
}

func drawLiveSchedule(t *rapid.T) schedule {
	s := drawCluster(t, oneOf(t, liveFall, liveFall, liveRise, liveRise, liveEncrypt, liveDecrypt).goal)
	s.events = drawEvents(t, liveDisturbances(), 8)
	return s
}

func TestAnyLiveScheduleIsSafeAndEnds(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		endings, events, exposures := map[string]int{}, 0, 0
		rapid.Check(t, func(t *rapid.T) {
			s := calm(t, m, rapid.Custom(drawLiveSchedule).Draw(t, "schedule"))
			s.watchLive(s.goal.applied.IPsec != s.observer.appliedBefore.IPsec)
			must(t, s.begin())
			s.rage()
			endings[s.passOver().Phase]++
			events, exposures = events+s.struck, exposures+len(s.Exposures())
		})
		t.Logf("endings: %v; %d disturbances; %d times a new pod could lose packets", endings, events, exposures)
	})
}
