// Package hostcheck reads each node's uplink and the devices under it, and works out which MTU will last.
//
// An MTU migration forces the live MTU at every boot, so that figure says nothing of the boot after its end. What
// lasts is worked out from what NetworkManager will be told. A Survey runs the pods. The judges are pure.
package hostcheck

import (
	"slices"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

// Measurement is what the pods found. Its JSON form is promised.
type Measurement struct {
	nodetask.Coverage
	// ProbeSize is the size of the packets that were sent between nodes, or 0 if none were.
	ProbeSize int    `json:"probeSize,omitempty"`
	Nodes     []Node `json:"nodes"`
}

// Node is one node's answer. If Host is nil, Error says why.
type Node struct {
	Name  string `json:"name"`
	Host  *Host  `json:"host,omitempty"`
	Paths []Path `json:"paths,omitempty"`
	Error string `json:"error,omitempty"`
}

// Path leads to another node's host.
type Path struct {
	To string `json:"to"`
	// Carries is the largest packet that arrived, whatever the routes' MTU, or 0 if none did.
	// It is at most ProbeSize, and at most the sender's live MTU.
	Carries int `json:"carries"`
}

// Bridge says how br-ex was built.
type Bridge string

// The ways to build br-ex.
const (
	ConfigureOVS Bridge = "configure-ovs" // anew at every boot, with the MTU that the uplink has then
	NMState      Bridge = "nmstate"       // from a file in /etc/nmstate/openshift; the MCO's migration cannot change it
	OtherBridge  Bridge = "other"         // by some other means
	NoBridge     Bridge = "none"          // there is no br-ex, as under another plugin
)

// Host is a node's way to the other nodes.
type Host struct {
	Bridge Bridge `json:"bridge"`
	// Uplinks names the device under br-ex, or with NoBridge the one that leads to other nodes.
	// Only a bond made in Open vSwitch has several.
	Uplinks []string `json:"uplinks"`
	// Devices begins with br-ex, if there is one, and goes down to the NICs.
	Devices []Device `json:"devices"`
	// Others names the host's remaining NICs, bonds, VLANs and bridges. It is nil if they are not known.
	Others []string `json:"-"`
	// MigratingTo is the MTU that a migration forces at each boot, or 0.
	MigratingTo int `json:"migratingTo,omitempty"`
	// Defaults are NetworkManager's, the one that wins first.
	Defaults []Default `json:"defaults,omitempty"`
	// Unread says why NetworkManager could not be asked. If it is set, no lasting MTU is known.
	Unread string `json:"unread,omitempty"`
}

// The kinds of Device that pass an MTU up or down. Any other is named as the kernel names it.
const (
	Ethernet    = "ethernet"
	VLAN        = "vlan"
	MACVLAN     = "macvlan"
	Bond        = "bond"
	Team        = "team"
	LinuxBridge = "bridge"
	OVS         = "openvswitch"
)

// Device is one network interface.
type Device struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// MTU is the live value, and MaxMTU the most that the driver takes, or 0 if it does not say.
	MTU    int `json:"mtu"`
	MaxMTU int `json:"maxMTU,omitempty"`
	// Lower names a VLAN's parent, or the ports of a bond, team or bridge.
	Lower []string `json:"lower,omitempty"`
	// Lasting is the MTU after a boot with no migration.
	Lasting Lasting `json:"lasting"`

	// Profile is the one that NetworkManager will activate at boot, or nil if it leaves the device alone.
	Profile *Profile `json:"profile,omitempty"`
	// LeaseMTU is from the DHCP lease that the device holds now, or 0. br-ex holds the uplink's.
	LeaseMTU int `json:"leaseMTU,omitempty"`
	// BootMTU is what configure-ovs found on the uplink at this boot, before any migration changed it, or 0.
	BootMTU int `json:"bootMTU,omitempty"`
	// OriginalMTU is what the migration under way found at its first boot, or 0.
	OriginalMTU int `json:"originalMTU,omitempty"`
	// Driver and MAC serve only to match defaults.
	Driver string `json:"-"`
	MAC    string `json:"-"`
}

// onParent reports whether a device can have no more than the one under it.
func (d *Device) onParent() bool { return d.Kind == VLAN || d.Kind == MACVLAN }

// Store says where a profile comes from.
type Store string

// The places of a profile.
const (
	OnDisk     Store = "disk"
	FromKernel Store = "kernel" // made at each boot from kernel arguments
	InMemory   Store = "memory" // gone at the next boot, unless NetworkManager makes it again by itself
)

// Profile is a NetworkManager connection profile.
type Profile struct {
	Name  string `json:"name"`
	Store Store  `json:"store"`
	// MTU is the profile's own, which outranks every default and lease, or 0.
	MTU  int  `json:"mtu,omitempty"`
	DHCP bool `json:"dhcp,omitempty"`
}

// Default is a [connection] section of NetworkManager's configuration.
type Default struct {
	File    string `json:"file"`
	Section string `json:"section"`
	// Match is the section's match-device. If it is empty, every device matches.
	Match string `json:"match,omitempty"`
	// MTU is its ethernet.mtu, or 0.
	MTU int `json:"mtu,omitempty"`
	// Stop keeps later sections from the devices that match.
	Stop bool `json:"stop,omitempty"`
}

// Source says what gives a device its MTU.
type Source string

// The sources of an MTU.
const (
	FromProfile        Source = "profile"         // Detail names it
	FromKernelArgument Source = "kernel-argument" // Detail names the profile made from it
	FromDefault        Source = "default"         // Detail is the file
	FromDHCP           Source = "dhcp"
	FromDevice         Source = "device"  // Detail names the parent, bond, port or uplink that sets or limits it
	FromDriver         Source = "driver"  // nothing sets it
	FromMaximum        Source = "maximum" // the setting is more than the driver takes, and so does nothing
	Unknown            Source = "unknown" // Detail says why; the MTU is 0
)

// Lasting is the MTU that a device has after a boot with no migration.
type Lasting struct {
	MTU    int    `json:"mtu"`
	Source Source `json:"source"`
	Detail string `json:"detail,omitempty"`
}

// Origin puts the source in words, to follow "from".
func (l Lasting) Origin() string {
	switch l.Source {
	case FromProfile:
		return "profile " + l.Detail
	case FromKernelArgument:
		return "a kernel argument"
	case FromDefault, FromDevice:
		return l.Detail
	case FromDHCP:
		return "the DHCP lease"
	case FromDriver:
		return "the driver's default"
	case FromMaximum:
		return "the driver, which refuses " + l.Detail
	default:
		return "an unknown source (" + l.Detail + ")"
	}
}

// Device returns the device of that name, or nil.
func (h *Host) Device(name string) *Device {
	i := slices.IndexFunc(h.Devices, func(d Device) bool { return d.Name == name })
	if i < 0 {
		return nil
	}
	return &h.Devices[i]
}

// Top returns the device that holds the node's address.
func (h *Host) Top() *Device { return &h.Devices[0] }

// LiveMTU returns the most that the host can carry now: the least of its devices' MTUs.
func (h *Host) LiveMTU() int {
	least := h.Top().MTU
	for _, device := range h.Devices {
		least = min(least, device.MTU)
	}
	return least
}

// SmallestMTU returns the least live MTU of any host, or 0 unless every Linux node was measured.
func (m Measurement) SmallestMTU() (least int) {
	if m.Partial {
		return 0
	}
	for i, node := range m.Nodes {
		if node.Host == nil {
			return 0
		}
		if mtu := node.Host.LiveMTU(); i == 0 || mtu < least {
			least = mtu
		}
	}
	return least
}
