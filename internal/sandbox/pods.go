package sandbox

import (
	"time"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// StartPod makes a user's pod on a node, with the MTUs that its plugin last read. It has no object in the API.
// It reports false if the node is down, or its plugin is not running.
func (c *Cluster) StartPod(node string) (bool, error) {
	// The node's watcher has work now.
	defer c.set(func(*sim.Switches) {})
	return c.ledger.StartPod(node)
}

// StopPod ends a node's oldest pod but one. It reports false if the node is down, or has only one.
func (c *Cluster) StopPod(node string) (bool, error) { return c.ledger.StopPod(node) }

// KillAgents ends the pod agent's processes that are on a node now, as the kernel does for want of memory.
func (c *Cluster) KillAgents(node string) { c.set(func(s *sim.Switches) { s.AgentKills[node]++ }) }

// LeftBehind describes each pod or management port whose link has another MTU than this, or that has a route with an MTU.
func (c *Cluster) LeftBehind(mtu int) []string { return c.ledger.LeftBehind(mtu) }

// Exposures returns the losses that Violations excuses: those of new pods before the agent reached them.
func (c *Cluster) Exposures() []Exposure { return c.ledger.Exposures() }

// LastPodChange returns when the pod agent last changed a link or a route.
func (c *Cluster) LastPodChange() time.Time { return c.ledger.LastPodChange() }
