package migrations

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/names"
)

// HostDevices has, for each MachineConfig role, the devices whose MTU its MachineConfig makes permanent.
// It is used only where one Uplink for every role cannot say the same.
type HostDevices map[string][]Uplink

// onEveryRole spells out what one Uplink stands for. The zero Uplink stands for nothing.
func onEveryRole(uplink Uplink, roles []string) HostDevices {
	devices := HostDevices{}
	if uplink.Interface == "" {
		return devices
	}
	for _, role := range roles {
		devices[role] = []Uplink{uplink}
	}
	return devices
}

func (d HostDevices) roles() []string { return slices.Sorted(maps.Keys(d)) }

func (d HostDevices) equal(other HostDevices) bool { return maps.EqualFunc(d, other, slices.Equal) }

// all lists every setting, role by role.
func (d HostDevices) all() (settings []Uplink) {
	for _, role := range d.roles() {
		settings = append(settings, d[role]...)
	}
	return settings
}

// single returns the one Uplink that says the same for these roles, if there is one.
func (d HostDevices) single(roles []string) (Uplink, bool) {
	var first Uplink
	if all := d.all(); len(all) > 0 {
		first = all[0]
	}
	return first, d.equal(onEveryRole(first, roles))
}

// files are what the MachineConfigs write, each for the pools that take its role.
func (d HostDevices) files() (files []HostFile) {
	for _, role := range d.roles() {
		for _, device := range d[role] {
			file := device.File()
			file.Role = role
			files = append(files, file)
		}
	}
	return files
}

// goneAfter returns the files that no pool of their role has once next has replaced these settings.
func (d HostDevices) goneAfter(next HostDevices) []HostFile {
	kept := next.files()
	return slices.DeleteFunc(d.files(), func(old HostFile) bool {
		return slices.ContainsFunc(kept, func(file HostFile) bool {
			// A custom pool takes several roles, but never the masters' among them.
			maySharePool := (file.Role == "master") == (old.Role == "master")
			return maySharePool && file.Path == old.Path && file.Contents == old.Contents
		})
	})
}

// where names the devices that get an MTU, to follow "on".
func (d HostDevices) where(mtu uint32) string {
	var lists []string
	rolesOf := map[string][]string{}
	for _, role := range d.roles() {
		var devices []string
		for _, device := range d[role] {
			if device.MTU == mtu {
				devices = append(devices, device.Interface)
			}
		}
		list := strings.Join(devices, " and ")
		if rolesOf[list] == nil && list != "" {
			lists = append(lists, list)
		}
		rolesOf[list] = append(rolesOf[list], role)
	}
	switch len(lists) {
	case 0:
		return "the devices under br-ex, which are still to be found"
	case 1:
		return lists[0] + " of every host"
	}
	for i, list := range lists {
		lists[i] = fmt.Sprintf("%s (%s)", list, strings.Join(rolesOf[list], ", "))
	}
	return names.Few(lists)
}

// wantedDevices is nil if the administrator makes the MTU permanent.
func (r *route) wantedDevices() HostDevices {
	if r.Devices == nil && r.Hosts.Interface != "" {
		return onEveryRole(r.Hosts, r.Facts.Roles)
	}
	return r.Devices
}

// earlierDevices is what our MachineConfigs set before this plan.
func (r *route) earlierDevices() HostDevices {
	if r.Facts.Devices != nil {
		return r.Facts.Devices
	}
	return onEveryRole(r.Facts.Uplink, r.Facts.Roles)
}

// permanentStep writes our MachineConfigs, and notes in the plan what they replace.
// If one Uplink can say both, it does, so that an earlier release can run the plan.
func (r *route) permanentStep() Step {
	wanted, earlier := r.wantedDevices(), r.earlierDevices()
	summary := fmt.Sprintf("Make MTU %d permanent on %s", r.Hosts.MTU, wanted.where(r.Hosts.MTU))
	uplink, isSingle := wanted.single(r.Facts.Roles)
	replaced, wasSingle := earlier.single(r.Facts.Roles)
	if isSingle && wasSingle && len(wanted) > 0 {
		r.plan.Uplink = replaced
		step := r.hostStep(summary, HostConfig{Uplink: uplink, Roles: r.Facts.Roles})
		step.Machines.Files = []HostFile{uplink.File()}
		return step
	}
	if len(earlier) > 0 {
		r.plan.Devices = earlier
	}
	roles := slices.Concat(wanted.roles(), earlier.roles())
	if len(wanted) == 0 {
		roles = r.Facts.Roles
	}
	roles = slices.Compact(slices.Sorted(slices.Values(roles)))
	step := r.hostStep(summary, HostConfig{Devices: wanted, Roles: roles})
	step.Machines.Files, step.Machines.NoFiles = wanted.files(), earlier.goneAfter(wanted)
	return step
}

// undoingStep puts back the MachineConfigs that a step of the plan has replaced.
func (r *route) undoingStep(plan Plan, written HostConfig) Step {
	const summary = "Undo the hosts' permanent MTU"
	if written.Devices == nil {
		step := r.hostStep(summary, HostConfig{Uplink: plan.Uplink, Roles: written.Roles})
		step.Machines.NoFiles = []HostFile{written.Uplink.File()}
		return step
	}
	step := r.hostStep(summary, HostConfig{Devices: plan.Devices, Roles: written.Roles})
	step.Machines.Files, step.Machines.NoFiles = plan.Devices.files(), written.Devices.goneAfter(plan.Devices)
	return step
}

// pinnedElsewhere describes a setting of ours that would keep a device at another MTU, or is empty.
func (r *route) pinnedElsewhere() string {
	earlier := r.earlierDevices()
	_, isSingle := earlier.single(r.Facts.Roles)
	for _, role := range slices.Backward(earlier.roles()) {
		for _, device := range earlier[role] {
			if device.MTU == r.Hosts.MTU {
				continue
			}
			argument := ""
			if isSingle {
				argument = device.Interface
			}
			return fmt.Sprintf("MachineConfig %s keeps %s at %d, whatever DHCP says; pass --interface %s to change that too",
				names.HostMTUMachineConfig(role), device.Interface, device.MTU, cmp.Or(argument, "auto"))
		}
	}
	return ""
}
