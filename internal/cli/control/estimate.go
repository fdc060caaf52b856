package control

import (
	"slices"
	"time"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Estimate is how long a workflow's reboots still take. Its JSON form is promised.
type Estimate struct {
	SecondsLeft int64 `json:"secondsLeft"`
	// Rounds is how many rounds of reboots that covers, the present one included.
	Rounds int `json:"rounds"`
	// Nodes is how many have finished the present round. With 0, the figure comes from an earlier round.
	Nodes int `json:"nodes"`
	// NodeSeconds is set if the figure comes from the schedule instead, and is the time that it takes for one node.
	NodeSeconds int64 `json:"nodeSeconds,omitempty"`
	// FinishesAt is when the last node is expected back.
	FinishesAt time.Time `json:"finishesAt,omitzero"`
}

type paceFunc func(goal migrations.Machines, since, now time.Time) mco.Pace

// estimate is nil without evidence, and while the workflow waits for a person.
func estimate(w *store.Workflow, pools []mco.PoolProgress, paceOf paceFunc, now time.Time) *Estimate {
	held := func(p mco.PoolProgress) bool { return p.Paused && p.Done < p.Total }
	if w.Phase.Ended() || !w.Approved || w.Blocked != nil || w.Paused != nil || slices.ContainsFunc(pools, held) {
		return nil
	}
	step, further := w.Plan.Steps[w.Step-1], 0
	for _, later := range w.Plan.Steps[w.Step:] {
		if later.Reboots {
			further++
		}
	}
	var pace mco.Pace
	var spent time.Duration
	if step.Reboots && w.Phase != machine.Pending && w.Phase != machine.Validating {
		since := w.PhaseSince.Add(-roundTook(w, w.Step))
		pace, spent = paceOf(step.Machines, since, now), now.Sub(since)
	}
	rounds := further
	if step.Reboots {
		rounds++
	}
	left := pace.Left + time.Duration(further)*pace.Round
	if pace.Nodes == 0 {
		round := quickestRound(w)
		if round == 0 || rounds == 0 {
			return nil
		}
		left = time.Duration(rounds)*round - min(spent, round)
	}
	return &Estimate{SecondsLeft: int64(left.Round(time.Second).Seconds()), Rounds: rounds, Nodes: pace.Nodes}
}

// roundTook is the recorded time of a step, without its wait to begin.
func roundTook(w *store.Workflow, step int) (took time.Duration) {
	for _, t := range w.Timings {
		if t.Step == step && t.Back == w.Aborting() && t.Phase != machine.Pending && t.Phase != machine.Validating {
			took += time.Duration(t.Seconds * float64(time.Second))
		}
	}
	return took
}

// quickestRound is the earlier round that is least likely to have been held up; 0 if there was none.
func quickestRound(w *store.Workflow) (quickest time.Duration) {
	for i, step := range w.Plan.Steps[:w.Step-1] {
		if took := roundTook(w, i+1); step.Reboots && (quickest == 0 || took < quickest) {
			quickest = took
		}
	}
	return quickest
}
