package host

import (
	"cmp"
	"slices"
)

// Device is one link of a running host.
type Device struct {
	Name string
	Kind Kind
	// Lower names a VLAN's parent, a bond's ports, or the uplink of br-ex.
	Lower []string
	// Port is true for a NIC in a bond.
	Port        bool
	MTU, MaxMTU int
	// BootMTU is what the device had before the migration's script ran.
	BootMTU int
	// SavedMTU is what it had when that script first ran, or zero.
	SavedMTU int
	// ProfileMTU is set by its own profile, and DefaultMTU by conf.d. Each is zero if unset.
	ProfileMTU, DefaultMTU int
}

// Network is what a running host has.
type Network struct {
	// Devices runs from br-ex down: the uplink, a VLAN's parents, a bond's ports.
	Devices []Device
	// OtherNICs are not under br-ex.
	OtherNICs []string
	// RouteMTU is the cap that the migration's script put on the routes, or zero.
	RouteMTU int
	// LeaseMTU is in the DHCP lease.
	LeaseMTU int
	// Defaults are those of conf.d, in the order in which they are consulted.
	Defaults []Default
	// NMState is true if NMState built br-ex, and configure-ovs.sh did not.
	NMState bool
	// MigrationFailed is true if the migration's unit ran and failed, which does not stop a boot.
	MigrationFailed bool
}

// Bridge returns br-ex.
func (n Network) Bridge() Device { return n.Devices[0] }

// Uplink returns the device under br-ex.
func (n Network) Uplink() Device { return n.Devices[1] }

// Accepts is the largest packet that gets through all the devices.
func (n Network) Accepts() int {
	return slices.MinFunc(n.Devices, func(a, b Device) int { return a.MTU - b.MTU }).MTU
}

// Sends is the largest packet that the host's routes let out.
func (n Network) Sends() int { return min(n.Bridge().MTU, cmp.Or(n.RouteMTU, MaxMTU)) }

// Limited returns the network with no device above an MTU, and no NIC able to take more.
func (n Network) Limited(mtu int) Network {
	n.Devices = slices.Clone(n.Devices)
	for i := range n.Devices {
		device := &n.Devices[i]
		device.MTU, device.BootMTU = min(device.MTU, mtu), min(device.BootMTU, mtu)
		if device.Kind == Ethernet {
			device.MaxMTU = min(device.MaxMTU, mtu)
		}
	}
	return n
}

func (n Network) find(name string) *Device {
	return &n.Devices[slices.IndexFunc(n.Devices, func(d Device) bool { return d.Name == name })]
}

// setMTU is the kernel's part. It changes nothing and returns false if it refuses.
func (n Network) setMTU(device *Device, mtu int) bool {
	if mtu < MinMTU || mtu > device.MaxMTU {
		return false
	}
	if mtu == device.MTU {
		return true
	}
	switch device.Kind {
	case VLAN:
		if mtu > n.find(device.Lower[0]).MTU {
			return false
		}
	case Bond:
		if slices.ContainsFunc(device.Lower, func(port string) bool { return mtu > n.find(port).MaxMTU }) {
			return false
		}
		for _, port := range device.Lower {
			n.find(port).MTU = mtu
		}
	case Ethernet, OVSInterface:
	}
	device.MTU = mtu
	return true
}
