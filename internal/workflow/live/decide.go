package live

import (
	"slices"
	"time"
)

// standing is where every node stands in one stage.
type standing struct {
	stage stage
	// nodes are in the order of their names.
	nodes []*node
	// budget is how many ovnkube-node pods may be unavailable at once.
	budget int
	// stale is set by whatever makes earlier sweeps too old for a barrier: a restart, a block or a pause.
	stale bool
}

// move is what a runner does next. The zero value is to wait.
type move struct {
	sweep, restart []*node
	// afresh means that every node is in the stage, but that all must be swept again to pass the barrier.
	afresh bool
	passed bool
}

// next decides how a stage goes on. It is pure.
func (s *standing) next(now time.Time) move {
	measurable := func(n *node) bool { return n.sweepable() && !n.restarting(s.stage) }
	if unswept := s.where(func(n *node) bool { return measurable(n) && n.swept == nil }); len(unswept) > 0 {
		return move{sweep: unswept}
	}
	if batch := s.nextBatch(); len(batch) > 0 {
		return move{restart: batch}
	}
	// A node that a sweep has put right is looked at again only for the barrier, which the restarts precede.
	restartsRemain := s.any(func(n *node) bool { return n.restarting(s.stage) || n.needsRestart(s.stage) })
	again := s.where(func(n *node) bool {
		awaitsRestarts := n.needsRestart(s.stage) || restartsRemain && n.podsRight() && n.pluginRight(s.stage)
		return measurable(n) && !n.sweptClean(s.stage) && !awaitsRestarts && n.sweepDue(now)
	})
	inStage := func(n *node) bool {
		return n.sweepable() && n.podsRight() && n.pluginRight(s.stage) && !n.pluginAway(s.stage)
	}
	switch {
	case s.stale && s.all(inStage) && !s.any(keepsChanging):
		return move{afresh: true, sweep: s.nodes}
	case len(again) > 0:
		return move{sweep: again}
	}
	return move{passed: !s.stale && s.all(func(n *node) bool { return n.passes(s.stage) })}
}

// nextBatch is empty until the last batch is proven. A pod that is unavailable already takes no more of the budget.
func (s *standing) nextBatch() (batch []*node) {
	if s.any(func(n *node) bool { return n.unproven(s.stage) }) {
		return nil
	}
	room := s.budget - len(s.where(func(n *node) bool { return n.pluginAway(s.stage) }))
	for _, n := range s.where(func(n *node) bool { return n.needsRestart(s.stage) }) {
		switch {
		case len(batch) == s.budget:
		case !n.plugin.ready:
			batch = append(batch, n)
		case room > 0:
			batch, room = append(batch, n), room-1
		}
	}
	return batch
}

// untold returns the nodes whose new watcher waits for a sweep. Between barriers no other is swept.
func (s *standing) untold(now time.Time) []*node {
	return s.where(func(n *node) bool { return n.untold && n.sweepable() && n.sweepDue(now) })
}

func keepsChanging(n *node) bool {
	return n.podsRight() && n.swept.Changed > 0 && n.swept.strikes >= patience
}

func (s *standing) where(test func(*node) bool) []*node {
	return slices.DeleteFunc(slices.Clone(s.nodes), func(n *node) bool { return !test(n) })
}

func (s *standing) any(test func(*node) bool) bool { return slices.ContainsFunc(s.nodes, test) }

func (s *standing) all(test func(*node) bool) bool {
	return len(s.nodes) > 0 && len(s.where(test)) == len(s.nodes)
}
