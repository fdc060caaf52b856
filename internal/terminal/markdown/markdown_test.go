package markdown

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTextNeverBecomesMarkup(t *testing.T) {
	var out strings.Builder
	d := New(&out)
	d.Heading(1, "%s", "a\n# b")
	d.Paragraph("%s", "1. <img src=x> [a](b)")
	d.List([]string{"- *a*", "    `b`", "10.0.0.0/8"})
	d.List(nil)
	d.Table([][]string{{"Key", "Value"}, {`a\|b`, "&amp;"}})
	d.Code("sh", "```\n\x1b[2J")
	want := strings.Join([]string{
		`# a\\n\# b`, "",
		`1\. \<img src=x\> \[a\](b)`, "",
		`- \- \*a\*`, "- \\`b\\`", "- 10.0.0.0/8", "",
		"| Key | Value |", "|---|---|", `| a\\\|b | \&amp; |`, "",
		"````sh", "```", `\x1b[2J`, "````", "",
	}, "\n")
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}
