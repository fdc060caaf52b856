package mco

import (
	"slices"
	"time"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/migrations"
)

// Verdict answers whether a wait is over.
type Verdict struct {
	Done bool
	// Message says what is awaited, in words that follow "waiting for": the first
	// hop that lags, or each pool's count. It is bounded in length and the same for
	// the same state.
	Message string
	// Key changes when Message is worth storing again: at most 32 times for a
	// pool's count, whatever its size.
	Key string
	// Block is set when a person should look. It can always clear by itself.
	Block *Block
}

// Wait is what the caller knows about the wait.
type Wait struct {
	// Since is when it began. No deadline counts from earlier.
	Since, Now time.Time
	// Left names the pools whose pause by someone else is expected, and so is no fault.
	Left []string
}

func (Wait) pausedByOthers(p *pool) bool {
	return p.Spec.Paused && p.Annotations[names.PausedByAnnotation] == ""
}

func (w Wait) leftToOthers(p *pool) bool {
	return w.pausedByOthers(p) && slices.Contains(w.Left, p.Name)
}

// overdue reports that more than limit has passed since the last progress.
func (w Wait) overdue(progress time.Time, limit time.Duration) bool {
	last := later(w.Since, progress)
	return !last.IsZero() && w.Now.Sub(last) > limit
}

// Targeted reports whether the goal has passed from its source into the target of
// every pool with members. No node need have moved, so paused pools do not block it.
func (s *Snapshot) Targeted(goal migrations.Machines, w Wait) Verdict {
	required := requirementsOf(goal)
	return s.targeted(goal, required, s.satisfying(required), w)
}

func (s *Snapshot) targeted(goal migrations.Machines, required []requirement, good configTest, w Wait) Verdict {
	if !s.HasPools() {
		return waiting("a machine config pool with machines", noPools())
	}
	if lag := s.templateLag(goal); lag != "" {
		// The MCO takes no new input while any pool is degraded.
		return waiting(lag, firstOf(s.templateFailing(),
			firstIn(slices.Concat(s.pools, s.emptyPools), degraded), s.stalledBeforeNodes(lag, w)))
	}
	if lag, block := s.machineConfigLag(required); lag != "" {
		return waiting(lag, firstOf(block, s.stalledBeforeNodes(lag, w)))
	}
	lagging := filter(s.pools, func(p *pool) bool { return !good(p, p.target()) })
	if len(lagging) == 0 {
		return Verdict{Done: true}
	}
	lag := "the MCO to render the change for " + counted("pool", poolNames(lagging))
	return waiting(lag, firstOf(s.templateFailing(), firstIn(lagging, renderDegraded),
		firstIn(lagging, func(p *pool) *Block { return s.notSelected(p, required) }),
		s.stalledBeforeNodes(lag, w)))
}

// Reached reports whether every machine runs a config that meets the goal: it is
// Targeted, every pool member is done and Ready on such a config, and no Linux
// node is outside all pools.
//
// A goal that something be gone also holds before that thing ever arrived.
func (s *Snapshot) Reached(goal migrations.Machines, w Wait) Verdict {
	required := requirementsOf(goal)
	good := s.satisfying(required)
	v := s.targeted(goal, required, good, w)
	if v.Done {
		v = s.nodesReached(good, w)
		v.Block = firstOf(s.podNetworkDown(goal, good, w), v.Block)
	} else if v.Block == nil {
		// Say now what would stop the nodes later.
		lagging := filter(s.pools, func(p *pool) bool { return !good(p, p.target()) })
		v.Block = firstIn(lagging, func(p *pool) *Block { return paused(p, w) })
	}
	return v
}

func (s *Snapshot) nodesReached(good configTest, w Wait) Verdict {
	arrived := runsOneOf(good)
	v := tally(s.pools, arrived)
	pending := filter(s.pools, func(p *pool) bool { return countIn(p, arrived) < len(p.members) })
	switch {
	case len(pending) > 0:
		v.Block = s.rollBlock(pending, w, func(p *pool) []*node { return holdingBack(p, arrived, w) })
	case len(s.strays) > 0:
		v = waiting("a pool to take "+counted("node", nodeNames(s.strays)), nil)
	default:
		v.Done = true
	}
	if v.Block == nil {
		v.Block = s.inNoPool()
	}
	return v
}

// Finished reports whether the goal is Reached and every pool with members has
// also completed its roll, so that no reboot is still to come.
func (s *Snapshot) Finished(goal migrations.Machines, w Wait) Verdict {
	reached := s.Reached(goal, w)
	pending := filter(s.pools, func(p *pool) bool { return !p.finished() })
	if !reached.Done || len(pending) == 0 {
		return reached
	}
	return s.settling(pending, w)
}

// Quiet reports whether a round of reboots can start: every pool with members is
// updated, not degraded, and not paused by anyone else. It is no evidence that the
// machines carry anything.
func (s *Snapshot) Quiet(w Wait) Verdict {
	if !s.HasPools() {
		return waiting("a machine config pool with machines", noPools())
	}
	pending := filter(s.pools, func(p *pool) bool { return !w.leftToOthers(p) && (!p.quiet() || w.pausedByOthers(p)) })
	if len(pending) > 0 {
		return s.settling(pending, w)
	}
	return Verdict{Done: true}
}

// settling is the verdict on pools that have yet to finish updating to their targets.
func (s *Snapshot) settling(pending []*pool, w Wait) Verdict {
	v := tally(s.pools, (*pool).onTarget)
	if !slices.ContainsFunc(pending, func(p *pool) bool { return p.count(p.onTarget) < len(p.members) }) {
		v = waiting(counted("pool", poolNames(pending))+" to settle", nil)
	}
	v.Block = s.rollBlock(pending, w, func(p *pool) []*node { return unsettling(p, w) })
	return v
}

// memberTest says whether a member of a pool is where it should be.
type memberTest func(*pool, *node) bool

func runsOneOf(good configTest) memberTest {
	return func(p *pool, n *node) bool { return n.done() && n.ready && good(p, n.current) }
}

func countIn(p *pool, test memberTest) int {
	return p.count(func(n *node) bool { return test(p, n) })
}

func waiting(message string, block *Block) Verdict {
	return Verdict{Message: message, Key: message, Block: block}
}
