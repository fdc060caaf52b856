package control

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cnoctl/cnoctl/internal/mco"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

func TestTheEstimateCoversEveryRoundStillToCome(t *testing.T) {
	const hour, waiting = 3600, machine.WaitingForMachines
	seen := mco.Pace{Left: time.Hour, Round: 2 * time.Hour, Nodes: 4}
	for _, c := range []struct {
		name            string
		step            int
		phase           machine.Phase
		pace            mco.Pace
		blocked, paused bool
		want            *Estimate
	}{
		{name: "no evidence", step: 1, phase: waiting},
		{name: "first of three rounds", step: 1, phase: waiting, pace: seen, want: &Estimate{SecondsLeft: 5 * hour, Rounds: 3, Nodes: 4}},
		{name: "last round", step: 3, phase: waiting, pace: seen, want: &Estimate{SecondsLeft: hour, Rounds: 1, Nodes: 4}},
		{name: "an hour into a round with no node back", step: 2, phase: waiting, want: &Estimate{SecondsLeft: 5 * hour, Rounds: 2, Nodes: 0}},
		{name: "between rounds", step: 2, phase: machine.Validating, pace: seen, want: &Estimate{SecondsLeft: 6 * hour, Rounds: 2, Nodes: 0}},
		{name: "no reboot left", step: 4, phase: machine.RollingOut, pace: seen},
		{name: "blocked", step: 1, phase: waiting, pace: seen, blocked: true},
		{name: "paused", step: 1, phase: waiting, pace: seen, paused: true},
	} {
		w := rt.At(t, rt.Spec(1400, rt.Encrypted), c.step, c.phase)
		if c.step > 1 {
			w.Timings = []machine.Timing{{Step: 1, Phase: machine.Pending, Seconds: 99 * hour}, {Step: 1, Phase: waiting, Seconds: 3 * hour}}
		}
		if c.blocked {
			w.Blocked = &machine.Mark{}
		}
		pace := func(migrations.Machines, time.Time, time.Time) mco.Pace { return c.pace }
		got := estimate(w, []mco.PoolProgress{{Total: 2, Paused: c.paused}}, pace, rt.Now().Add(time.Hour))
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", c.name, diff)
		}
	}
}
