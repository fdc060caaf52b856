package uplink

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/migrations"
)

const (
	master, worker = "master", "worker"
	// mostDevices bounds a role's files, and so the workflow's record.
	mostDevices = 16
)

// settings has an MTU by device name.
type settings map[string]uint32

// add merges in what another node needs. The lower MTU is an uplink's, which must be exact.
func (s settings) add(other settings) {
	for name, mtu := range other {
		if old, has := s[name]; !has || mtu < old {
			s[name] = mtu
		}
	}
}

func (s settings) list() (list []migrations.Uplink) {
	for _, name := range slices.Sorted(maps.Keys(s)) {
		list = append(list, migrations.Uplink{Interface: name, MTU: s[name]})
	}
	return list
}

// reaching returns the settings that a pool's nodes get, from all its roles.
func reaching(pool mco.HostPool, devices migrations.HostDevices) (all []migrations.Uplink) {
	for _, role := range pool.Roles {
		all = append(all, devices[role]...)
	}
	return all
}

// choose returns each role's settings. They are empty if a dry run leaves some to be found.
func (d *decider) choose() migrations.HostDevices {
	byRole, complete := map[string]settings{}, true
	for _, pool := range d.Pools {
		needed, known := d.neededIn(pool)
		complete = complete && known
		if len(needed) > 0 && len(pool.Roles) > 0 {
			needed.add(byRole[pool.Roles[0]])
			byRole[pool.Roles[0]] = needed
		}
	}
	if !complete {
		return migrations.HostDevices{}
	}
	if byRole[worker] == nil {
		byRole[worker] = d.forFutureWorkers(byRole)
	}
	d.dropInherited(byRole)
	devices := migrations.HostDevices{}
	for _, role := range slices.Sorted(maps.Keys(byRole)) {
		switch count := len(byRole[role]); {
		case count > mostDevices:
			d.refuse("the nodes of role %s have %d different devices under br-ex, and at most %d are set; %s",
				role, count, mostDevices, byYourself)
		case count > 0:
			devices[role] = byRole[role].list()
		}
	}
	return devices
}

// neededIn returns what a pool's nodes need between them, and whether that is known for all.
func (d *decider) neededIn(pool mco.HostPool) (needed settings, known bool) {
	needed, known = settings{}, true
	chosen := d.namesFor(pool.Name)
	auto := slices.Contains(chosen, names.AutoUplink)
	if own := d.chosenFor(pool.Name); len(pool.Nodes) == 0 && !auto {
		return d.atNewMTU(own), true
	}
	for _, node := range pool.Nodes {
		host, found := d.Hosts[node.Name]
		switch {
		case found:
			d.checkNames(node.Name, host, chosen)
			needed.add(d.neededOn(host, reaching(pool, d.Earlier)))
		case auto && d.DryRun:
			known = false
			d.warnOn(node.Name, "the devices under br-ex are still to be found, which pods will do when the change starts",
				"to see them now: cnoctl check hosts")
		case auto:
			known = false
			d.refuseOn(node.Name, "neither a probe pod nor a NodeNetworkState shows the devices under br-ex",
				"see why with cnoctl check hosts, or name them: --interface "+pool.Name+"=NAME")
		default:
			d.checkParentsByName(node.Name, chosen)
			needed.add(d.atNewMTU(chosen))
		}
	}
	return needed, known
}

func (d *decider) atNewMTU(devices []string) settings {
	s := settings{}
	for _, name := range devices {
		s[name] = d.MTU
	}
	return s
}

// neededOn covers the uplink, and each device under it that would otherwise be too small.
func (d *decider) neededOn(host Host, earlier []migrations.Uplink) settings {
	needed := d.atNewMTU(host.Uplinks)
	without := host.with(earlier, nil)
	for _, device := range host.Devices {
		if device.Name == names.ExternalBridge || needed[device.Name] != 0 {
			continue
		}
		lasting := without.Device(device.Name).Lasting
		ours := slices.IndexFunc(earlier, func(u migrations.Uplink) bool { return u.Interface == device.Name })
		switch {
		case host.isPort(device.Name):
			// A port follows its bond, unless someone's default says otherwise.
			if lasting.Source == hostcheck.FromDefault && lasting.MTU < int(d.MTU) {
				needed[device.Name] = d.MTU
			}
		case ours >= 0:
			// A parent is never lowered: it may carry other VLANs.
			needed[device.Name] = max(d.MTU, earlier[ours].MTU)
		case host.ProfilesKnown && lasting.MTU >= int(d.MTU):
		case !host.ProfilesKnown && device.MTU > int(d.MTU):
		default:
			needed[device.Name] = d.MTU
		}
	}
	return needed
}

func (h Host) isPort(name string) bool {
	return slices.ContainsFunc(h.Devices, func(d hostcheck.Device) bool {
		return (d.Kind == hostcheck.Bond || d.Kind == hostcheck.Team) && slices.Contains(d.Lower, name)
	})
}

// with returns the host as it would boot with our earlier settings replaced by others.
func (h Host) with(earlier, next []migrations.Uplink) *hostcheck.Host {
	host := *h.Host
	host.Defaults = slices.DeleteFunc(slices.Clone(host.Defaults), func(old hostcheck.Default) bool {
		return slices.ContainsFunc(earlier, func(u migrations.Uplink) bool { return u.File().Path == old.File })
	})
	// What the last boot showed says nothing of settings that are still to come.
	host.Devices = slices.Clone(host.Devices)
	for i := range host.Devices {
		host.Devices[i].BootMTU = 0
	}
	var added []hostcheck.Default
	for _, u := range next {
		added = append(added, hostcheck.Default{File: u.File().Path, Match: "interface-name:" + u.Interface, MTU: int(u.MTU)})
	}
	return host.WithDefaults(added...)
}

func (d *decider) checkNames(node string, host Host, chosen []string) {
	for _, name := range chosen {
		if name != names.AutoUplink && host.Device(name) == nil {
			d.refuseOn(node, fmt.Sprintf("%s is not under br-ex, where the uplink is %s", name, strings.Join(host.Uplinks, " and ")),
				"pass --interface auto, or name each pool's devices with --interface POOL=NAME")
		}
	}
}

// The usual names of a VLAN: its parent's and a number, or one that does not tell the parent.
var (
	dottedVLAN = regexp.MustCompile(`^(.+)\.[0-9]+$`)
)

// checkParentsByName is for a node whose devices are unknown. NetworkManager caps a VLAN at its parent's MTU.
func (d *decider) checkParentsByName(node string, chosen []string) {
	const lacksParent = "%s looks like a VLAN, which cannot exceed its parent's MTU, and nothing shows the devices under it"
	onlyVLANs := !slices.ContainsFunc(chosen, func(name string) bool {
		return !dottedVLAN.MatchString(name) && !strings.Contains(name, "vlan")
	})
	for _, name := range chosen {
		match := dottedVLAN.FindStringSubmatch(name)
		switch {
		case match != nil && !slices.Contains(chosen, match[1]):
			d.refuseOn(node, fmt.Sprintf(lacksParent, name), "name the parent too: --interface "+match[1])
		case match == nil && onlyVLANs:
			d.refuseOn(node, fmt.Sprintf(lacksParent, name), "name the parent too, with another --interface")
		}
	}
	d.warnOn(node, "nothing has shown what is under br-ex, so --interface is taken on trust", "cnoctl check hosts")
}

// forFutureWorkers is for a worker pool with no nodes. It gets what all the pools that take its role
// have in common, or if there are none, what the masters have.
func (d *decider) forFutureWorkers(byRole map[string]settings) settings {
	var common settings
	for _, pool := range d.Pools {
		if len(pool.Nodes) == 0 || !slices.Contains(pool.Roles, worker) {
			continue
		}
		own := byRole[pool.Roles[0]]
		if common == nil {
			common = maps.Clone(own)
		}
		maps.DeleteFunc(common, func(name string, mtu uint32) bool { return own[name] != mtu })
	}
	if common == nil {
		return maps.Clone(byRole[master])
	}
	return common
}

// dropInherited leaves out of a custom pool's MachineConfig the files that it gets from the workers'.
func (d *decider) dropInherited(byRole map[string]settings) {
	for _, pool := range d.Pools {
		if slices.Index(pool.Roles, worker) > 0 {
			maps.DeleteFunc(byRole[pool.Roles[0]], func(name string, _ uint32) bool { return byRole[worker][name] != 0 })
		}
	}
}
