package mco

import (
	"slices"
	"time"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
	"github.com/cnoctl/cnoctl/migrations"
)

// Sizes describes each pool with members for a forecast, sorted by name.
func (s *Snapshot) Sizes() (sizes []schedule.Pool) {
	for _, p := range s.pools {
		sizes = append(sizes, schedule.Pool{Name: p.Name, Nodes: len(p.members), AtOnce: p.budget()})
	}
	return sizes
}

// LastNodeTime is how long a node of the slowest pool took in that pool's last rollout; 0 if no pool shows one.
func (s *Snapshot) LastNodeTime() (slowest time.Duration) {
	for _, p := range s.pools {
		slowest = max(slowest, p.lastNodeTime())
	}
	return slowest
}

// lastNodeTime reads a finished rollout off the times at which the members last became Ready.
// Each started when the one that was a budget's worth of places ahead of it came back.
func (p *pool) lastNodeTime() time.Duration {
	// A gap outside these bounds is no reboot by the MCO: nodes came up together, or on different occasions.
	const shortest, longest = time.Minute, 2 * time.Hour
	if !p.finished() {
		return 0
	}
	var back []time.Time
	for _, n := range p.members {
		rebootedSinceJoining := n.readyChanged.Sub(n.created) > time.Hour
		if n.ready && rebootedSinceJoining {
			back = append(back, n.readyChanged)
		}
	}
	slices.SortFunc(back, time.Time.Compare)
	var gaps []time.Duration
	for i := p.budget(); i < len(back); i++ {
		gaps = append(gaps, back[i].Sub(back[i-p.budget()]))
	}
	if len(gaps) == 0 {
		return 0
	}
	slices.Sort(gaps)
	median := gaps[len(gaps)/2]
	if median < shortest || median > longest {
		return 0
	}
	return (median + time.Minute - 1).Truncate(time.Minute)
}

// Work is what a pool has left to do.
type Work struct {
	Pool string
	// Arrived is set once every member is Ready on a config that meets the goal, and the pool targets such a config.
	Arrived bool
	// OnTarget is set if no member has a reboot ahead of it, and Updating if one is in the middle of its own.
	OnTarget, Updating bool
	// Paused is the pool's own field, and Marked is set if it carries the mark of a pause of ours.
	Paused, Marked bool
}

// Work describes each pool with members, sorted by name. With a zero goal, a pool has arrived if it is on its target.
// The pools' status plays no part, since it falls behind whenever a pool is paused or unpaused.
func (s *Snapshot) Work(goal migrations.Machines) (all []Work) {
	good := s.satisfying(requirementsOf(goal))
	for _, p := range s.pools {
		work := Work{
			Pool: p.Name, OnTarget: p.count(p.onTarget) == len(p.members), Updating: p.count((*node).updating) > 0,
			Paused: p.Spec.Paused, Marked: p.Annotations[names.PausedByAnnotation] != "",
		}
		work.Arrived = work.OnTarget
		if !goal.IsZero() {
			work.Arrived = good(p, p.target()) && countIn(p, runsOneOf(good)) == len(p.members)
		}
		all = append(all, work)
	}
	return all
}

// AllPoolNames returns every pool, with members or without, sorted.
func (s *Snapshot) AllPoolNames() []string {
	return slices.Sorted(slices.Values(poolNames(slices.Concat(s.pools, s.emptyPools))))
}
