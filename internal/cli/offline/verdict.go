package offline

import (
	"io"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// printVerdict writes a file's verdict, and a line for each of its first faults.
func printVerdict(w io.Writer, result VerdictResult, failsStrictly bool) {
	summary := terminal.Bad(string(result.Verdict))
	if result.Verdict == config.OK {
		summary = terminal.Good(string(result.Verdict))
	}
	if n := len(result.Errors); n > 0 {
		summary += ", " + terminal.Count(n, "error")
	}
	if n := len(result.Warnings); n > 0 {
		summary += ", " + terminal.Count(n, "warning")
	}
	if failsStrictly {
		summary += ", which --strict does not allow"
	}
	terminal.Line(w, "%s", summary)
	terminal.Lines(w, "  error: ", result.Errors)
	terminal.Lines(w, "  warning: ", result.Warnings)
	terminal.Lines(w, "  note: ", result.Notes)
	if migration := result.Migration; migration != nil {
		terminal.Line(w, "Safe by a migration, which cnoctl apply runs: %s, %s per node",
			migration.Kind, terminal.Count(migration.RebootsPerNode, "reboot"))
		for i, step := range migration.Steps {
			terminal.Line(w, "  %d. %s", i+1, step)
		}
		terminal.Lines(w, "  note: ", migration.Warnings)
	}
}
