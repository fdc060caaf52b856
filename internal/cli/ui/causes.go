package ui

import (
	"slices"
	"time"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// causeRows gives each cause under its effect, and then what to do about it.
func causeRows(wf *control.Workflow) (rows [][]string) {
	for i, cause := range wf.Causes {
		rows = append(rows, []string{string(cause.Effect) + ":", cause.Message})
		sharesNext := i+1 < len(wf.Causes) && wf.Causes[i+1].Next == cause.Next
		if cause.Next != "" && !sharesNext {
			rows = append(rows, []string{"Next:", cause.Next})
		}
	}
	return rows
}

func upgradeRows(held *bool) [][]string {
	switch {
	case held == nil:
		return nil
	case *held:
		return [][]string{{"Upgrades:", "ClusterOperator " + names.UpgradeHold + " holds back minor upgrades; start no other either"}}
	}
	return [][]string{{"Upgrades:", "nothing holds a cluster upgrade back; start none until this workflow ends"}}
}

// countsAreOld reports whether the pools' counts are all full only because the step has yet to begin.
func countsAreOld(st *control.Status) bool {
	wf := st.Workflow
	if wf == nil || wf.RebootsPerNode == 0 || wf.Phase != machine.Pending && wf.Phase != machine.Validating {
		return false
	}
	return !slices.ContainsFunc(st.Pools, func(pool mco.PoolProgress) bool { return pool.Done < pool.Total })
}

// stepSoFar is how long the present step has taken.
func stepSoFar(wf *control.Workflow, now time.Time) string {
	return took(finishedPhases(wf, wf.Step) + max(now.Sub(wf.Record.PhaseSince), 0))
}

// MarkPlace has the plan show how far a workflow has come with it.
func (p *Plan) MarkPlace(wf *control.Workflow) {
	if wf != nil && wf.Phase != machine.Pending {
		p.step, p.phase = wf.Step, wf.Phase
	}
}

func (p Plan) placeMark(step int) string {
	switch {
	case step < p.step:
		return " [done]"
	case step > p.step:
		return ""
	case p.phase == machine.Validating:
		return " [next]"
	}
	return " [under way]"
}
