package mco

import (
	"fmt"
	"time"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/migrations"
)

// PoolProgress is how far one pool has come.
type PoolProgress struct {
	Name   string `json:"name"`
	Total  int    `json:"total"`
	Done   int    `json:"done"`
	Paused bool   `json:"paused,omitempty"`
	// Active has the members that are busy or in trouble, sorted by name.
	Active []NodeActivity `json:"active,omitempty"`
}

// NodeActivity is what one node is doing.
type NodeActivity struct {
	Name string `json:"name"`
	// Activity is draining, rebooting, updating, joining, degraded or unavailable.
	Activity string `json:"activity"`
	// Reason explains the last two.
	Reason string `json:"reason,omitempty"`
	// Drain says what blocks the node's drain, and HeldBy has the first few such pods.
	Drain  string         `json:"drain,omitempty"`
	HeldBy []DrainBlocker `json:"heldBy,omitempty"`
}

// Progress describes each pool with members, sorted by name. A member is done if it
// is Ready on a config that meets the goal or, with a zero goal, if it is on its
// pool's target.
func (s *Snapshot) Progress(goal migrations.Machines) []PoolProgress {
	arrived := s.arrivalAt(goal)
	var all []PoolProgress
	for _, p := range s.pools {
		progress := PoolProgress{Name: p.Name, Total: len(p.members), Done: countIn(p, arrived), Paused: p.Spec.Paused}
		for _, n := range p.members {
			if activity, reason := n.activity(); activity != "" {
				progress.Active = append(progress.Active, NodeActivity{
					Name: n.name, Activity: activity, Reason: reason,
					Drain: n.drain.explanation(), HeldBy: n.drain.blockers[:min(len(n.drain.blockers), names.Shown)],
				})
			}
		}
		all = append(all, progress)
	}
	return all
}

func (s *Snapshot) arrivalAt(goal migrations.Machines) memberTest {
	if required := requirementsOf(goal); len(required) > 0 {
		return runsOneOf(s.satisfying(required))
	}
	return (*pool).onTarget
}

// LastProgress is the latest sign of movement in any pool; zero if there is none.
func (s *Snapshot) LastProgress() time.Time {
	var progress time.Time
	for _, p := range s.pools {
		progress = later(progress, p.lastProgress())
	}
	return progress
}

func (n *node) activity() (activity, reason string) {
	switch {
	case n.degraded():
		return "degraded", oneLine(n.reason)
	case n.current == "":
		return "joining", ""
	case n.drainPending:
		return "draining", ""
	case n.updating() && (n.rebooting || !n.ready):
		return "rebooting", ""
	case n.updating():
		return "updating", ""
	case n.unavailability() != "":
		return "unavailable", n.unavailability()
	}
	return "", ""
}

// MixedPools describes the pools that are part way into or out of an MTU migration:
// their target, or a config that a member is on or bound for, differs from what the
// cluster network config publishes. A config that cannot be read counts as differing,
// but only while something else shows a migration.
func (s *Snapshot) MixedPools() []string {
	published := migrationFor(s.published().mtu)
	migrating := published.present
	for _, c := range s.configs {
		migrating = migrating || c.migration.present
	}
	if !migrating {
		return nil
	}
	agrees := func(name string) bool {
		if name == "" {
			return true
		}
		c := s.configs[name]
		return c.readable() && c.migration == published
	}
	var mixed []string
	for _, p := range s.pools {
		differing := p.count(func(n *node) bool { return !agrees(n.current) || !agrees(n.desired) })
		if differing == 0 && agrees(p.target()) {
			continue
		}
		carrying := p.count(func(n *node) bool {
			c := s.configs[n.current]
			return c != nil && c.migration.present
		})
		mixed = append(mixed, fmt.Sprintf("%s (%d of %d nodes carry the migration)", p.Name, carrying, len(p.members)))
	}
	return mixed
}
