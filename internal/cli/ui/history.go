package ui

import (
	"fmt"
	"io"
	"strconv"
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
	rows := [][]string{{"ID", "KIND", "PHASE", "STARTED", "TOOK", "REBOOTS", "REQUESTED BY"}}
	for _, wf := range history {
		rows = append(rows, []string{
			wf.ID, wf.Kind, phaseInList(wf), wf.StartedAt.Local().Format(time.DateTime), elapsed(wf, now),
			strconv.Itoa(wf.RebootsPerNode), wf.RequestedBy,
		})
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

// PrintWorkflow writes all that is on record of one workflow.
func PrintWorkflow(w io.Writer, wf *control.Workflow, plan Plan, now time.Time) {
	terminal.Table(w, append(workflowRows(wf, now), []string{"Requested by:", wf.RequestedBy}, []string{"Took:", elapsed(wf, now)}))
	if wf.ApprovedBy != "" {
		terminal.Line(w, "Approved by %s", wf.ApprovedBy)
	}
	if len(plan.Steps) == 0 {
		return
	}
	terminal.Line(w, "")
	plan.Print(w, 0, now)
	terminal.Line(w, "")
	rows := [][]string{{"STEP", "PHASE", "TOOK"}}
	for _, timing := range wf.Record.Timings {
		d := time.Duration(timing.Seconds * float64(time.Second))
		step := strconv.Itoa(timing.Step)
		if timing.Back {
			step = "back " + step
		}
		rows = append(rows, []string{step, string(timing.Phase), exactly(d)})
	}
	if !wf.Phase.Ended() {
		step := strconv.Itoa(wf.Step)
		if wf.Record.Aborting() {
			step = "back " + step
		}
		rows = append(rows, []string{step, string(wf.Phase), exactly(max(now.Sub(wf.Record.PhaseSince), 0)) + " so far"})
	}
	terminal.Table(w, rows)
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
