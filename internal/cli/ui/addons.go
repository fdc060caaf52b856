package ui

import (
	"cmp"
	"io"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// AddonsPlanOf presents a plan for the add-ons.
func AddonsPlanOf(plan addons.Plan) (Plan, error) {
	// Against an empty spec, and not none, an add-on that is just {} counts as a change.
	changes, err := specdiff.Changes(cmp.Or(plan.From, &api.Spec{}), cmp.Or(plan.To.Spec, &api.Spec{}))
	shown := Plan{
		Kind: plan.Kind, Steps: []Step{}, Changes: changes,
		Objects: plan.Objects, Warnings: plan.Warnings, fresh: plan.From == nil,
	}
	if plan.Len() > 0 {
		shown.Steps = []Step{{Summary: plan.Summary, Changes: changes}}
	}
	return shown, err
}

// PrintOverview writes where the network stands, and then its add-ons.
func PrintOverview(w io.Writer, st *control.Status, now time.Time) {
	if st.Addons == nil || !st.Addons.Plain {
		PrintStatus(w, st, now)
	} else {
		terminal.Table(w, headRows(st))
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
	if a.Degraded != "" && !alreadyTells(a.Workflow, a.Degraded) {
		rows = append(rows, []string{"Degraded:", a.Degraded})
	}
	for _, note := range a.Notes {
		rows = append(rows, []string{"Note:", note})
	}
	terminal.Table(w, rows)
}

// alreadyTells reports whether a workflow's own rows show a fault. The workflow may be nil.
func alreadyTells(wf *control.Workflow, fault string) bool {
	if wf == nil {
		return false
	}
	blockedByIt := wf.Blocked != nil && strings.HasPrefix(fault, wf.Blocked.Message)
	return blockedByIt || fault == wf.Record.Message
}

func deployed(a *control.Addons) string {
	list := strings.Join(a.Deployed, ", ")
	switch {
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

// PrintFollowed writes where a followed workflow stands, be it the network's or the add-ons'.
func PrintFollowed(w io.Writer, st *control.Status, now time.Time) {
	if st.Addons != nil {
		PrintAddons(w, st.Addons, now)
		return
	}
	PrintStatus(w, st, now)
}

// inEffect says what runs now that a followed workflow has ended.
func inEffect(st *control.Status) string {
	if st.Addons != nil {
		return deployed(st.Addons)
	}
	return network(st.Network)
}
