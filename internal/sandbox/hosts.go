package sandbox

import (
	"fmt"

	"github.com/cnoctl/cnoctl/internal/sandbox/host"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// EveryHost is the description of Options.Hosts that gives all nodes the same host.
func EveryHost(h Host) map[string]Host { return map[string]Host{"": h} }

// Truths returns all that is hidden about each present Linux node.
func (c *Cluster) Truths() map[string]Truth { return c.ledger.Truths() }

// LastingWith returns the largest packet that a node would take after a boot with these NetworkManager files and no migration.
func (c *Cluster) LastingWith(node string, files map[string]string) int {
	return c.ledger.LastingWith(node, files)
}

// SetDHCPMTU changes the MTU that DHCP offers every host. Their leases show it at once, and their
// devices take it at the next boot, unless a profile or a file in conf.d sets another.
func (c *Cluster) SetDHCPMTU(mtu int) { c.ledger.SetDHCPMTU(mtu) }

// ChangeHost is work done by hand on one host, its switch port or its DHCP server. The port
// and the lease change at once, and the devices at the next boot.
func (c *Cluster) ChangeHost(node string, change func(*Host)) error {
	return c.ledger.ChangeHost(node, change)
}

// SetSwitchMTU limits what one node's switch port carries, which the node cannot see. Zero lifts the limit.
func (c *Cluster) SetSwitchMTU(node string, mtu int) error {
	return c.ChangeHost(node, func(h *Host) { h.SwitchMTU = mtu })
}

// SetLinkMTU limits one node's NICs, at once and whatever it boots with later.
func (c *Cluster) SetLinkMTU(node string, mtu int) error {
	if mtu < host.MinMTU {
		return fmt.Errorf("no link has an MTU of %d", mtu)
	}
	return c.ledger.SetLinkMTU(node, mtu)
}

// SetIPsecFault decides how IPsec fares on a node from now on. Only a pod that looks can tell.
func (c *Cluster) SetIPsecFault(node string, fault IPsecFault) error {
	return c.ledger.SetIPsecFault(node, fault)
}

// StickPods keeps the pods that measure a node from starting there.
func (c *Cluster) StickPods(node string) { c.set(func(s *sim.Switches) { s.StuckPods[node] = true }) }

// UnstickPods undoes StickPods.
func (c *Cluster) UnstickPods(node string) {
	c.set(func(s *sim.Switches) { delete(s.StuckPods, node) })
}

// MostPods returns the largest number of pods that measure nodes which the kubelets have seen at once.
func (c *Cluster) MostPods() int { return c.kubelets.MostPods() }
