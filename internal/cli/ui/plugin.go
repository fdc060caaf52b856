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
		padding := len("not checkable") - len(result)
		switch check.Result {
		case plugincheck.Fail:
			result = terminal.Bad(strings.ToUpper(result))
		case plugincheck.Pass:
			result = terminal.Good(result)
		}
		terminal.Line(w, "%2d %s%*s  %s (%s)", check.ID, result, padding, "", check.Requirement, check.Level)
		terminal.Line(w, "%18s%s", "", check.Message)
		if check.Result == plugincheck.Fail {
			terminal.Line(w, "%18sfix: %s", "", check.Fix)
		}
	}
	broken := map[string]bool{}
	var errors, notes []string
	for _, problem := range report.Files {
		if problem.Broken {
			broken[problem.File] = true
			errors = append(errors, problem.Place()+": "+terminal.Bad("error")+": "+problem.Message)
		} else {
			notes = append(notes, problem.Place()+": note: "+problem.Message)
		}
	}
	terminal.Lines(w, "", errors)
	terminal.Lines(w, "", notes)
	files := ""
	if len(broken) > 0 {
		files = "; " + terminal.Count(len(broken), "broken file")
	}
	terminal.Line(w, "%d passed, %d failed, %d not checkable%s.", report.Passed, report.Failed, report.NotCheckable, files)
}
