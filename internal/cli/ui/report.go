package ui

import (
	"io"

	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// PrintReport writes a preflight's findings, then its verdict.
func PrintReport(w io.Writer, report preflight.Report) {
	tally := printFindings(w, report)
	verdict := "Ready"
	if !report.Ready {
		verdict = "Not ready"
	}
	terminal.Line(w, "%s for a change that reboots nodes: %s.", verdict, tally)
}

// printFindings returns their tally, for the verdict.
func printFindings(w io.Writer, report preflight.Report) string {
	for _, f := range report.Findings {
		terminal.Line(w, "%s %s: %s", f.Severity, f.Cause, f.Message)
		terminal.Line(w, "  next: %s", f.Next)
	}
	blockers, warnings := report.Of(preflight.Blocker), report.Of(preflight.Warning)
	return terminal.Count(len(blockers), "blocker") + ", " + terminal.Count(len(warnings), "warning")
}
