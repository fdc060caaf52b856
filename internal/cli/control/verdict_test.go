package control

import (
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/machine"
)

func TestTheVerdictIsTheWorstThatAppliesAndDecidesTheExitCode(t *testing.T) {
	running, ended := &Workflow{Phase: machine.WaitingForMachines}, &Workflow{Phase: machine.Aborted}
	paused := &Workflow{Phase: machine.WaitingForMachines, Paused: &machine.Mark{}}
	blocked := &Workflow{Phase: machine.WaitingForMachines, Causes: []Cause{{Effect: Blocks}}}
	multus := []string{"multus"}
	// From the mildest to the worst.
	cases := []struct {
		want   Verdict
		reason string
		change func(*Status)
	}{
		{VerdictHealthy, "no fault", func(*Status) {}},
		{VerdictHealthy, "no fault", func(st *Status) { st.Workflow = ended }},
		{VerdictHealthy, "no fault", func(st *Status) { st.Addons = &Addons{Operator: addons.KubeVirt, Deployed: multus} }},
		{VerdictHealthy, "no fault", func(st *Status) { st.Plugin, st.Pods = &Plugin{}, &Pods{} }},
		{VerdictUnknown, "could be read", func(st *Status) { st.Unread = []Unread{{}} }},
		{VerdictWarning, "note", func(st *Status) { st.Notes = []string{"x"} }},
		{VerdictWarning, "no IPv6 subnet", func(st *Status) {
			st.Network.NodeSubnets = []config.NodeSubnets{{Family: "IPv4", Free: 1}, {Family: "IPv6"}}
		}},
		{VerdictWarning, "no pods", func(st *Status) { st.Plugin, st.Pods = nil, &Pods{} }},
		{VerdictWarning, "pods are ready", func(st *Status) { st.Pods = &Pods{Ready: 8, Desired: 9} }},
		{VerdictWarning, "no configuration", func(st *Status) { st.Network.Type = "" }},
		{VerdictWarning, "plugin", func(st *Status) { st.Plugin = &Plugin{WaitingFor: []string{"x"}} }},
		{VerdictWarning, "network operator is not running", func(st *Status) { st.OperatorRunning = false }},
		{VerdictWarning, "add-ons are available", func(st *Status) { st.Addons = &Addons{OperatorRunning: true, Deployed: multus} }},
		{VerdictWarning, "add-ons' operator", func(st *Status) { st.Addons = &Addons{Plain: true} }},
		{VerdictChanging, "unfinished", func(st *Status) { st.LiveUnfinished = true }},
		{VerdictChanging, "unfinished", func(st *Status) { st.Network.MigratingFrom = 1400 }},
		{VerdictChanging, "under way", func(st *Status) { st.Addons = &Addons{Workflow: running} }},
		{VerdictChanging, "under way", func(st *Status) { st.Workflow = running }},
		{VerdictChanging, "nobody is advancing", func(st *Status) { st.Workflow, st.Runner = running, "" }},
		{VerdictChanging, "is waiting", func(st *Status) { st.Workflow = &Workflow{Phase: machine.Pending, Causes: []Cause{{Effect: Holds}}} }},
		{VerdictPaused, "paused", func(st *Status) { st.Workflow = paused }},
		{VerdictDegraded, "pool infra", func(st *Status) { st.DegradedPools = []mco.PoolFault{{Pool: "infra"}} }},
		{VerdictDegraded, "add-ons' operator", func(st *Status) { st.Addons = &Addons{Degraded: "x"} }},
		{VerdictDegraded, "network operator", func(st *Status) { st.Degraded = "x" }},
		{VerdictBlocked, "you act", func(st *Status) { st.Addons = &Addons{Workflow: blocked} }},
		{VerdictBlocked, "you act", func(st *Status) { st.Workflow = blocked }},
	}
	sound := func() *Status {
		return &Status{OperatorRunning: true, Runner: "a", Network: Network{Type: "OVNKubernetes"}, Pods: &Pods{Ready: 9, Desired: 9}}
	}
	withAllMilder := sound()
	for i, c := range cases {
		for _, st := range []*Status{sound(), withAllMilder} {
			c.change(st)
			st.Judge()
			if st.Verdict != c.want || !strings.Contains(st.VerdictReason, c.reason) {
				t.Errorf("case %d is %s (%s), want %s (%s)", i, st.Verdict, st.VerdictReason, c.want, c.reason)
			}
			fleet, fails := Fleet{Clusters: []Member{memberOf("a", st, nil)}}, c.want == VerdictBlocked || c.want == VerdictDegraded
			if fleet.Clusters[0].State != c.want || fleet.NeedsPerson() != fails || NeedsPerson(st) != fails {
				t.Errorf("case %d: the row says %s, and the exit code fails for a fleet: %t, alone: %t",
					i, fleet.Clusters[0].State, fleet.NeedsPerson(), NeedsPerson(st))
			}
		}
	}
}
