// Package terminal writes lines, tables and JSON so that no text from a file or a cluster can steer a terminal.
package terminal

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

// Clean keeps text as text: whatever could steer a terminal is shown as an escape.
func Clean(text string) string {
	var clean strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			clean.WriteRune(r)
		} else {
			clean.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return clean.String()
}

// Line writes one cleaned line.
func Line(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, Clean(fmt.Sprintf(format, args...)))
}

// JSON writes an indented value. The encoder escapes only ASCII's control characters, and terminals know others.
func JSON(w io.Writer, value any) error {
	var encoded, clean strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for _, r := range encoded.String() {
		if r == '\n' || r > 0xffff || unicode.IsGraphic(r) {
			clean.WriteRune(r)
		} else {
			fmt.Fprintf(&clean, `\u%04x`, r)
		}
	}
	_, err := io.WriteString(w, clean.String())
	return err
}

// Table writes rows in aligned columns.
func Table(w io.Writer, rows [][]string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Clean(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // a strings.Builder cannot fail
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(w, strings.TrimRight(line, " \n"))
	}
}

// Count gives "1 node" or "3 nodes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Times gives "once", "twice" or "3 times".
func Times(n int) string {
	switch n {
	case 1:
		return "once"
	case 2:
		return "twice"
	}
	return Count(n, "time")
}
