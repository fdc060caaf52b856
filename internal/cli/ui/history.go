package ui

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/machine"
)

// PrintHistory writes a line for each workflow.
func PrintHistory(w io.Writer, history []*control.Workflow, now time.Time) {
	if len(history) == 0 {
		terminal.Line(w, "No workflow is on record.")
		return
	}
	rows := [][]string{{"ID", "KIND", "PHASE", "STARTED", "TOOK", "REBOOTS", "REQUESTED BY", "TICKET"}}
	for _, wf := range history {
		rows = append(rows, historyRow(wf, local, now))
	}
	terminal.Table(w, rows)
}

func phaseInList(wf *control.Workflow) string {
	if wf.Phase == machine.Succeeded && len(wf.Unproven) > 0 {
		return string(wf.Phase) + " (not proven)"
	}
	return string(wf.Phase)
}

func elapsed(wf *control.Workflow, now time.Time) string {
	if wf.Phase.Ended() {
		now = wf.EndedAt
	}
	return took(now.Sub(wf.StartedAt))
}

// Print writes the evidence as text.
func (e Evidence) Print(w io.Writer, now time.Time) {
	wf := e.Workflow
	terminal.Table(w, slices.Concat(clusterRows(e.Cluster), workflowRows(wf, now), [][]string{
		{"Requested by:", wf.RequestedBy}, {"Took:", elapsed(wf, now)}, {"Node reboots:", rebootsSoFar(wf)},
	}))
	if wf.ApprovedBy != "" {
		terminal.Line(w, "Approved by %s", wf.ApprovedBy)
	}
	terminal.Line(w, "")
	terminal.Table(w, append([][]string{{"TIME", "STEP", "WHAT", "WHO", "DETAIL"}}, timelineRows(wf, local)...))
	if len(e.Approved.Steps) > 0 {
		terminal.Line(w, "")
		if e.WayBack != nil {
			terminal.Line(w, "%s:", e.planTitle())
		}
		e.Approved.Print(w, 0, now)
	}
	if e.WayBack != nil {
		terminal.Line(w, "")
		terminal.Line(w, "The way back:")
		e.WayBack.Print(w, 0, now)
	}
	if timings := timingRows(wf, now); len(timings) > 0 {
		terminal.Line(w, "")
		terminal.Table(w, append([][]string{{"STEP", "PHASE", "TOOK"}}, timings...))
	}
	PrintCommit(w, wf.Commit)
}

// exactly keeps fractions of a second for short times alone.
func exactly(d time.Duration) string {
	if d >= 10*time.Second {
		return d.Round(time.Second).String()
	}
	return d.Round(10 * time.Millisecond).String()
}

// Outcome says in one line how a workflow ended, or that it goes on.
func Outcome(st *control.Status, now time.Time) string {
	wf := st.Workflow
	switch {
	case wf == nil:
		return "Written. The operator has not yet started a workflow for it."
	case wf.Phase == machine.Succeeded && len(wf.Unproven) > 0:
		return fmt.Sprintf("%s %s Succeeded in %s: %s. Not proven: %s",
			wf.Kind, wf.ID, elapsed(wf, now), inEffect(st), strings.Join(wf.Unproven, "; "))
	case wf.Phase == machine.Succeeded:
		return fmt.Sprintf("%s %s Succeeded in %s: %s", wf.Kind, wf.ID, elapsed(wf, now), inEffect(st))
	case wf.Phase == machine.Aborted:
		return fmt.Sprintf("%s %s Aborted, and undone: %s", wf.Kind, wf.ID, inEffect(st))
	case wf.Phase.Ended():
		return fmt.Sprintf("%s %s %s", wf.Kind, wf.ID, phase(wf))
	}
	return fmt.Sprintf("%s %s is at step %d of %d, %s", wf.Kind, wf.ID, wf.Step, wf.Steps, phase(wf))
}
