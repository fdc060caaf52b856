package ui

import (
	"io"
	"strings"

	"github.com/cnoctl/cnoctl/internal/checks/plugincheck"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// PrintPluginReport writes each check, then what is wrong with files, then the totals.
func PrintPluginReport(w io.Writer, report plugincheck.Report) {
	for _, check := range report.Checks {
		result := strings.ReplaceAll(string(check.Result), "-", " ")
		if check.Result == plugincheck.Fail {
			result = strings.ToUpper(result)
		}
		terminal.Line(w, "%2d %-13s  %s (%s)", check.ID, result, check.Requirement, check.Level)
		terminal.Line(w, "%18s%s", "", check.Message)
		if check.Result == plugincheck.Fail {
			terminal.Line(w, "%18sfix: %s", "", check.Fix)
		}
	}
	broken := map[string]bool{}
	for _, problem := range report.Files {
		label := "note"
		if problem.Broken {
			label, broken[problem.File] = "error", true
		}
		terminal.Line(w, "%s: %s: %s", problem.Place(), label, problem.Message)
	}
	files := ""
	if len(broken) > 0 {
		files = "; " + terminal.Count(len(broken), "broken file")
	}
	terminal.Line(w, "%d passed, %d failed, %d not checkable%s.", report.Passed, report.Failed, report.NotCheckable, files)
}
