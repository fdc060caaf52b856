package terminal

import (
	"fmt"
	"io"
	"slices"
	"strings"
)

// listLimit is how many entries of a list a person is shown.
const listLimit = 20

// Few cuts a long list of lines short, and ends it with a count of the rest.
func Few(lines []string) []string {
	// A count in place of one line would save nothing.
	if len(lines) <= listLimit+1 {
		return lines
	}
	return append(slices.Clone(lines[:listLimit]), fmt.Sprintf("... and %d more", len(lines)-listLimit))
}

// Names joins names with commas, and cuts a long list short with a count of the rest.
func Names(names []string) string {
	if len(names) <= listLimit+1 {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:listLimit], ", "), len(names)-listLimit)
}

// Lines writes a line for each entry of a list, after a prefix, and cuts a long list short as Few does.
func Lines[T any](w io.Writer, prefix string, entries []T) {
	lines := make([]string, len(entries))
	for i, entry := range entries {
		lines[i] = fmt.Sprint(entry)
	}
	for _, line := range Few(lines) {
		Line(w, "%s%s", prefix, line)
	}
}
