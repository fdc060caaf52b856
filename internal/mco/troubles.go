package mco

import (
	"fmt"
	"slices"

	"github.com/cnoctl/cnoctl/migrations"
)

// Troubles returns all that keeps a pool from a goal just now, where a Verdict has room
// for one thing, and all that only slows a pool down. A pool with no work left has none.
func (s *Snapshot) Troubles(goal migrations.Machines, w Wait) (blocking, slowing []Block) {
	add := func(to *[]Block, blocks ...*Block) {
		for _, block := range blocks {
			if block != nil {
				*to = append(*to, *block)
			}
		}
	}
	arrived := s.arrivalAt(goal)
	for _, p := range s.pools {
		if countIn(p, arrived) == len(p.members) {
			continue
		}
		add(&blocking, degraded(p), drainBlocked(p, w), unavailable(p, holdingBack(p, arrived, w)), pausing(p, w))
		add(&slowing, slowed(p, arrived, w))
	}
	return blocking, slowing
}

// PoolFault is why one pool is degraded.
type PoolFault struct {
	Pool string `json:"pool"`
	Block
}

// DegradedPools includes the pools that have no work to do, and those with no members.
func (s *Snapshot) DegradedPools() (faults []PoolFault) {
	for _, p := range slices.Concat(s.pools, s.emptyPools) {
		if block := degraded(p); block != nil {
			faults = append(faults, PoolFault{p.Name, *block})
		}
	}
	return faults
}

// pausing is paused, and accounts for the nodes that had begun before the pause.
func pausing(p *pool, w Wait) *Block {
	block, busy := paused(p, w), filter(p.members, (*node).updating)
	if block != nil && len(busy) > 0 {
		block.Message += ", which does not stop the update of " + counted("node", nodeNames(busy))
	}
	return block
}

// onlySlowed reports whether members that are out of service leave room in the budget, and others still have work to do.
func onlySlowed(p *pool, arrived memberTest, out []*node) bool {
	if len(out) == 0 || len(out) >= p.budget() {
		return false
	}
	stuck := filter(out, func(n *node) bool { return !arrived(p, n) })
	return len(p.members)-countIn(p, arrived) > len(stuck)
}

func slowed(p *pool, arrived memberTest, w Wait) *Block {
	out := outOfService(p, w)
	if !onlySlowed(p, arrived, out) {
		return nil
	}
	block := unavailable(p, out)
	block.Message = fmt.Sprintf("pool %s updates %d at a time instead of %d, because of %s",
		p.Name, p.budget()-len(out), p.budget(), describeUnavailable(out))
	return block
}

// unsettling returns the members out of service, once they are all that keeps a pool from settling.
func unsettling(p *pool, w Wait) []*node {
	out := outOfService(p, w)
	if onlySlowed(p, (*pool).onTarget, out) {
		return nil
	}
	return out
}
