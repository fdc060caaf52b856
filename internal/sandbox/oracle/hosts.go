package oracle

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cnoctl/cnoctl/internal/sandbox/host"
)

// IPsecFault is a way in which IPsec fails on a node whose pods all look well.
type IPsecFault string

// The states of a node's IPsec.
const (
	IPsecSound IPsecFault = ""
	// IPsecDown has no security association, as when its certificate is refused.
	IPsecDown IPsecFault = "down"
	// IPsecExpired has none either, because its certificate has run out.
	IPsecExpired IPsecFault = "expired"
	// IPsecBlocked has them all, but a firewall drops its ESP packets.
	IPsecBlocked IPsecFault = "blocked"
	// IPsecClear has no security association and no policy, so it sends Geneve in the clear.
	IPsecClear IPsecFault = "clear"
)

// Truth is all that is hidden about one node.
type Truth struct {
	Machine
	Network host.Network
	// Running is false during a reboot.
	Running bool
	// PortMTU is the most that its switch port carries.
	PortMTU int
	// Lasting is the largest packet that it would take after a boot with no migration, from the same files.
	Lasting int
	// Encrypts is true if it has been told to and has the daemons.
	Encrypts   bool
	IPsecFault IPsecFault
	// Plugin is what its plugin last read, and so what a new pod gets.
	Plugin MTU
	// Endpoints are its management port and its pods.
	Endpoints []Endpoint
	// Stage is what the pod agent has stored there, and Watched is true while its watcher runs.
	Stage   AgentStage
	Watched bool
	// Reboots counts those that it has begun.
	Reboots int
	// Tunnel is what the tunnel adds to a pod's packet on the wire.
	Tunnel int
}

func (l *Ledger) equipmentOf(name, pool string) host.Host {
	described := l.opts.Hosts[name].Over(l.opts.Hosts[pool]).Over(l.opts.Hosts[""])
	described.DHCPMTU = cmp.Or(l.dhcpMTU, described.DHCPMTU)
	return described.Installed(l.opts.HostMTU)
}

func (h *node) portMTU() int { return cmp.Or(h.equipment.SwitchMTU, host.MaxMTU) }

// Truths returns the truth about each present Linux node.
func (l *Ledger) Truths() map[string]Truth {
	l.mu.Lock()
	defer l.mu.Unlock()
	truths := make(map[string]Truth, len(l.hosts))
	for _, h := range l.hosts {
		hasDaemons := h.IPsec || l.network.containerized || l.opts.Hosted
		truths[h.name] = Truth{
			Machine: h.Machine, Network: h.network, Running: h.boot == nil, PortMTU: h.portMTU(),
			Lasting:  h.equipment.Boot(host.Disk{Settings: h.disk.Settings}, host.Saved{}).Accepts(),
			Encrypts: l.network.encrypted && hasDaemons, IPsecFault: h.ipsecFault,
			Plugin: h.plugin, Endpoints: slices.Clone(h.endpoints), Stage: h.stage, Watched: h.watched, Reboots: h.reboots, Tunnel: l.network.tunnel,
		}
	}
	return truths
}

// LastingWith is Truth.Lasting for a node whose only NetworkManager files are these, given by path.
func (l *Ledger) LastingWith(name string, files map[string]string) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.find(name)
	if h == nil {
		return 0
	}
	return h.equipment.Boot(host.Disk{Settings: host.ParseSettings(files)}, host.Saved{}).Accepts()
}

// Faults returns the message with which OVN-Kubernetes exits, for each running node on which it does.
func (l *Ledger) Faults() map[string]string {
	l.mu.Lock()
	defer l.mu.Unlock()
	faults := map[string]string{}
	for _, h := range l.hosts {
		if h.Fault != "" && h.boot == nil {
			faults[h.name] = h.Fault
		}
	}
	return faults
}

// SetDHCPMTU changes what every DHCP server offers, also to the nodes that join later.
func (l *Ledger) SetDHCPMTU(mtu int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dhcpMTU = mtu
	for _, h := range l.hosts {
		h.equipment.DHCPMTU = mtu
		h.renewLease()
	}
}

// renewLease changes no device: once br-ex is built, its profiles fix the MTU until the next boot.
func (h *node) renewLease() {
	if !h.equipment.LongLease {
		h.network.LeaseMTU = h.equipment.DHCPMTU
	}
}

// ChangeHost changes a host's description. Its switch port and its lease follow at once, and the rest at its next boot.
func (l *Ledger) ChangeHost(name string, change func(*host.Host)) error {
	return l.with(name, func(h *node) error {
		changed := h.equipment.Over(host.Host{})
		change(&changed)
		if err := changed.Validate(); err != nil {
			return err
		}
		h.equipment = changed
		h.renewLease()
		return nil
	})
}

// SetLinkMTU limits one node's NICs from now on.
func (l *Ledger) SetLinkMTU(name string, mtu int) error {
	return l.with(name, func(h *node) error {
		h.equipment.MaxMTU, h.equipment.DeviceMaxMTU = mtu, nil
		h.run(h.network.Limited(mtu))
		return nil
	})
}

// SetIPsecFault decides how IPsec fares on a node.
func (l *Ledger) SetIPsecFault(name string, fault IPsecFault) error {
	return l.with(name, func(h *node) error {
		h.ipsecFault = fault
		return nil
	})
}

func (l *Ledger) with(name string, change func(*node) error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.find(name)
	if h == nil {
		return fmt.Errorf("no Linux node is named %q", name)
	}
	defer l.check()
	return change(h)
}
