package gate

import (
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

func TestAScheduleSaysWhyAPoolMayNotRun(t *testing.T) {
	monday := time.Date(2026, 1, 5, 23, 0, 0, 0, time.UTC)
	var (
		ordered = machine.Schedule{Order: []string{"canary"}}
		held    = machine.Schedule{Order: []string{"canary"}, HoldAfter: []string{"canary"}}
		lifted  = machine.Schedule{Order: held.Order, HoldAfter: held.HoldAfter, Released: []machine.PoolRelease{{Pool: "canary", Step: 1}}}
		window  = func(text string) machine.Schedule { return machine.Schedule{Windows: []string{text}} }
	)
	for name, c := range map[string]struct {
		schedule   machine.Schedule
		canaryDone bool
		asker      Asker
		want       Reason
	}{
		"the canary is at work":         {ordered, false, Runner, AwaitingTurn},
		"the canary has finished":       {ordered, true, Command, MayRun},
		"a hold":                        {held, true, Runner, Held},
		"a hold that was lifted":        {lifted, true, Runner, MayRun},
		"inside the window":             {window("Mon 22:00-02:00"), false, Runner, MayRun},
		"too late to finish":            {window("Mon 22:00-23:15"), false, Runner, OutsideWindow},
		"another pool's window":         {window("gpu=Sat 08:00-20:00"), false, Runner, MayRun},
		"a zone that is unknown here":   {window("Mon 22:00-02:00 Mars/Olympus"), false, Runner, OutsideWindow},
		"a command opens no window":     {window("Mon 22:00-02:00"), false, Command, Unattended},
		"a runner that leaves":          {window("Mon 22:00-02:00"), false, LeavingRunner, Unattended},
		"one that leaves gives no turn": {ordered, true, LeavingRunner, Unattended},
	} {
		w := workflowWith(migrations.Step{Reboots: true, Machines: migrations.Machines{NoMTUMigration: true}}, machine.WaitingForMachines)
		w.Approved, w.Schedule = true, c.schedule
		in := Input{Workflow: w, Now: monday, Asker: c.asker, Work: []mco.Work{{Pool: "canary", Arrived: c.canaryDone}, {Pool: "worker"}}}
		if got := Decide(in, Pool{Name: "worker", Paused: true, Marked: true}); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
