package uplink

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/migrations"
)

const byYourself = "leave out --interface, and set the MTU yourself when the workflow waits for you"

// checkEffects tries the settings on each node: they must last there, and reach nothing outside br-ex.
func (d *decider) checkEffects(devices migrations.HostDevices) {
	d.eachNode(func(pool mco.HostPool, node mco.HostNode) {
		next := reaching(pool, devices)
		host, found := d.Hosts[node.Name]
		for _, setting := range next {
			if found && host.Device(setting.Interface) != nil {
				d.checkOwnDevice(node.Name, host, setting)
			} else {
				d.checkStrayName(pool, node.Name, setting.Interface)
			}
		}
		switch {
		case host.ProfilesKnown:
			d.checkLasting(node.Name, host.with(reaching(pool, d.Earlier), next))
		case found:
			d.warnOn(node.Name, "NetworkManager's profiles were not read, and one with an MTU of its own would defeat the change",
				"cnoctl check hosts")
		}
	})
}

// checkOwnDevice looks at what else a device under br-ex carries.
func (d *decider) checkOwnDevice(node string, host Host, setting migrations.Uplink) {
	device := host.Device(setting.Interface)
	isUplink := slices.Contains(host.Uplinks, device.Name)
	isParent := !isUplink && !host.isPort(device.Name)
	keepsOwnMTU := device.Profile != nil && device.Profile.MTU != 0
	if isParent && !keepsOwnMTU && int(setting.MTU) < device.MTU {
		d.refuseOn(node, fmt.Sprintf("%s may carry other VLANs, and the setting for other nodes would lower it to %d",
			device.Name, setting.MTU), byYourself)
	}
	hasOtherVLANs := slices.ContainsFunc(host.Others, func(other string) bool { return strings.HasPrefix(other, device.Name+".") })
	if (isParent || hasOtherVLANs) && int(setting.MTU) != device.MTU {
		d.warnOn(node, fmt.Sprintf("any other VLAN on %s follows it to MTU %d, unless its profile sets a smaller one",
			device.Name, setting.MTU), "give such a VLAN an MTU of its own first, if it must stay as it is")
	}
}

// checkStrayName is for a setting that reaches a node without being known to be under its br-ex.
func (d *decider) checkStrayName(pool mco.HostPool, node, name string) {
	host, found := d.Hosts[node]
	way := byYourself
	if pool.Name != master {
		way = "move the nodes that need that setting to a pool of their own, or " + byYourself
	}
	switch {
	case !found && slices.Contains(d.namesFor(pool.Name), name):
	case !found || host.Others == nil:
		d.refuseOn(node, fmt.Sprintf("the setting for %s on other nodes arrives here too, "+
			"and nothing shows that there is no such device outside br-ex", name), way)
	case slices.Contains(host.Others, name):
		d.refuseOn(node, fmt.Sprintf("%s is not under br-ex, but the setting for other nodes would change it too", name), way)
	}
}

func (d *decider) checkLasting(node string, host *hostcheck.Host) {
	alone := hostcheck.Measurement{Nodes: []hostcheck.Node{{Name: node, Host: host}}}
	for _, finding := range hostcheck.WillLast(alone, int(d.MTU)) {
		d.refuseOn(node, "even with the MachineConfig, "+withoutNodes(finding.Message),
			"remove what overrides it; or leave out --interface, and when the workflow waits for you, "+finding.Next)
	}
}

// withoutNodes drops the start of a finding's message, so that it can be merged with other nodes'.
func withoutNodes(message string) string {
	_, rest, _ := strings.Cut(message, ": ")
	return rest
}
