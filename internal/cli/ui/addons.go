package ui

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/machine"
)

// AddonsPlanOf presents a plan for the add-ons.
func AddonsPlanOf(plan addons.Plan) (Plan, error) {
	// Against an empty spec, and not none, an add-on that is just {} counts as a change.
	changes, err := specdiff.Changes(cmp.Or(plan.From, &api.Spec{}), cmp.Or(plan.To.Spec, &api.Spec{}))
	shown := Plan{Kind: plan.Kind, Steps: []Step{}, Changes: changes, Objects: plan.Objects, Warnings: plan.Warnings, fresh: plan.From == nil}
	if plan.Len() > 0 {
		shown.Steps = []Step{{Summary: plan.Summary, Changes: changes}}
	}
	return shown, err
}

// PrintOverview writes where the network stands, and then its add-ons.
func PrintOverview(w io.Writer, st *control.Status, now time.Time) {
	if st.Addons == nil || !st.Addons.Plain {
		PrintStatus(w, st, now)
	}
	if st.Addons == nil {
		return
	}
	if !st.Addons.Plain {
		terminal.Line(w, "")
	}
	PrintAddons(w, st.Addons, now)
}

// PrintAddons writes where the add-ons stand.
func PrintAddons(w io.Writer, a *control.Addons, now time.Time) {
	rows := [][]string{{"Add-ons:", deployed(a)}}
	if a.MACRange != nil {
		rows = append(rows, []string{"MAC range:", a.MACRange.String()})
	}
	if a.Workflow != nil {
		rows = append(rows, workflowRows(a.Workflow, now)...)
	}
	if a.Degraded != "" && (a.Workflow == nil || a.Degraded != a.Workflow.Record.Message && !blockedBy(a.Workflow, a.Degraded)) {
		rows = append(rows, []string{"Degraded:", a.Degraded})
	}
	for _, note := range a.Notes {
		rows = append(rows, []string{"Note:", note})
	}
	terminal.Table(w, rows)
}

func blockedBy(wf *control.Workflow, fault string) bool {
	return wf.Blocked != nil && strings.HasPrefix(fault, wf.Blocked.Message)
}

func deployed(a *control.Addons) string {
	switch list := strings.Join(a.Deployed, ", "); {
	case a.Operator == addons.KubeVirt:
		return "managed by another operator"
	case list == "":
		return "none deployed"
	case a.UnderWay():
		return list
	case a.Available:
		return list + " (available)"
	default:
		return list + " (not all available)"
	}
}

// AddonsOutcome is Outcome for a workflow of the add-ons, which may have yet to begin.
func AddonsOutcome(a *control.Addons, now time.Time) string {
	switch wf := a.Workflow; {
	case wf == nil:
		return "Written. The operator has not yet started a workflow for it."
	case wf.Phase == machine.Succeeded:
		return fmt.Sprintf("%s %s Succeeded in %s: %s", wf.Kind, wf.ID, elapsed(wf, now), deployed(a))
	}
	return Outcome(&control.Status{Workflow: a.Workflow}, now)
}
