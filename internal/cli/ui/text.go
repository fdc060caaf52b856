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

// contrast shortens two texts so that the place where they begin to differ is kept.
func contrast(from, to string, limit int) (string, string) {
	a, b := []rune(from), []rune(to)
	common := 0
	for common < min(len(a), len(b)) && a[common] == b[common] {
		common++
	}
	if start := common - limit/4; start > 0 && max(len(a), len(b)) > limit {
		from, to = "..."+string(a[start:]), "..."+string(b[start:])
	}
	return shorten(from, limit), shorten(to, limit)
}
