package offline

import (
	"io"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// printVerdict writes a file's verdict, and a line for each fault.
func printVerdict(w io.Writer, result config.Result) {
	summary := string(result.Verdict)
	if n := len(result.Errors); n > 0 {
		summary += ", " + terminal.Count(n, "error")
	}
	if n := len(result.Warnings); n > 0 {
		summary += ", " + terminal.Count(n, "warning")
	}
	terminal.Line(w, "%s", summary)
	for _, fault := range result.Errors {
		terminal.Line(w, "  error: %s", fault)
	}
	for _, fault := range result.Warnings {
		terminal.Line(w, "  warning: %s", fault)
	}
}
