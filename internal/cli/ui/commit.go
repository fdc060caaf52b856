package ui

import (
	"io"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/internal/terminal/markdown"
	"github.com/cnoctl/cnoctl/internal/workflow/commit"
)

// PrintOutcome ends a command that has followed a workflow. The outcome comes last, since what to commit can fill the screen.
func PrintOutcome(w io.Writer, st *control.Status, now time.Time) {
	if st.Workflow != nil && len(st.Workflow.Commit) > 0 {
		PrintCommit(w, st.Workflow.Commit)
		terminal.Line(w, "")
	}
	terminal.Line(w, "%s", Outcome(st, now))
}

// PrintCommit says what Git must hold, if the change has altered that.
func PrintCommit(w io.Writer, objects commit.Objects) {
	if len(objects) == 0 {
		return
	}
	terminal.Line(w, "")
	terminal.Line(w, "If this cluster is run from Git, commit this:")
	for line := range strings.SplitSeq(commitText(objects), "\n") {
		terminal.Verbatim(w, line)
	}
}

func writeCommit(d *markdown.Document, objects commit.Objects) {
	if len(objects) > 0 {
		d.Heading(2, "What to commit")
		d.Code("yaml", commitText(objects))
	}
}

func commitText(objects commit.Objects) string {
	text, err := objects.YAML()
	if err != nil {
		return "# " + err.Error()
	}
	return strings.TrimSuffix(text, "\n")
}
