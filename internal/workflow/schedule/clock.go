package schedule

import (
	"slices"
	"time"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// Clock writes a time for people, in the zone that it has.
func Clock(t time.Time) string { return t.Format("Mon 2 Jan 15:04 MST") }

// FirstOpening returns when the first of some pools is inside a window: from itself, if one is already.
func (all Windows) FirstOpening(pools []string, from time.Time) time.Time {
	var openings []time.Time
	for _, pool := range pools {
		own := all.Of(pool)
		if len(own) == 0 {
			return from
		}
		if open, found := own.Starts(from, 0); found {
			openings = append(openings, later(from, open.Start))
		}
	}
	if len(openings) == 0 {
		return from
	}
	return slices.MinFunc(openings, time.Time.Compare)
}

// NextChange returns the next time at which the clock alone lets a pool start or stops it; zero if it never does.
func NextChange(s machine.Schedule, now time.Time) time.Time {
	windows, err := ParseWindows(s.Windows)
	if err != nil {
		return time.Time{}
	}
	var changes []time.Time
	for _, w := range windows {
		open, found := windows.Of(w.Pool).Starts(now, NodeTime(s))
		if found && open.Start.After(now) {
			changes = append(changes, open.Start)
		} else if found {
			changes = append(changes, open.End)
		}
	}
	if len(changes) == 0 {
		return time.Time{}
	}
	return slices.MinFunc(changes, time.Time.Compare)
}

// InZone returns a time in the zone of a schedule's first window, or else in UTC.
func InZone(s machine.Schedule, t time.Time) time.Time {
	windows, err := ParseWindows(s.Windows)
	if err != nil || len(windows) == 0 {
		return t.UTC()
	}
	return t.In(windows[0].zone)
}

// Unusable is the mark for stored windows that this runner cannot follow.
func Unusable(err error) *machine.Mark {
	return &machine.Mark{
		Cause:   names.CauseUnsupported,
		Message: "no node starts, because of " + err.Error(),
		Next:    "cnoctl resume --window WINDOW",
	}
}
