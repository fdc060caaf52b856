// Package terminal writes lines, tables, JSON and YAML so that no text from a file or a cluster can steer a terminal.
// On a Screen it also wraps and colours lines and tables.
package terminal

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
)

// Clean keeps text as text: whatever could steer a terminal is shown as an escape.
func Clean(text string) string { return render(text, false) }

func escape(text string) string {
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
