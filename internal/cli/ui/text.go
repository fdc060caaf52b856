// Package ui shows plans, status and progress to people.
package ui

import (
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"
)

func took(d time.Duration) string { return duration.HumanDuration(max(d, 0)) }

// shorten cuts text to a number of characters.
func shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:max(limit-3, 0)]) + "..."
	}
	return text
}

// wrap breaks a line between words where it can, and indents what follows. The width must leave room for that.
func wrap(line string, width int) (rows []string) {
	const indent = "    "
	rest := []rune(line)
	for len(rest) > width {
		end := width
		for end > width/2 && rest[end] != ' ' {
			end--
		}
		if rest[end] != ' ' {
			end = width
		}
		rows = append(rows, string(rest[:end]))
		rest = []rune(indent + strings.TrimLeft(string(rest[end:]), " "))
	}
	return append(rows, string(rest))
}
