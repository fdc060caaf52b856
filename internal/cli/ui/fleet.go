package ui

import (
	"cmp"
	"fmt"
	"io"
	"slices"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

const emptyCell = "-"

// PrintFleet writes a row for each cluster.
func PrintFleet(w io.Writer, fleet *control.Fleet) {
	rows := [][]string{{"CONTEXT", "STATE", "RELEASE", "OPERATOR", "NETWORK", "WORKFLOW", "DETAIL"}}
	for _, member := range fleet.Clusters {
		rows = append(rows, append([]string{member.Context, verdictWord(member.State)}, memberCells(member)...))
	}
	terminal.Table(w, rows)
}

func memberCells(member control.Member) []string {
	st := member.Status
	switch {
	case st == nil:
		return []string{emptyCell, emptyCell, emptyCell, emptyCell, member.Error}
	case st.Addons != nil && st.Addons.Plain:
		return []string{emptyCell, emptyCell, "not OpenShift", workflowCell(st.Foremost()), memberDetail(st)}
	}
	return []string{cmp.Or(st.Release, emptyCell), string(st.Operator), network(st.Network), workflowCell(st.Foremost()), memberDetail(st)}
}

func workflowCell(wf *control.Workflow) string {
	switch {
	case wf == nil:
		return emptyCell
	case wf.Phase.Ended():
		return fmt.Sprintf("%s %s", wf.Kind, wf.Phase)
	}
	return fmt.Sprintf("%s %d/%d", wf.Kind, wf.Step, wf.Steps)
}

// memberDetail is the one thing that a person should read first.
func memberDetail(st *control.Status) string {
	var causes []control.Cause
	if wf := st.Foremost(); wf != nil {
		causes = wf.Causes
	}
	if i := slices.IndexFunc(causes, func(c control.Cause) bool { return c.Effect == control.Blocks }); i >= 0 {
		return causes[i].Message
	}
	details := []string{st.Degraded}
	if st.Addons != nil {
		details = append(details, st.Addons.Degraded)
	}
	for _, fault := range st.DegradedPools {
		details = append(details, fault.Message)
	}
	for _, cause := range causes {
		details = append(details, cause.Message)
	}
	details = append(details, st.Notes...)
	switch wf := st.Foremost(); {
	case st.Verdict == control.VerdictUnknown:
		details = append(details, "could not read "+st.Unread[0].What)
	case wf != nil && !wf.Phase.Ended():
		details = append(details, phase(wf))
	case st.Verdict != control.VerdictHealthy:
		details = append(details, st.VerdictReason)
	}
	return cmp.Or(details...)
}
