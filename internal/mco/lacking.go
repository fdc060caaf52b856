package mco

import (
	"slices"

	"github.com/cnoctl/cnoctl/migrations"
)

// AnyLacks reports whether a pool member is known to have booted a config that does not meet the goal.
// A node that is merely down, or busy with something else, does not count.
func (s *Snapshot) AnyLacks(goal migrations.Machines) bool {
	good := s.satisfying(requirementsOf(goal))
	return slices.ContainsFunc(s.pools, func(p *pool) bool {
		return slices.ContainsFunc(p.members, func(n *node) bool {
			return s.configs[n.current].readable() && !good(p, n.current)
		})
	})
}
