package ui

import (
	"io"

	"github.com/cnoctl/cnoctl/internal/config"
)

// PrintVerdict writes a file's verdict, and a line for each fault.
func PrintVerdict(w io.Writer, result config.Result) {
	summary := string(result.Verdict)
	if n := len(result.Errors); n > 0 {
		summary += ", " + Count(n, "error")
	}
	if n := len(result.Warnings); n > 0 {
		summary += ", " + Count(n, "warning")
	}
	Line(w, "%s", summary)
	for _, fault := range result.Errors {
		Line(w, "  error: %s", fault)
	}
	for _, fault := range result.Warnings {
		Line(w, "  warning: %s", fault)
	}
}
