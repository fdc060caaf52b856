package ui

import (
	"io"

	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// PrintReport writes a preflight's findings, then its verdict.
func PrintReport(w io.Writer, report preflight.Report) {
	tally := printFindings(w, report)
	verdict := terminal.Good("Ready")
	if !report.Ready {
		verdict = terminal.Bad("Not ready")
	}
	terminal.Line(w, "%s for a change that reboots nodes: %s.", verdict, tally)
}

// printFindings returns their tally, for the verdict.
func printFindings(w io.Writer, report preflight.Report) string {
	// Each severity is cut short by itself, so that no number of warnings can hide a blocker.
	seen := map[preflight.Severity]int{}
	for _, f := range report.Findings {
		if seen[f.Severity]++; seen[f.Severity] > maxGroups {
			continue
		}
		severity := terminal.Attention(string(f.Severity))
		if f.Severity == preflight.Blocker {
			severity = terminal.Bad(string(f.Severity))
		}
		terminal.Line(w, "%s %s: %s", severity, f.Cause, f.Message)
		terminal.Line(w, "  next: %s", f.Next)
	}
	blockers, warnings := report.Of(preflight.Blocker), report.Of(preflight.Warning)
	printOmitted(w, len(blockers), "more blocker")
	printOmitted(w, len(warnings), "more warning")
	return terminal.Count(len(blockers), "blocker") + ", " + terminal.Count(len(warnings), "warning")
}
