package names

import (
	"fmt"
	"strings"
)

const maxNames = 3

// Counted gives "node a", or "5 nodes (a, b, c and 2 more)".
func Counted(noun string, names []string) string {
	if len(names) == 1 {
		return noun + " " + names[0]
	}
	list := strings.Join(names[:min(len(names), maxNames)], ", ")
	if more := len(names) - maxNames; more > 0 {
		list += fmt.Sprintf(" and %d more", more)
	}
	return fmt.Sprintf("%d %ss (%s)", len(names), noun, list)
}
