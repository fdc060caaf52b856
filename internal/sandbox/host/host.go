// Package host works out the network that a machine boots with: what the kernel, NetworkManager
// and the Machine Config Operator's scripts make of its devices and of the files on its disk.
package host

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Bridge is the Open vSwitch interface that holds a host's address.
const Bridge = "br-ex"

const (
	defaultUplink = "eth0"
	// kernelMTU is what a device has until something sets another.
	kernelMTU     = 1500
	defaultMaxMTU = 9216
)

// The kernel's bounds for any Ethernet device.
const (
	MinMTU = 68
	MaxMTU = 65535
)

// Host describes a machine's devices and the network around it. No API object shows any of it.
// The zero value is one NIC, eth0, which takes its MTU from DHCP.
type Host struct {
	// Uplink is the device under br-ex. The name gives its kind: bond0 is a bond, and bond0.100
	// or eno1.100 is a VLAN on the device before the last dot.
	Uplink string
	// Ports are the NICs of a bond; eno1 and eno2 by default.
	Ports []string
	// OtherNICs are not under br-ex, as one for storage is.
	OtherNICs []string
	// MaxMTU is the most that each NIC's driver takes; 9216 by default.
	MaxMTU int
	// DeviceMaxMTU overrides MaxMTU for single NICs.
	DeviceMaxMTU map[string]int
	// SwitchMTU is the most that the switch port carries, or zero for no limit. The host cannot see it.
	SwitchMTU int
	// DHCPMTU is what the DHCP server offers; the cluster's host MTU by default.
	DHCPMTU int
	// LongLease keeps a change of DHCPMTU out of the lease until the next boot.
	LongLease bool
	// ProfileMTU has the devices whose NetworkManager profile sets an MTU, which outranks conf.d and DHCP.
	ProfileMTU map[string]int
	// Setup is ByDHCP by default.
	Setup Setup
}

// Setup is how the installer has given a host its MTU.
type Setup string

// The ways to set a host up.
const (
	ByDHCP Setup = "dhcp"
	// ByProfile puts the MTU in the uplink's profile.
	ByProfile Setup = "profile"
	// ByNMState builds br-ex, and puts the MTU in every device's profile. The migration's script then fails.
	ByNMState Setup = "nmstate"
)

// Kind is a type of device, as NetworkManager names it.
type Kind string

// The kinds of device.
const (
	Ethernet     Kind = "ethernet"
	Bond         Kind = "bond"
	VLAN         Kind = "vlan"
	OVSInterface Kind = "ovs-interface"
)

var deviceName = regexp.MustCompile(`^[a-z][A-Za-z0-9_-]*(\.[0-9]{1,4})*$`)

const longestName = 15

// Validate reports a description that fits no machine.
func (h Host) Validate() error {
	for _, name := range slices.Concat([]string{cmp.Or(h.Uplink, defaultUplink)}, h.Ports, h.OtherNICs) {
		if !deviceName.MatchString(name) || len(name) > longestName || name == Bridge || name == "lo" {
			return fmt.Errorf("%q is not the name of a NIC, a bond or a VLAN, such as eno1, bond0 or bond0.100", name)
		}
	}
	if slices.ContainsFunc(h.Ports, func(name string) bool { return kindOf(name) != Ethernet }) {
		return errors.New("the ports of a bond must be NICs")
	}
	if !slices.Contains([]Setup{"", ByDHCP, ByProfile, ByNMState}, h.Setup) {
		return fmt.Errorf("a host is set up by dhcp, profile or nmstate, not %q", h.Setup)
	}
	sizes := slices.Concat([]int{h.MaxMTU, h.SwitchMTU, h.DHCPMTU},
		slices.Collect(maps.Values(h.DeviceMaxMTU)), slices.Collect(maps.Values(h.ProfileMTU)))
	for _, size := range sizes {
		if size != 0 && (size < MinMTU || size > MaxMTU) {
			return fmt.Errorf("an MTU must be from %d to %d, not %d", MinMTU, MaxMTU, size)
		}
	}
	return nil
}

// Over returns base with each field that h sets in place of its own. It shares nothing with either.
func (h Host) Over(base Host) Host {
	return Host{
		Uplink: cmp.Or(h.Uplink, base.Uplink), Ports: either(h.Ports, base.Ports),
		OtherNICs: either(h.OtherNICs, base.OtherNICs),
		MaxMTU:    cmp.Or(h.MaxMTU, base.MaxMTU), DeviceMaxMTU: union(base.DeviceMaxMTU, h.DeviceMaxMTU),
		SwitchMTU: cmp.Or(h.SwitchMTU, base.SwitchMTU), DHCPMTU: cmp.Or(h.DHCPMTU, base.DHCPMTU),
		LongLease: h.LongLease || base.LongLease, Setup: cmp.Or(h.Setup, base.Setup),
		ProfileMTU: union(base.ProfileMTU, h.ProfileMTU),
	}
}

func either(names, otherwise []string) []string {
	if len(names) > 0 {
		return slices.Clone(names)
	}
	return slices.Clone(otherwise)
}

func union(base, over map[string]int) map[string]int {
	all := make(map[string]int, len(base)+len(over))
	maps.Copy(all, base)
	maps.Copy(all, over)
	return all
}

// Installed returns the host as an installer leaves it on a network of the given MTU.
func (h Host) Installed(mtu int) Host {
	h = h.Over(Host{Uplink: defaultUplink, Ports: []string{"eno1", "eno2"}, MaxMTU: max(defaultMaxMTU, mtu), DHCPMTU: mtu})
	for i, device := range h.devices() {
		// DHCP cannot raise a VLAN's parents, so on a jumbo network they need profiles.
		isJumboParent := i > 1 && !device.Port && mtu > kernelMTU
		hasProfile := h.Setup == ByNMState || h.Setup == ByProfile && device.Name == h.Uplink || isJumboParent
		if hasProfile && h.ProfileMTU[device.Name] == 0 {
			h.ProfileMTU[device.Name] = mtu
		}
	}
	return h
}

func kindOf(name string) Kind {
	switch {
	case strings.Contains(name, "."):
		return VLAN
	case strings.HasPrefix(name, "bond"):
		return Bond
	}
	return Ethernet
}

// devices lists br-ex and all that is under it, from the top down, as the kernel first makes them.
func (h Host) devices() []Device {
	devices := []Device{{Name: Bridge, Kind: OVSInterface, Lower: []string{h.Uplink}}}
	name := h.Uplink
	for kindOf(name) == VLAN {
		parent := name[:strings.LastIndex(name, ".")]
		devices = append(devices, Device{Name: name, Kind: VLAN, Lower: []string{parent}})
		name = parent
	}
	if kindOf(name) == Bond {
		devices = append(devices, Device{Name: name, Kind: Bond, Lower: h.Ports})
		for _, port := range h.Ports {
			devices = append(devices, Device{Name: port, Kind: Ethernet, Port: true})
		}
	} else {
		devices = append(devices, Device{Name: name, Kind: Ethernet})
	}
	for i := range devices {
		device := &devices[i]
		device.MaxMTU = MaxMTU
		if device.Kind == Ethernet {
			device.MaxMTU = cmp.Or(h.DeviceMaxMTU[device.Name], h.MaxMTU)
		}
		device.MTU = min(kernelMTU, device.MaxMTU)
	}
	return devices
}
