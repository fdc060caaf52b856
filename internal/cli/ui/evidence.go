package ui

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/internal/terminal/markdown"
	"github.com/cnoctl/cnoctl/machine"
)

// Evidence is all that is on record of one workflow.
type Evidence struct {
	Cluster  *networkchange.Cluster
	Workflow *control.Workflow
	// Approved is the plan that it began with. WayBack is set if an abort has replaced that.
	Approved Plan
	WayBack  *Plan
}

// utc is a time as evidence gives it, the same for every reader.
func utc(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

func local(t time.Time) string { return t.Local().Format(time.DateTime) }

func stepName(step int, back bool) string {
	switch {
	case step == 0:
		return ""
	case back:
		return "back " + strconv.Itoa(step)
	}
	return strconv.Itoa(step)
}

// rebootsSoFar never passes the plan's figure off as a count.
func rebootsSoFar(wf *control.Workflow) string {
	switch {
	case wf.Reboots == nil:
		return "not counted"
	case !wf.Phase.Ended() && wf.RebootsPerNode > 0:
		return fmt.Sprintf("%d in finished rounds", *wf.Reboots)
	}
	return strconv.Itoa(*wf.Reboots)
}

func timelineRows(wf *control.Workflow, clock func(time.Time) string) (rows [][]string) {
	for _, entry := range control.Timeline(wf.Record) {
		what := string(entry.Action)
		switch {
		case entry.Pool == "":
		case entry.Action == machine.LogReleased:
			what += " the hold after pool " + entry.Pool
		default:
			what += " pool " + entry.Pool
		}
		rows = append(rows, []string{clock(entry.At), stepName(entry.Step, entry.Back), what, entry.By, terminal.Typed(entry.Detail)})
	}
	return rows
}

func timingRows(wf *control.Workflow, now time.Time) (rows [][]string) {
	for _, timing := range wf.Record.Timings {
		d := time.Duration(timing.Seconds * float64(time.Second))
		rows = append(rows, []string{stepName(timing.Step, timing.Back), string(timing.Phase), exactly(d)})
	}
	if !wf.Phase.Ended() {
		soFar := exactly(max(now.Sub(wf.Record.PhaseSince), 0)) + " so far"
		rows = append(rows, []string{stepName(wf.Step, wf.Record.Aborting()), string(wf.Phase), soFar})
	}
	return rows
}

func (e Evidence) planTitle() string {
	if e.Workflow.Record.Approved {
		return "The approved plan"
	}
	return "The plan, which nobody has approved"
}

// Markdown writes the evidence as a document.
func (e Evidence) Markdown(w io.Writer, now time.Time) {
	d, wf := markdown.New(w), e.Workflow
	d.Heading(1, "Workflow %s: %s", wf.ID, wf.Kind)
	d.Table(append(factsOf(e.Cluster, wf.Ticket), e.facts(now)...))
	d.Heading(2, "Timeline")
	d.Table(append([][]string{{"Time", "Step", "What", "Who", "Detail"}}, timelineRows(wf, utc)...))
	if len(wf.Proofs)+len(wf.Unproven) > 0 {
		d.Heading(2, "Proofs")
		e.writeProofs(d)
	}
	e.Approved.writeOutline(d, e.planTitle())
	if e.WayBack != nil {
		e.WayBack.writeOutline(d, "The way back")
	}
	writeCommit(d, wf.Commit)
	d.Heading(2, "Phases")
	d.Table(append([][]string{{"Step", "Phase", "Took"}}, timingRows(wf, now)...))
}

func (e Evidence) facts(now time.Time) [][]string {
	wf := e.Workflow
	rows := [][]string{{"Outcome", phase(wf)}, {"Requested by", wf.RequestedBy}}
	if wf.ApprovedBy != "" {
		rows = append(rows, []string{"Approved by", wf.ApprovedBy})
	}
	if abort := wf.Record.Abort; abort != nil {
		rows = append(rows, []string{"Aborted by", fmt.Sprintf("%s, at step %d, %s", abort.By, abort.Step, Doing(abort.Phase))})
	}
	rows = append(rows, []string{"Started", utc(wf.StartedAt)})
	if wf.Phase.Ended() {
		rows = append(rows, []string{"Ended", utc(wf.EndedAt)})
	}
	rows = append(rows, []string{"Took", elapsed(wf, now)}, []string{"Node reboots", rebootsSoFar(wf)})
	s := wf.Record.Schedule
	for _, part := range []struct {
		name string
		list []string
	}{{"Pool order", s.Order}, {"Hold after", s.HoldAfter}, {"Windows", s.Windows}} {
		if len(part.list) > 0 {
			rows = append(rows, []string{part.name, strings.Join(part.list, "; ")})
		}
	}
	return rows
}

func (e Evidence) writeProofs(d *markdown.Document) {
	rows := [][]string{{"Proof", "Step", "Result", "Time", "Detail"}}
	for _, proof := range e.Workflow.Proofs {
		result, at := string(proof.Outcome), ""
		if proof.Outcome == machine.ProofSkipped {
			result += " by " + proof.By
		}
		if !proof.At.IsZero() {
			at = utc(proof.At)
		}
		rows = append(rows, []string{proof.Name, strconv.Itoa(proof.Step), result, at, proof.Detail})
	}
	d.Table(rows)
	if unproven := e.Workflow.Unproven; len(unproven) > 0 {
		d.Paragraph("Not proven: %s.", strings.Join(unproven, "; "))
	}
}

func (p Plan) writeOutline(d *markdown.Document, title string) {
	d.Heading(2, "%s", title)
	d.Paragraph("%s, %s, %s.", p.Kind, terminal.Count(len(p.Steps), "step"), p.reboots(0))
	rows := [][]string{{"Step", "Does", "Notes"}}
	for i, step := range p.Steps {
		rows = append(rows, []string{strconv.Itoa(i + 1), step.Summary, strings.Join(p.stepFacts(i), " ")})
	}
	d.Table(rows)
	p.writeChanges(d, 3)
	p.writeWarnings(d, 3)
}

// HistoryMarkdown writes the list of workflows as a document.
func HistoryMarkdown(w io.Writer, cluster *networkchange.Cluster, history []*control.Workflow, now time.Time) {
	d := markdown.New(w)
	d.Heading(1, "Network changes")
	d.Table(factsOf(cluster, ""))
	if len(history) == 0 {
		d.Paragraph("No workflow is on record.")
	}
	rows := [][]string{{"ID", "Kind", "Outcome", "Started", "Took", "Node reboots", "Requested by", "Ticket"}}
	for _, wf := range history {
		rows = append(rows, historyRow(wf, utc, now))
	}
	d.Table(rows)
}

func historyRow(wf *control.Workflow, clock func(time.Time) string, now time.Time) []string {
	return []string{wf.ID, wf.Kind, phaseInList(wf), clock(wf.StartedAt), elapsed(wf, now), rebootsSoFar(wf), wf.RequestedBy, terminal.Typed(wf.Ticket)}
}
