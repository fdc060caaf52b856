package names

import (
	"fmt"
	"strings"
)

// Shown is how many items of a list a message names.
const Shown = 3

// Few lists the first few items and counts the rest.
func Few(items []string) string {
	if len(items) <= Shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:Shown], ", "), len(items)-Shown)
}

// Counted gives "node a", or "5 nodes (a, b, c and 2 more)".
func Counted(noun string, names []string) string {
	if len(names) == 1 {
		return noun + " " + names[0]
	}
	return fmt.Sprintf("%d %ss (%s)", len(names), noun, Few(names))
}
