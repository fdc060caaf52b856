package hostcheck

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
)

// ethernetMTU is what the kernel gives a new device.
const ethernetMTU = 1500

// resolve works out every device's lasting MTU. The devices must form no loop.
func (h *Host) resolve() {
	for i := range h.Devices {
		h.Devices[i].Lasting = h.lasting(&h.Devices[i])
	}
}

func (h *Host) lasting(d *Device) Lasting {
	if h.Unread != "" {
		return Lasting{Source: Unknown, Detail: "NetworkManager did not answer: " + h.Unread}
	}
	setting, isSet := h.setting(d)
	if !isSet {
		return h.unset(d)
	}
	if setting.Source == Unknown {
		return setting
	}
	if d.onParent() {
		if parent := h.leastLower(d); parent.MTU < setting.MTU {
			return parent
		}
	}
	if d.MaxMTU > 0 && setting.MTU > d.MaxMTU {
		return Lasting{MTU: min(h.driverDefault(d), d.MaxMTU), Source: FromMaximum, Detail: strconv.Itoa(setting.MTU)}
	}
	return setting
}

// setting returns what NetworkManager asks for: a profile's own MTU outranks a default, and that a lease.
func (h *Host) setting(d *Device) (setting Lasting, isSet bool) {
	profile := d.Profile
	if profile == nil {
		return Lasting{}, false
	}
	if profile.MTU != 0 {
		switch profile.Store {
		case InMemory:
			return Lasting{Source: Unknown, Detail: "profile " + profile.Name + " is not saved"}, true
		case FromKernel:
			return Lasting{MTU: profile.MTU, Source: FromKernelArgument, Detail: profile.Name}, true
		default:
			return Lasting{MTU: profile.MTU, Source: FromProfile, Detail: profile.Name}, true
		}
	}
	section, undecided := h.defaultFor(d)
	if undecided {
		why := fmt.Sprintf("cannot tell whether match-device=%s in %s applies", section.Match, section.File)
		return Lasting{Source: Unknown, Detail: why}, true
	}
	if section != nil && section.MTU != 0 {
		return Lasting{MTU: section.MTU, Source: FromDefault, Detail: section.File}, true
	}
	if lease := h.leaseOf(d); profile.DHCP && lease != 0 {
		return Lasting{MTU: lease, Source: FromDHCP}, true
	}
	return Lasting{}, false
}

// defaultFor returns the first section that matches a device, or that may.
func (h *Host) defaultFor(d *Device) (section *Default, undecided bool) {
	for i := range h.Defaults {
		if result := matchDevice(h.Defaults[i].Match, d); result != noMatch {
			return &h.Defaults[i], result == mayMatch
		}
	}
	return nil, false
}

// leaseOf allows for configure-ovs, which moves the uplink's MAC address, and so its lease, to br-ex.
func (h *Host) leaseOf(d *Device) int {
	if h.Bridge == ConfigureOVS && slices.Contains(h.Uplinks, d.Name) {
		return cmp.Or(d.LeaseMTU, h.Top().LeaseMTU)
	}
	return d.LeaseMTU
}

// unset returns the MTU that the kernel gives a device for which NetworkManager asks nothing.
func (h *Host) unset(d *Device) Lasting {
	if bond := h.bondOf(d); bond != nil {
		return inherited(bond, h.lasting(bond))
	}
	followsLower := d.onParent() || d.Kind == OVS || d.Kind == LinuxBridge
	if followsLower && len(d.Lower) > 0 {
		return h.leastLower(d)
	}
	return Lasting{MTU: h.driverDefault(d), Source: FromDriver}
}

// bondOf returns the bond or team that has this port, and so passes its MTU down.
func (h *Host) bondOf(port *Device) *Device {
	for i := range h.Devices {
		if d := &h.Devices[i]; (d.Kind == Bond || d.Kind == Team) && slices.Contains(d.Lower, port.Name) {
			return d
		}
	}
	return nil
}

func (h *Host) leastLower(d *Device) Lasting {
	least := Lasting{Source: Unknown, Detail: d.Name + " has no device under it"}
	for i, name := range d.Lower {
		lower := h.Device(name)
		if lasting := inherited(lower, h.lasting(lower)); i == 0 || lasting.MTU < least.MTU {
			least = lasting
		}
	}
	return least
}

func inherited(from *Device, its Lasting) Lasting {
	if its.Source == Unknown {
		return its
	}
	return Lasting{MTU: its.MTU, Source: FromDevice, Detail: from.Name}
}

// driverDefault goes by a reading from a boot, since the live value may have been forced or set by hand.
func (h *Host) driverDefault(d *Device) int {
	if d.Kind == Bond || d.Kind == Team {
		return ethernetMTU
	}
	// Open vSwitch stores the MTU that a migration forced, and may put it back early in the next boot.
	mayBeLeftOver := d.OriginalMTU != 0 && d.BootMTU == d.MTU
	// A hypervisor's MTU becomes both the default and the maximum of a virtio NIC.
	fromHypervisor := d.Driver == "virtio_net" && d.MTU == d.MaxMTU
	switch {
	case d.BootMTU != 0 && (!mayBeLeftOver || fromHypervisor):
		return d.BootMTU
	case d.OriginalMTU != 0:
		return d.OriginalMTU
	case fromHypervisor:
		return d.MTU
	}
	return min(d.MTU, ethernetMTU)
}

// WithDefaults returns the host as it would boot with these sections in files of /etc/NetworkManager/conf.d.
// They replace all that the same files hold now. Within a file, the first wins.
func (h *Host) WithDefaults(added ...Default) *Host {
	next := *h
	next.Devices = slices.Clone(h.Devices)
	replaced := func(old Default) bool {
		return slices.ContainsFunc(added, func(d Default) bool { return d.File == old.File })
	}
	next.Defaults = slices.DeleteFunc(slices.Clone(h.Defaults), replaced)
	for _, section := range added {
		i := slices.IndexFunc(next.Defaults, func(old Default) bool { return outranks(section, old) })
		if i < 0 {
			i = len(next.Defaults)
		}
		next.Defaults = slices.Insert(next.Defaults, i, section)
	}
	next.resolve()
	for i := range next.Devices {
		// The last boot says nothing of a file that it did not have.
		if d := &next.Devices[i]; d.Lasting.Source == FromDefault && replaced(Default{File: d.Lasting.Detail}) {
			d.BootMTU = 0
		}
	}
	return &next
}

// outranks follows NetworkManager: the file read last wins, and the plain [connection] section comes last of all.
func outranks(added, old Default) bool {
	const readLast = "/etc/NetworkManager/conf.d"
	return old.Section == "connection" || path.Dir(old.File) != readLast || added.File > old.File
}

// Defeats says what would keep a default for one device, in that file, from having any effect, or nothing.
func (h *Host) Defeats(device, file string) string {
	d := h.Device(device)
	switch {
	case d == nil:
		return device + " is neither the uplink nor a device under it"
	case h.Unread != "":
		return "NetworkManager did not answer: " + h.Unread
	case d == h.Top() && h.Bridge == ConfigureOVS:
		return device + " takes its MTU from the uplink at each boot"
	case d.Profile == nil:
		return "NetworkManager has no profile for " + device
	case d.Profile.MTU != 0 && d.Profile.Store == FromKernel:
		return fmt.Sprintf("a kernel argument gives %s MTU %d", device, d.Profile.MTU)
	case d.Profile.MTU != 0:
		return fmt.Sprintf("profile %s gives %s an MTU of its own, %d", d.Profile.Name, device, d.Profile.MTU)
	}
	ours := Default{File: file, Section: "connection-" + device, Match: "interface-name:=" + device, MTU: ethernetMTU}
	if winner, _ := h.WithDefaults(ours).defaultFor(d); winner.File != file {
		return fmt.Sprintf("section [%s] of %s is read later, and wins", winner.Section, winner.File)
	}
	return ""
}
