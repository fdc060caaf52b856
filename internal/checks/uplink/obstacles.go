package uplink

import (
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/release/support"
)

// throughOwner is the way for hosts whose MTU belongs to something else, which the migration cannot override.
func throughOwner(owner string) string {
	return "change the hosts' MTU through " + owner + ", and the pods' alone with cnoctl migrate mtu --to N: " +
		"the hosts first for a rise, the pods first for a fall"
}

// azureWithoutMANA is the most that Azure carries for a virtual machine with a Mellanox adapter.
const azureWithoutMANA = 3900

// dhcpNetwork names the thing whose MTU reaches a platform's hosts by DHCP, and caps what they can send; empty if none does.
func dhcpNetwork(platform configv1.PlatformType) string {
	return map[configv1.PlatformType]string{configv1.GCPPlatformType: "VPC network", configv1.OpenStackPlatformType: "Neutron network"}[platform]
}

func (d *decider) checkPlatform() {
	if most := support.LargestMTU(d.Platform); most != 0 && d.MTU > most {
		d.refuse("%s carries at most MTU %d, not %d; pass --machine-mtu %[2]d or less", d.Platform, most, d.MTU)
		return
	}
	if d.Platform == configv1.AzurePlatformType && d.MTU > azureWithoutMANA {
		d.warnings = append(d.warnings, fmt.Sprintf("Azure carries more than MTU %d only between virtual machines "+
			"with its own network adapter (MANA), which every node must have", azureWithoutMANA))
	}
	network := dhcpNetwork(d.Platform)
	if network == "" || len(d.Choices) == 0 {
		return
	}
	way := fmt.Sprintf("set the MTU of the %s to %d instead, and leave out --interface", network, d.MTU)
	d.eachNode(func(_ mco.HostPool, node mco.HostNode) {
		switch offered := d.Hosts[node.Name].leaseMTU(); {
		case offered == 0:
			d.warnOn(node.Name, fmt.Sprintf("nothing shows that the %s carries MTU %d", network, d.MTU), "if it does not, "+way)
		case offered < int(d.MTU):
			d.refuseOn(node.Name, fmt.Sprintf("DHCP says that the %s has MTU %d, and no setting on a host makes it carry more",
				network, offered), way)
		}
	})
}

func (h Host) leaseMTU() (most int) {
	if h.Host == nil {
		return 0
	}
	for _, device := range h.Devices {
		most = max(most, device.LeaseMTU)
	}
	return most
}

// checkBridges refuses a br-ex that configure-ovs did not build. The MCO's migration script fails on one, silently.
func (d *decider) checkBridges() {
	const beyondReach = "so neither the migration nor a NetworkManager default changes its MTU"
	d.eachNode(func(pool mco.HostPool, node mco.HostNode) {
		host, found := d.Hosts[node.Name]
		switch {
		case pool.NMStateFile != "":
			d.refuseOn(node.Name, fmt.Sprintf("NMState builds br-ex from %s, %s", pool.NMStateFile, beyondReach), throughOwner("NMState"))
		case found && host.Bridge == hostcheck.NMState:
			d.refuseOn(node.Name, "NMState built br-ex, "+beyondReach, throughOwner("NMState"))
		case found && host.Bridge == hostcheck.OtherBridge:
			d.refuseOn(node.Name, "configure-ovs did not build br-ex, "+beyondReach, throughOwner("whatever built it"))
		}
	})
}

func (d *decider) checkMaximums() {
	d.eachNode(func(_ mco.HostPool, node mco.HostNode) {
		host, found := d.Hosts[node.Name]
		if !found {
			return
		}
		alone := hostcheck.Measurement{Nodes: []hostcheck.Node{{Name: node.Name, Host: host.Host}}}
		for _, finding := range hostcheck.CanTake(alone, int(d.MTU)) {
			d.refuseOn(node.Name, withoutNodes(finding.Message), finding.Next)
		}
	})
}

// Policy is a NodeNetworkConfigurationPolicy. NMState applies it again after every boot, over the migration's MTU too.
type Policy struct {
	Name string
	// Nodes is its node selector; an empty one picks all.
	Nodes labels.Set
	// MTUs has the devices for which it sets one.
	MTUs []PolicyMTU
}

// PolicyMTU is the MTU that a policy gives a device.
type PolicyMTU struct {
	Device string
	MTU    uint32
}

func (d *decider) checkPolicies() {
	if d.PoliciesUnread {
		d.warnings = append(d.warnings, "you may not list NodeNetworkConfigurationPolicies, "+
			"and one that sets the MTU of a device under br-ex would defeat this change")
	}
	for _, policy := range d.Policies {
		selector := labels.SelectorFromSet(policy.Nodes)
		d.eachNode(func(pool mco.HostPool, node mco.HostNode) {
			if selector.Matches(node.Labels) {
				d.checkPolicy(policy, pool, node.Name)
			}
		})
	}
}

func (d *decider) checkPolicy(policy Policy, pool mco.HostPool, node string) {
	host, found := d.Hosts[node]
	for _, set := range policy.MTUs {
		named := slices.Contains(d.namesFor(pool.Name), set.Device)
		isUplink := found && slices.Contains(host.Uplinks, set.Device) || !found && named
		exact := isUplink || set.Device == names.ExternalBridge
		message := fmt.Sprintf("NodeNetworkConfigurationPolicy %s keeps %s at MTU %d", policy.Name, set.Device, set.MTU)
		switch {
		case set.MTU == d.MTU:
		case exact:
			d.refuseOn(node, message, throughOwner("that policy"))
		case found && host.Device(set.Device) != nil && set.MTU < d.MTU:
			d.refuseOn(node, message, fmt.Sprintf("raise it to %d in that policy first", d.MTU))
		case !found:
			d.warnOn(node, message+", which defeats this change if that device is under br-ex", "cnoctl check hosts")
		}
	}
}
