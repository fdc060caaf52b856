package ui

import (
	"cmp"
	"io"
	"slices"
	"strconv"

	"github.com/cnoctl/cnoctl/internal/checks/mtucheck"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

const maxMTURows = 20

// PrintMTUs writes a row for each set of nodes with the same figures, then the findings and the verdict.
func PrintMTUs(w io.Writer, report mtucheck.Report) {
	type group struct {
		figures, nodes []string
	}
	var groups []group
	for _, node := range report.Nodes {
		figures := slices.Concat(figuresOf(node.Host), figuresOf(node.Pod))
		i := slices.IndexFunc(groups, func(g group) bool { return slices.Equal(g.figures, figures) })
		if i < 0 {
			i, groups = len(groups), append(groups, group{figures: figures})
		}
		groups[i].nodes = append(groups[i].nodes, node.Name)
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(len(b.nodes), len(a.nodes)) })
	rows := [][]string{{"HOST MTU", "ROUTE", "PATH", "POD MTU", "ROUTE", "PATH", "ON"}}
	for _, g := range groups[:min(len(groups), maxMTURows)] {
		rows = append(rows, append(g.figures, names.Counted("node", g.nodes)))
	}
	terminal.Table(w, rows)
	if more := len(groups) - maxMTURows; more > 0 {
		terminal.Line(w, "and %s; -o json has them all", terminal.Count(more, "more row"))
	}
	tally := printNodeFindings(w, report.Findings)
	if report.Simulated {
		terminal.Line(w, "These figures come from the sandbox's simulator: no packet was sent.")
	}
	verdict := "passed"
	if !report.OK {
		verdict = "failed"
	}
	terminal.Line(w, "The MTU check of %s %s: %s.", terminal.Count(len(report.Nodes), "node"), verdict, tally)
}

// printNodeFindings writes a node check's findings as the preflight's are written, and returns their tally.
func printNodeFindings(w io.Writer, findings []nodetask.Finding) string {
	var report preflight.Report
	for _, f := range findings {
		report.Findings = append(report.Findings, preflight.Finding{
			Severity: preflight.Severity(f.Severity), Cause: f.Cause, Message: f.Message, Next: f.Next,
		})
	}
	return printFindings(w, report)
}

func figuresOf(e *mtucheck.Endpoint) []string {
	if e == nil {
		return []string{"?", "?", "?"}
	}
	path := "-"
	if len(e.Paths) > 0 {
		path = strconv.Itoa(e.Widest())
	}
	return []string{strconv.Itoa(e.MTU), strconv.Itoa(e.RouteMTU), path}
}
