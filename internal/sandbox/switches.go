package sandbox

import "github.com/cnoctl/cnoctl/internal/sandbox/sim"

func (c *Cluster) set(change func(*sim.Switches)) {
	c.board.Set(change)
	if c.driver != nil {
		c.driver.wakeAll()
	}
}

// Hold stops a loop. Once it returns, that loop writes nothing until Release.
func (c *Cluster) Hold(hop Hop) { c.set(func(s *sim.Switches) { s.Held[hop] = true }) }

// Release lets a held loop go on.
func (c *Cluster) Release(hop Hop) { c.set(func(s *sim.Switches) { delete(s.Held, hop) }) }

// HoldRender stops hop 3 for one pool.
func (c *Cluster) HoldRender(pool string) { c.set(func(s *sim.Switches) { s.HeldRender[pool] = true }) }

// ReleaseRender undoes HoldRender.
func (c *Cluster) ReleaseRender(pool string) {
	c.set(func(s *sim.Switches) { delete(s.HeldRender, pool) })
}

// HoldNode keeps a node at a stage once it gets there, in place of any earlier
// hold. The node need not exist yet.
func (c *Cluster) HoldNode(node string, at Stage) {
	c.set(func(s *sim.Switches) { s.HeldNode[node] = at })
}

// ReleaseNode undoes HoldNode.
func (c *Cluster) ReleaseNode(node string) { c.set(func(s *sim.Switches) { delete(s.HeldNode, node) }) }

// BlockDrain makes the node's drains hang, as a disruption budget does. After
// Delays.DrainTimeout the node degrades with the MCO's own reason.
func (c *Cluster) BlockDrain(node string) {
	c.set(func(s *sim.Switches) { s.BlockedDrain[node] = true })
}

// UnblockDrain lets the drain finish; a node degraded by it recovers.
func (c *Cluster) UnblockDrain(node string) {
	c.set(func(s *sim.Switches) { delete(s.BlockedDrain, node) })
}

// DegradeNode makes the node's daemon fail with this reason, wherever it is.
func (c *Cluster) DegradeNode(node, reason string) {
	c.set(func(s *sim.Switches) { s.NodeFault[node] = reason })
}

// Heal undoes DegradeNode.
func (c *Cluster) Heal(node string) { c.DegradeNode(node, "") }

// DegradeRender makes the pool fail to render. It keeps its target and stays Updated.
func (c *Cluster) DegradeRender(pool, message string) {
	c.set(func(s *sim.Switches) { s.RenderFault[pool] = message })
}

// HealRender undoes DegradeRender.
func (c *Cluster) HealRender(pool string) { c.DegradeRender(pool, "") }

// FailTemplates makes hop 2 report TemplateControllerFailing with this message.
func (c *Cluster) FailTemplates(message string) {
	c.set(func(s *sim.Switches) { s.TemplateFault = message })
}

// HealTemplates undoes FailTemplates.
func (c *Cluster) HealTemplates() { c.FailTemplates("") }

// Reboot has a node reboot outside any update, with no drain, into the config
// on its disk. It does not wait.
func (c *Cluster) Reboot(node string) { c.set(func(s *sim.Switches) { s.RebootsAsked[node]++ }) }
