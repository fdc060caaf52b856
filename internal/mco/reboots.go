package mco

import (
	"time"

	"github.com/cnoctl/cnoctl/migrations"
)

// Rebooted counts the nodes that have rebooted into a goal since a time, going by their Ready conditions.
// A node that the MCO has picked counts already, since nothing calls its update off.
func (s *Snapshot) Rebooted(goal migrations.Machines, since time.Time) (nodes int) {
	meetsGoal := s.satisfying(requirementsOf(goal))
	since = since.Truncate(time.Second) // as conditions are dated
	for _, p := range s.pools {
		nodes += p.count(func(n *node) bool {
			cameBack := !n.readyChanged.Before(since) && n.readyChanged.After(n.created) && !n.created.After(since)
			return n.updating() || cameBack && meetsGoal(p, n.current)
		})
	}
	return nodes
}
