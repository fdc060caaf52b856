package control

import (
	"fmt"
	"slices"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Verdict sums a cluster up in a word.
type Verdict string

// The verdicts. The first that applies is given, and only a fleet's rows have the first two.
const (
	Unreachable Verdict = "Unreachable"
	Unreadable  Verdict = "Unreadable"

	VerdictBlocked  Verdict = "Blocked"
	VerdictDegraded Verdict = "Degraded"
	VerdictPaused   Verdict = "Paused"
	VerdictChanging Verdict = "Changing"
	VerdictWarning  Verdict = "Warning"
	VerdictUnknown  Verdict = "Unknown"
	VerdictHealthy  Verdict = "Healthy"
)

// NeedsPerson reports whether --exit-code fails on the verdict.
func (v Verdict) NeedsPerson() bool {
	return v == VerdictBlocked || v == VerdictDegraded || v == Unreachable || v == Unreadable
}

// NeedsPerson reports whether anything blocks a workflow, or an operator or a pool is degraded.
func NeedsPerson(st *Status) bool {
	verdict, _ := verdictOf(st)
	return verdict.NeedsPerson()
}

// Judge brings the verdict of an overview up to date.
func (st *Status) Judge() { st.Verdict, st.VerdictReason = verdictOf(st) }

func verdictOf(st *Status) (_ Verdict, reason string) {
	wf := st.Foremost()
	if wf.HasBlock() {
		return VerdictBlocked, "a workflow cannot go on until you act"
	}
	if fault := degradation(st); fault != "" {
		return VerdictDegraded, fault
	}
	switch {
	case wf.underWay() && wf.Paused != nil:
		return VerdictPaused, "a workflow is paused"
	case wf.underWay():
		return VerdictChanging, standing(st, wf)
	case st.Network.MigratingFrom != 0, st.LiveUnfinished:
		return VerdictChanging, "a change of the MTU is unfinished"
	case st.unfinished != "":
		return VerdictChanging, st.unfinished
	case st.Pods != nil && st.Pods.updating:
		return VerdictChanging, "the network's pods are being updated"
	}
	if concern := concern(st); concern != "" {
		return VerdictWarning, concern
	}
	if len(st.Unread) > 0 {
		return VerdictUnknown, "no fault was found, but not everything could be read"
	}
	return VerdictHealthy, "no fault was found, and no change is under way"
}

// standing keeps a workflow that stands still from being called under way.
func standing(st *Status, wf *Workflow) string {
	switch {
	case slices.ContainsFunc(wf.Causes, func(c Cause) bool { return c.Effect == Holds }):
		return "a workflow has begun, and is waiting"
	case wf.Resource == "" && st.Runner == "":
		return "a workflow has begun, and nobody is advancing it"
	}
	return "a workflow is under way"
}

func degradation(st *Status) string {
	switch {
	case st.Degraded != "":
		return "the network operator reports a fault"
	case st.Addons != nil && st.Addons.Degraded != "":
		return "the add-ons' operator reports a fault"
	case len(st.DegradedPools) > 0:
		var pools []string
		for _, fault := range st.DegradedPools {
			pools = append(pools, fault.Pool)
		}
		return "the Machine Config Operator reports a fault in " + names.Counted("pool", pools)
	}
	return ""
}

// concern is the first thing amiss that may pass by itself, or that holds no workflow up.
func concern(st *Status) string {
	if a := st.Addons; a != nil && a.Operator != addons.KubeVirt {
		switch {
		case !a.OperatorRunning && (a.Plain || len(a.Deployed) > 0):
			return "the add-ons' operator is not running"
		case !a.Available && len(a.Deployed) > 0:
			return "not all add-ons are available"
		}
	}
	if st.Addons != nil && st.Addons.Plain {
		return ""
	}
	return networkConcern(st)
}

func networkConcern(st *Status) string {
	switch {
	case !st.OperatorRunning:
		return "the network operator is not running"
	case st.Plugin != nil && len(st.Plugin.WaitingFor) > 0:
		return "the cluster waits for its network plugin"
	case st.Network.Type == "":
		return "the network operator has accepted no configuration yet"
	case st.Pods != nil && st.Pods.Ready < st.Pods.Desired:
		return "not all of the network's pods are ready"
	case st.Pods != nil && st.Pods.Desired == 0 && st.Plugin == nil:
		return "the network has no pods"
	}
	for _, subnets := range st.Network.NodeSubnets {
		if subnets.Free == 0 {
			return fmt.Sprintf("no %s subnet is left for a new node", subnets.Family)
		}
	}
	if len(st.Notes) > 0 {
		return "something needs a look; see the note"
	}
	return ""
}
