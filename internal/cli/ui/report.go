package ui

import (
	"io"

	"github.com/cnoctl/cnoctl/internal/checks/preflight"
)

// PrintReport writes a preflight's findings, then its verdict.
func PrintReport(w io.Writer, report preflight.Report) {
	tally := printFindings(w, report)
	verdict := "Ready"
	if !report.Ready {
		verdict = "Not ready"
	}
	Line(w, "%s for a change that reboots nodes: %s.", verdict, tally)
}

// printFindings returns their tally, for the verdict.
func printFindings(w io.Writer, report preflight.Report) string {
	for _, f := range report.Findings {
		Line(w, "%s %s: %s", f.Severity, f.Cause, f.Message)
		Line(w, "  next: %s", f.Next)
	}
	return Count(len(report.Of(preflight.Blocker)), "blocker") + ", " + Count(len(report.Of(preflight.Warning)), "warning")
}
