package mco

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	maxReason = 300 // characters
	// buckets is how many steps of a pool's count a Verdict's Key tells apart.
	buckets = 32
)

// TallyKeyPrefix starts the Key of each Verdict whose Message only counts nodes, as Progress does too.
const TallyKeyPrefix = "tally:"

// tally is a verdict that gives each pool's count, such as "pool worker 3/24".
// Where there are too many pools to name, the unfinished ones come first.
func tally(pools []*pool, arrived memberTest) Verdict {
	type count struct {
		name        string
		done, total int
	}
	counts := make([]count, len(pools))
	for i, p := range pools {
		counts[i] = count{p.Name, countIn(p, arrived), len(p.members)}
	}
	if len(counts) > names.Shown {
		counts = append(
			filter(counts, func(c count) bool { return c.done < c.total }),
			filter(counts, func(c count) bool { return c.done == c.total })...)
	}
	var exact, coarse []string
	for _, c := range counts {
		exact = append(exact, fmt.Sprintf("pool %s %d/%d", c.name, c.done, c.total))
		steps := min(c.total, buckets)
		coarse = append(coarse, fmt.Sprintf("pool %s %d/%d", c.name, c.done*steps/c.total, steps))
	}
	return Verdict{Message: names.Few(exact), Key: TallyKeyPrefix + names.Few(coarse)}
}

// counted gives "node a" or "nodes a, b".
func counted(noun string, items []string) string {
	if len(items) > 1 {
		noun += "s"
	}
	return noun + " " + names.Few(items)
}

// because adds the MCO's reason to a message, if it gave one.
func because(message, reason string) string {
	if reason = oneLine(reason); reason == "" {
		return message
	}
	return message + ": " + reason
}

// oneLine makes another program's text short and safe to print.
func oneLine(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxReason {
		return string(line[:maxReason]) + "..."
	}
	return string(line)
}
