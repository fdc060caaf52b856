package mco

import (
	"slices"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/migrations"
)

// Idle reports whether the pools can be paused for a live change: none is degraded or paused by anyone else, and
// every member is on its target. Unlike Quiet it lets a node be cordoned or down, since none is to be drained.
func (s *Snapshot) Idle(w Wait) Verdict {
	if !s.HasPools() {
		return waiting("a machine config pool with machines", noPools())
	}
	pending := filter(s.pools, func(p *pool) bool {
		busy := p.degradation() != nil || w.pausedByOthers(p) || p.count(p.onTarget) < len(p.members)
		return busy && !w.leftToOthers(p)
	})
	if len(pending) > 0 {
		return s.settling(pending, w)
	}
	return Verdict{Done: true}
}

// PoolsTarget is the last hop of Targeted alone. It holds while the goal's source has changed, and the MCO has yet to follow.
func (s *Snapshot) PoolsTarget(goal migrations.Machines) bool {
	good := s.satisfying(requirementsOf(goal))
	return s.HasPools() && !slices.ContainsFunc(s.pools, func(p *pool) bool { return !good(p, p.target()) })
}

// Behind names the pools in which the MCO would pick a node as soon as our pause is lifted.
func (s *Snapshot) Behind() []string {
	return poolNames(filter(s.pools, func(p *pool) bool {
		awaitsTurn := func(n *node) bool { return n.desired != "" && n.desired != p.target() }
		return p.Annotations[names.PausedByAnnotation] != "" && p.count(awaitsTurn) > 0
	}))
}
