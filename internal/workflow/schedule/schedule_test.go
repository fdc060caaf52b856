package schedule

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/machine"
)

func utc(t *testing.T, text string) time.Time {
	t.Helper()
	parsed, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestWhenANodeMayStart(t *testing.T) {
	const nights = "Mon-Fri 22:00-02:00 Europe/Berlin"
	// Times are in UTC, and a node takes 30 minutes. 5 January 2026 is a Monday.
	// Berlin's clocks go from 02:00 to 03:00 on 29 March, and from 03:00 to 02:00 on 25 October.
	for _, c := range []struct{ name, windows, now, first, last string }{
		{"before it opens", nights, "2026-01-05 12:00", "2026-01-05 21:00", "2026-01-06 00:30"},
		{"past midnight", nights, "2026-01-06 00:29", "2026-01-05 21:00", "2026-01-06 00:30"},
		{"open, but too late to finish", nights, "2026-01-06 00:30", "2026-01-06 21:00", "2026-01-07 00:30"},
		{"Friday's runs into Saturday", nights, "2026-01-09 23:30", "2026-01-09 21:00", "2026-01-10 00:30"},
		{"Sunday's does not run into Monday", nights, "2026-01-11 23:30", "2026-01-12 21:00", "2026-01-13 00:30"},
		{"summer time", nights, "2026-03-28 12:00", "2026-03-30 20:00", "2026-03-30 23:30"},
		{"a night that loses an hour", "Sat 22:00-06:00 Europe/Berlin", "2026-03-28 12:00", "2026-03-28 21:00", "2026-03-29 03:30"},
		{"a night that gains an hour", "Sat 22:00-06:00 Europe/Berlin", "2026-10-24 12:00", "2026-10-24 20:00", "2026-10-25 04:30"},
		{"it closes at a skipped time", "Sat 22:00-02:30 Europe/Berlin", "2026-03-28 12:00", "2026-03-28 21:00", "2026-03-29 00:30"},
		{"it opens at a skipped time", "Sun 02:30-05:00 Europe/Berlin", "2026-03-28 12:00", "2026-03-29 01:00", "2026-03-29 02:30"},
		{"it closes at a repeated time", "Sat 22:00-02:30 Europe/Berlin", "2026-10-24 12:00", "2026-10-24 20:00", "2026-10-25 00:00"},
		{"all of it is skipped", "Sun 02:00-03:00 Europe/Berlin", "2026-03-22 12:00", "2026-04-05 00:00", "2026-04-05 00:30"},
		{"a skipped time in the west", "Sun 00:00-02:30 America/New_York", "2026-03-07 12:00", "2026-03-08 05:00", "2026-03-08 06:30"},
		{"the zone's day counts", "Mon 08:00-10:00 Pacific/Auckland", "2026-01-04 12:00", "2026-01-04 19:00", "2026-01-04 20:30"},
		{"no zone, and a range over the weekend", "fri-MON 1:00-2:00", "2026-01-04 12:00", "2026-01-05 01:00", "2026-01-05 01:30"},
		{"days that touch", "Sat,Sun 00:00-24:00", "2026-01-10 23:50", "2026-01-10 00:00", "2026-01-11 23:30"},
		{"windows that overlap", "Mon 10:00-14:00;Mon 11:00-12:00;Mon 13:00-15:00", "2026-01-05 11:45", "2026-01-05 10:00", "2026-01-05 14:30"},
		{"a pool's own replace the others", nights + ";gpu=Sat 08:00-20:00", "2026-01-05 22:00", "2026-01-10 08:00", "2026-01-10 19:30"},
	} {
		windows, err := ParseWindows(strings.Split(c.windows, ";"))
		if err != nil {
			t.Fatal(err)
		}
		got, found := windows.Of("gpu").Starts(utc(t, c.now), 30*time.Minute)
		if !found || !got.Start.Equal(utc(t, c.first)) || !got.End.Equal(utc(t, c.last)) {
			t.Errorf("%s: from %s to %s, want %s to %s", c.name, got.Start.UTC(), got.End.UTC(), c.first, c.last)
		}
	}
}

func TestABadScheduleIsNamed(t *testing.T) {
	pools := []string{"arbiter", "master", "spare", "worker"}
	window := func(text string) machine.Schedule { return machine.Schedule{Windows: []string{text}} }
	order := func(order, holds string) machine.Schedule {
		return machine.Schedule{Order: strings.Fields(order), HoldAfter: strings.Fields(holds)}
	}
	for _, c := range []struct {
		schedule machine.Schedule
		want     string
	}{
		{window("spare=Mon-Sun 00:00-24:00 Asia/Tokyo"), ""},
		{order("spare worker master", "worker"), ""},
		{window("Mon 22:00-02:00 Europe/Berln"), `"Europe/Berln" is not a time zone`},
		{window("Mon 22:00-02:00 Local"), "not a time zone"},
		{window("Monday 22:00-02:00"), `"Monday" is not one of`},
		{window("Mon, 22:00-02:00"), `"" is not one of`},
		{window("22:00-02:00"), "write it as"},
		{window("Mon 22:00-25:00"), "not two times of day"},
		{window("Mon 24:00-02:00"), "not two times of day"},
		{window("Mon 22:00"), "not two times of day"},
		{window("Mon 22:00-22:00"), "closes when it opens"},
		{window("=Mon 22:00-02:00"), "no pool is named"},
		{window("gpu=Mon 22:00-02:00"), `no machine config pool "gpu"`},
		{window("Mon 23:55-00:10"), "it lasts 15m, and one node is taken to need 15m"},
		{window(strings.Repeat("Mon,", 60) + "Tue 01:00-02:00"), "characters long"},
		{machine.Schedule{Windows: slices.Repeat([]string{"Mon 01:00-02:00"}, 65)}, "65 times"},
		{order("gpu", ""), `no machine config pool "gpu"; the cluster has ` + strings.Join(pools, ", ")},
		{order("worker worker", ""), "twice"},
		{order("arbiter", ""), "only after the masters"},
		{order("worker", "master"), "not in --pool-order"},
		{order("spare", "spare"), "has no nodes"},
		{order("master arbiter worker", "worker"), "no node follows"},
	} {
		got := strings.Join(Check(c.schedule, pools, []string{"arbiter", "master", "worker"}), "; ")
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%+v: got %q, want %q", c.schedule, got, c.want)
		}
	}
}

func TestTheForecastFollowsTheSchedule(t *testing.T) {
	pools := []Pool{{Name: "gpu", Nodes: 2, AtOnce: 1}, {Name: "master", Nodes: 3, AtOnce: 1}, {Name: "worker", Nodes: 9, AtOnce: 2}}
	const nights = "Mon-Fri 22:00-02:00"
	// It is Monday noon and a node takes 45 minutes, so five waves fit a night.
	for _, c := range []struct {
		name           string
		order, windows []string
		rounds, done   int
		end            string
		waves          time.Duration
	}{
		{"all at once", nil, nil, 2, 0, "2026-01-05 19:30", 10},
		{"in order", []string{"master"}, nil, 1, 0, "2026-01-05 18:00", 8},
		{"one night", nil, []string{nights}, 1, 0, "2026-01-06 01:45", 5},
		{"in order, by night", []string{"master"}, []string{nights}, 1, 0, "2026-01-07 00:15", 8},
		{"each round awaits Saturday", nil, []string{nights, "gpu=Sat 08:00-09:45"}, 2, 0, "2026-01-17 09:30", 10},
		{"the first round is half done", nil, nil, 2, 8, "2026-01-05 18:00", 8},
	} {
		pools[2].Done = c.done
		s := machine.Schedule{Order: c.order, Windows: c.windows, NodeTime: 45 * time.Minute}
		got, err := Predict(s, pools, c.rounds, utc(t, "2026-01-05 12:00"))
		if err != nil || !got.End.Equal(utc(t, c.end)) || got.Working != c.waves*s.NodeTime {
			t.Errorf("%s: it ends %s after %s of work (%v), want %s after %s", c.name, got.End, got.Working, err, c.end, c.waves*s.NodeTime)
		}
	}
}

func TestTheNextChangeIsTheNearestOfAnyPool(t *testing.T) {
	s := machine.Schedule{Windows: []string{"Mon 22:00-02:00", "gpu=Mon 23:00-23:30"}, NodeTime: 10 * time.Minute}
	now := utc(t, "2026-01-05 12:00")
	for _, want := range []string{"2026-01-05 22:00", "2026-01-05 23:00", "2026-01-05 23:20", "2026-01-06 01:50", "2026-01-12 22:00"} {
		if now = NextChange(s, now); !now.Equal(utc(t, want)) {
			t.Fatalf("got %s, want %s", now, want)
		}
	}
	if next := NextChange(machine.Schedule{Order: []string{"gpu"}}, now); !next.IsZero() {
		t.Errorf("without windows: %s", next)
	}
}
