package host

import (
	"cmp"
	"slices"
)

// Disk is what a rendered MachineConfig tells a booting host about its network.
type Disk struct {
	Settings Settings
	// Migrating is true with the migration's unit; MigrateTo is its TARGET_MTU.
	Migrating bool
	MigrateTo int
}

// Saved has the MTU that the migration's script first saw on each device. It outlasts a reboot.
type Saved map[string]int

// Boot returns the network that an installed host comes up with. It keeps saved up to date.
func (h Host) Boot(disk Disk, saved Saved) Network {
	n := Network{
		Devices: h.devices(), OtherNICs: h.OtherNICs, LeaseMTU: h.DHCPMTU,
		Defaults: disk.Settings.defaults, NMState: h.Setup == ByNMState,
	}
	for i := range n.Devices {
		device := &n.Devices[i]
		device.ProfileMTU = cmp.Or(disk.Settings.profiles[device.Name], h.ProfileMTU[device.Name])
		device.DefaultMTU = disk.Settings.defaultMTU(*device)
	}
	n.activate()
	for i := range n.Devices {
		n.Devices[i].BootMTU = n.Devices[i].MTU
	}
	switch {
	case !disk.Migrating:
		clear(saved)
	case disk.MigrateTo == 0:
	case n.NMState:
		// The script asks for two profiles that only configure-ovs.sh makes.
		n.MigrationFailed = true
	default:
		n.MigrationFailed = !n.migrate(disk.MigrateTo, saved)
	}
	return n
}

// activate is NetworkManager's part, and then that of configure-ovs.sh.
// An MTU that the kernel refuses is only logged.
func (n Network) activate() {
	for i, device := range slices.Backward(n.Devices) {
		if i > 0 && !device.Port {
			n.activateDevice(&n.Devices[i], i == 1)
		}
	}
	// A port follows its bond, unless it has a setting of its own.
	for i, device := range n.Devices {
		if device.Port {
			n.setMTU(&n.Devices[i], cmp.Or(device.ProfileMTU, device.DefaultMTU))
		}
	}
	bridge := &n.Devices[0]
	bridge.MTU = n.Uplink().MTU
	if n.NMState {
		n.setMTU(bridge, bridge.ProfileMTU)
	}
}

// activateDevice takes the MTU from the profile, else from conf.d, else from DHCP, else from a VLAN's parent.
func (n Network) activateDevice(device *Device, hasAddress bool) {
	mtu := cmp.Or(device.ProfileMTU, device.DefaultMTU)
	if device.Kind == VLAN {
		device.MTU = n.find(device.Lower[0]).MTU
		mtu = min(mtu, device.MTU)
	}
	if mtu == 0 && hasAddress {
		mtu = n.LeaseMTU
	}
	n.setMTU(device, mtu)
}

// migrate is mtu-migration.sh. From the bottom up, it gives each device the larger of its
// saved MTU and the target, and the routes the smaller. It returns false if it stops halfway.
func (n *Network) migrate(target int, saved Saved) bool {
	for i := len(n.Devices) - 1; i >= 0; i-- {
		device, isParent := &n.Devices[i], i > 1
		if device.Port {
			continue
		}
		original := cmp.Or(saved[device.Name], device.MTU)
		saved[device.Name], device.SavedMTU = original, original
		if original == target || isParent && original > target {
			continue
		}
		// Open vSwitch takes a request for its own devices, whether or not the kernel then does.
		accepted := n.setMTU(device, max(original, target))
		if isParent && !accepted {
			return false
		}
		if device.Name == Bridge {
			n.RouteMTU = min(original, target)
		}
	}
	return true
}
