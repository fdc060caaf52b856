// Package schedule works out what a workflow's schedule means: when a pool's window is
// open, whose turn it is, and when a plan will finish. It is pure.
package schedule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // a runner's image may have no zones of its own
)

const day = 24 * time.Hour

// Window is a stretch of the wall clock that recurs each week.
type Window struct {
	// Pool is empty if the window is for every pool that has none of its own.
	Pool string
	// days holds the weekdays on which it opens.
	days [7]bool
	// opens and closes count from the midnight before it opens.
	opens, closes time.Duration
	zone          *time.Location
}

// ParseWindow reads "[POOL=]DAYS HH:MM-HH:MM [ZONE]".
func ParseWindow(text string) (Window, error) {
	w, err := parseWindow(text)
	if err != nil {
		return Window{}, fmt.Errorf("window %q: %w", text, err)
	}
	return w, nil
}

func parseWindow(text string) (w Window, err error) {
	if pool, rest, named := strings.Cut(text, "="); named {
		w.Pool, text = strings.TrimSpace(pool), rest
		if w.Pool == "" {
			return w, errors.New("no pool is named before the =")
		}
	}
	fields := strings.Fields(text)
	if len(fields) < 2 || len(fields) > 3 {
		return w, errors.New("write it as [POOL=]DAYS HH:MM-HH:MM [ZONE], such as 'Mon-Fri 22:00-02:00 Europe/Berlin'")
	}
	if w.days, err = parseDays(fields[0]); err != nil {
		return w, err
	}
	if w.opens, w.closes, err = parseHours(fields[1]); err != nil {
		return w, err
	}
	w.zone = time.UTC
	if len(fields) == 3 {
		w.zone, err = parseZone(fields[2])
	}
	return w, err
}

// parseDays reads a list of days and ranges, such as "Mon-Wed,Sat". A range may run over the weekend.
func parseDays(text string) (days [7]bool, err error) {
	for part := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, err := parseDay(from)
		if err != nil {
			return days, err
		}
		last, err := parseDay(to)
		if err != nil {
			return days, err
		}
		for d := first; d != last; d = (d + 1) % 7 {
			days[d] = true
		}
		days[last] = true
	}
	return days, nil
}

func parseDay(text string) (time.Weekday, error) {
	for d := time.Sunday; d <= time.Saturday; d++ {
		if strings.EqualFold(text, d.String()[:3]) {
			return d, nil
		}
	}
	return 0, fmt.Errorf("%q is not one of Mon, Tue, Wed, Thu, Fri, Sat and Sun", text)
}

func parseHours(text string) (opens, closes time.Duration, err error) {
	from, to, _ := strings.Cut(text, "-")
	opens, goodStart := parseClock(from)
	closes, goodEnd := parseClock(to)
	switch {
	case !goodStart || !goodEnd || opens == day:
		return 0, 0, fmt.Errorf("%q is not two times of day, such as 22:00-02:00", text)
	case opens == closes:
		return 0, 0, errors.New("it closes when it opens; a whole day is 00:00-24:00")
	case closes < opens:
		closes += day
	}
	return opens, closes, nil
}

func parseClock(text string) (time.Duration, bool) {
	if text == "24:00" {
		return day, true
	}
	t, err := time.Parse("15:04", text)
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute, err == nil
}

func parseZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	// These two would mean something else on each runner.
	ofThisMachine := name == "Local" || name == "localtime"
	if err != nil || ofThisMachine {
		return nil, fmt.Errorf("%q is not a time zone; use a name such as Europe/Berlin or UTC", name)
	}
	return zone, nil
}

// Span is a stretch of time, without its end.
type Span struct{ Start, End time.Time }

// lookAhead is how many days are searched for an opening. A change of the clocks can spoil one week's, but not two.
const lookAhead = 15

// spans lists the window's openings from the day before a time on.
func (w Window) spans(from time.Time) (all []Span) {
	year, month, today := from.In(w.zone).Date()
	for offset := -1; offset <= lookAhead; offset++ {
		midnight := time.Date(year, month, today+offset, 0, 0, 0, 0, time.UTC)
		if w.days[midnight.Weekday()] {
			all = append(all, Span{firstReading(midnight.Add(w.opens), w.zone), firstReading(midnight.Add(w.closes), w.zone)})
		}
	}
	return all
}

// firstReading returns the first instant at which a zone's clocks show a time, given as if in UTC,
// or jump past it. time.Date makes no promise for a time that is skipped or repeated.
func firstReading(wall time.Time, zone *time.Location) time.Time {
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	before, after := offsetAt(wall.Add(-day)), offsetAt(wall.Add(day))
	for _, offset := range []time.Duration{before, after} {
		if t := wall.Add(-offset); offsetAt(t) == offset {
			return t.In(zone)
		}
	}
	jump, _ := wall.Add(-before).In(zone).ZoneBounds()
	return jump
}

// Windows are all the windows of a schedule.
type Windows []Window

// ParseWindows reads each of a schedule's windows.
func ParseWindows(texts []string) (all Windows, err error) {
	for _, text := range texts {
		w, err := ParseWindow(text)
		if err != nil {
			return nil, err
		}
		all = append(all, w)
	}
	return all, nil
}

// Of returns a pool's own windows or, if it has none, those for every pool. With none at all, it may run at any time.
func (all Windows) Of(pool string) Windows {
	named := func(name string) Windows {
		return slices.DeleteFunc(slices.Clone(all), func(w Window) bool { return w.Pool != name })
	}
	if own := named(pool); len(own) > 0 {
		return own
	}
	return named("")
}

// Starts returns the present or next stretch of time in which a node can start and still finish
// in these windows. Windows that touch count as one. It reports false if none is long enough.
func (all Windows) Starts(from time.Time, nodeTime time.Duration) (Span, bool) {
	var spans []Span
	for _, w := range all {
		spans = append(spans, w.spans(from)...)
	}
	slices.SortFunc(spans, func(a, b Span) int { return a.Start.Compare(b.Start) })
	for i := 0; i < len(spans); {
		open := spans[i]
		for i++; i < len(spans) && !spans[i].Start.After(open.End); i++ {
			open.End = later(open.End, spans[i].End)
		}
		open.End = open.End.Add(-nodeTime)
		if open.End.After(later(open.Start, from)) {
			return open, true
		}
	}
	return Span{}, false
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
