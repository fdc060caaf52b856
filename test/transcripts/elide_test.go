//go:build unix

package transcripts_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

const gap = "..."

// elideLike leaves out of fresh output what the page left out of the old. If the output has changed,
// each gap is put between the lines that are most like its old neighbours.
func elideLike(old, fresh []string) []string {
	if !slices.Contains(old, gap) {
		return fresh
	}
	if isExcerpt(old, fresh) {
		return old
	}
	var kept []string
	for i, line := range old {
		if line != gap {
			continue
		}
		from, to := 0, len(fresh)
		if i > 0 {
			from = mostLike(old[i-1], fresh) + 1
		}
		if i+1 < len(old) {
			to = from + mostLike(old[i+1], fresh[from:])
		}
		if lostItsPlace := i > 0 && from == 0 || to <= from; !lostItsPlace {
			kept, fresh = append(append(kept, fresh[:from]...), gap), fresh[to:]
		}
	}
	return append(kept, fresh...)
}

// isExcerpt reports whether shown is the whole output, but for gaps of one line or more.
func isExcerpt(shown, whole []string) bool {
	pattern := ""
	for _, line := range shown {
		if line == gap {
			pattern += `(?:.*\n)+`
		} else {
			pattern += regexp.QuoteMeta(line) + `\n`
		}
	}
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(strings.Join(whole, "\n") + "\n")
}

// mostLike returns the first line with the largest share of words in common, or -1 if none has a third.
func mostLike(wanted string, lines []string) int {
	best, bestShare := -1, 1.0/3
	for i, line := range lines {
		if line == wanted {
			return i
		}
		words, others := strings.Fields(wanted), strings.Fields(line)
		most := max(len(words), len(others), 1)
		common := slices.DeleteFunc(words, func(word string) bool { return !slices.Contains(others, word) })
		if share := float64(len(common)) / float64(most); share > bestShare {
			best, bestShare = i, share
		}
	}
	return best
}

func TestGapsKeepTheirPlacesAndHideNoChangeToAShownLine(t *testing.T) {
	for _, c := range []struct{ old, fresh, want string }{
		{"a|b", "a|c", "a|c"},
		{"a|...|d", "a|b|c|d", "a|...|d"},
		{"...|c|...", "a|b|c|d", "...|c|..."},
		{"took 5 minutes|...|d", "took 6 minutes|b|d", "took 6 minutes|...|d"},
		{"a|...|d", "new|a|b|d|last", "new|a|...|d|last"},
		{"a|...|d", "a|d", "a|d"},
		{"gone|...|d", "a|b|d", "a|b|d"},
		{"a|...|gone", "a|b|d", "a|b|d"},
	} {
		if got := strings.Join(elideLike(strings.Split(c.old, "|"), strings.Split(c.fresh, "|")), "|"); got != c.want {
			t.Errorf("%s, and now %s: got %s, want %s", c.old, c.fresh, got, c.want)
		}
	}
}
