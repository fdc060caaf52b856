package ui

import (
	"io"
	"strings"

	"github.com/cnoctl/cnoctl/internal/checks/plugincheck"
)

// PrintPluginReport writes each check, then what is wrong with files, then the totals.
func PrintPluginReport(w io.Writer, report plugincheck.Report) {
	for _, check := range report.Checks {
		result := strings.ReplaceAll(string(check.Result), "-", " ")
		if check.Result == plugincheck.Fail {
			result = strings.ToUpper(result)
		}
		Line(w, "%2d %-13s  %s (%s)", check.ID, result, check.Requirement, check.Level)
		Line(w, "%18s%s", "", check.Message)
		if check.Result == plugincheck.Fail {
			Line(w, "%18sfix: %s", "", check.Fix)
		}
	}
	broken := map[string]bool{}
	for _, problem := range report.Files {
		label := "note"
		if problem.Broken {
			label, broken[problem.File] = "error", true
		}
		Line(w, "%s: %s: %s", problem.Place(), label, problem.Message)
	}
	files := ""
	if len(broken) > 0 {
		files = "; " + Count(len(broken), "broken file")
	}
	Line(w, "%d passed, %d failed, %d not checkable%s.", report.Passed, report.Failed, report.NotCheckable, files)
}
