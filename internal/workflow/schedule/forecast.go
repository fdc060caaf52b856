package schedule

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/cnoctl/cnoctl/machine"
)

// DefaultNodeTime is taken for one node's drain and reboot where nothing better is known.
const DefaultNodeTime = 15 * time.Minute

// Where a schedule's NodeTime came from.
const (
	Stated      = "Stated"
	LastRollout = "LastRollout"
	Default     = "Default"
)

// Pool is a machine config pool, as far as time goes.
type Pool struct {
	Name string `json:"name"`
	// AtOnce is how many of its Nodes may reboot together.
	Nodes  int `json:"nodes"`
	AtOnce int `json:"atOnce"`
	// Done is how many have finished the first round of a forecast.
	Done int `json:"-"`
}

// Turn is a pool's place in each round, from 0. Pools that the order does not name share the last.
func Turn(s machine.Schedule, pool string) int {
	if i := slices.Index(s.Order, pool); i >= 0 {
		return i
	}
	return len(s.Order)
}

// Forecast is when the reboots of a plan will happen, if nobody keeps a hold or a pause waiting.
type Forecast struct {
	// End is when the last node is back.
	End time.Time
	// Working is how long it would take with every window open.
	Working time.Duration
	// Rounds holds, for each round, the pools that have work in it, in their turns.
	Rounds [][]PoolSpan
}

// PoolSpan runs from the start of a pool's first node to the return of its last.
type PoolSpan struct {
	Pool string
	Span
}

// Predict plays rounds of reboots forward from a time. The zero schedule starts every pool at once.
func Predict(s machine.Schedule, pools []Pool, rounds int, from time.Time) (Forecast, error) {
	windows, err := ParseWindows(s.Windows)
	if err != nil {
		return Forecast{}, err
	}
	forecast, err := play(s, windows, pools, rounds, from)
	if err != nil {
		return Forecast{}, err
	}
	unbroken, err := play(s, nil, pools, rounds, from)
	forecast.Working = unbroken.End.Sub(from)
	return forecast, err
}

func play(s machine.Schedule, windows Windows, pools []Pool, rounds int, from time.Time) (Forecast, error) {
	pools = slices.Clone(pools)
	slices.SortStableFunc(pools, func(a, b Pool) int { return cmp.Compare(Turn(s, a.Name), Turn(s, b.Name)) })
	forecast := Forecast{End: from}
	for range rounds {
		var round []PoolSpan
		turn, turnBegins := -1, forecast.End
		for i, pool := range pools {
			pools[i].Done = 0
			if pool.Done >= pool.Nodes {
				continue
			}
			if Turn(s, pool.Name) != turn {
				turn, turnBegins = Turn(s, pool.Name), forecast.End
			}
			span, err := roll(pool, windows.Of(pool.Name), NodeTime(s), turnBegins)
			if err != nil {
				return Forecast{}, err
			}
			round = append(round, PoolSpan{Pool: pool.Name, Span: span})
			forecast.End = later(forecast.End, span.End)
		}
		forecast.Rounds = append(forecast.Rounds, round)
	}
	return forecast, nil
}

// NodeTime is how long a schedule takes one node to need.
func NodeTime(s machine.Schedule) time.Duration { return cmp.Or(s.NodeTime, DefaultNodeTime) }

// roll plays one pool's round, a wave of nodes at a time.
func roll(pool Pool, windows Windows, nodeTime time.Duration, from time.Time) (Span, error) {
	span := Span{End: from}
	var open Span
	for left := pool.Nodes - pool.Done; left > 0; left -= max(pool.AtOnce, 1) {
		if len(windows) > 0 && !span.End.Before(open.End) {
			var found bool
			open, found = windows.Starts(span.End, nodeTime)
			if !found {
				return Span{}, fmt.Errorf("no window of pool %s is long enough for a node that takes %s", pool.Name, nodeTime)
			}
		}
		start := later(span.End, open.Start)
		if span.Start.IsZero() {
			span.Start = start
		}
		span.End = start.Add(nodeTime)
	}
	return span, nil
}
