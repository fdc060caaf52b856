// Package ui shows plans, status and progress to people.
package ui

import (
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
