package hostcheck

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/names"
)

// The causes of a Finding, beside those that nodetask gives.
const (
	HostTooSmall   = names.CauseHostTooSmall   // a device's live MTU is too small
	MaximumTooLow  = names.CauseMaximumTooLow  // a driver cannot take the MTU
	MTUWillNotLast = names.CauseMTUWillNotLast // a device will boot with another MTU
	LastingUnknown = names.CauseLastingUnknown // nothing shows what a device will boot with
	PathTooSmall   = names.CausePathTooSmall   // packets of the size do not arrive
	NoReply        = names.CauseNoReply        // not even small ones do
	NotProbed      = names.CauseNotProbed      // no packets of the size were sent
	BridgeNotStock = names.CauseBridgeNotStock // the MCO's migration cannot change this br-ex
)

// Want is what a check asks of the hosts. A zero field asks nothing.
type Want struct {
	// Now is the least that every device must have at present.
	Now int `json:"now,omitempty"`
	// Possible is what every driver must be able to take.
	Possible int `json:"possible,omitempty"`
	// Lasting is what br-ex and the uplink must boot with, and the least for the devices under them.
	Lasting int `json:"lasting,omitempty"`
	// Paths is the size of packet that must cross between nodes.
	Paths int `json:"paths,omitempty"`
}

// Report is the outcome of a check. Its JSON form is promised.
type Report struct {
	// OK is true if no finding is a blocker.
	OK   bool `json:"ok"`
	Want Want `json:"want"`
	// HostMTU is the least live MTU of any device; 0 unless every Linux node was measured.
	HostMTU int `json:"hostMTU,omitempty"`
	// Findings has the blockers first.
	Findings []nodetask.Finding `json:"findings"`
	// Groups has the largest first.
	Groups []Group `json:"groups"`
	Measurement
}

// Group is a set of nodes whose hosts are alike.
type Group struct {
	Nodes []string `json:"nodes"`
	Host  *Host    `json:"host"`
}

// HasMTU finds the hosts on which some device has less than this MTU now.
// Like the other judges, it counts a node that did not answer as a blocker.
func HasMTU(m Measurement, mtu int) []nodetask.Finding { return judge(m, Want{Now: mtu}).List() }

// CanTake finds the hosts on which some driver cannot take this MTU.
func CanTake(m Measurement, mtu int) []nodetask.Finding { return judge(m, Want{Possible: mtu}).List() }

// WillLast finds the hosts that are not shown to boot with this MTU, from br-ex down, once no migration forces it.
func WillLast(m Measurement, mtu int) []nodetask.Finding { return judge(m, Want{Lasting: mtu}).List() }

// PathsCarry finds the nodes between which packets of this size were not seen to cross.
func PathsCarry(m Measurement, size int) []nodetask.Finding {
	return judge(m, Want{Paths: size}).List()
}

// Judge asks all that is wanted, and warns of what would trouble a later change.
func Judge(m Measurement, want Want) Report {
	findings := judge(m, want)
	for _, node := range m.Nodes {
		if node.Host != nil {
			warn(findings, node, want)
		}
	}
	report := Report{Want: want, HostMTU: m.SmallestMTU(), Findings: findings.List(), Groups: m.Groups(), Measurement: m}
	report.OK = len(nodetask.Blockers(report.Findings)) == 0
	return report
}

func judge(m Measurement, want Want) *nodetask.Findings {
	findings := &nodetask.Findings{}
	for _, node := range m.Nodes {
		if node.Host == nil {
			findings.AddSilent(node.Name, node.Error)
			continue
		}
		judgeLive(findings, node, want)
		if want.Lasting != 0 {
			judgeLasting(findings, node, want.Lasting)
		}
	}
	if want.Paths != 0 {
		judgePaths(findings, m, want.Paths)
	}
	findings.AddWindows(m.Coverage, "check the MTU there by hand")
	return findings
}

func judgeLive(findings *nodetask.Findings, node Node, want Want) {
	// Of devices with the same MTU, the uplink is the one to name.
	if mtu := node.Host.LiveMTU(); mtu < want.Now {
		smallest := node.Host.Top()
		for _, d := range slices.Backward(node.Host.Devices) {
			if d.MTU == mtu && d.Kind != OVS {
				smallest = &d
			}
		}
		findings.Add(nodetask.Blocker, HostTooSmall, fmt.Sprintf("%s has MTU %d, but %d is needed", smallest.Name, mtu, want.Now),
			"raise the hosts' MTU along with the pods': cnoctl migrate mtu --machine-mtu", node.Name)
	}
	for _, d := range node.Host.Devices {
		if d.MaxMTU > 0 && d.MaxMTU < want.Possible {
			findings.Add(nodetask.Blocker, MaximumTooLow,
				fmt.Sprintf("the driver of %s takes at most MTU %d, not %d", d.Name, d.MaxMTU, want.Possible),
				"choose a smaller MTU, or on a virtual machine raise the hypervisor's first", node.Name)
		}
	}
}

func judgeLasting(findings *nodetask.Findings, node Node, mtu int) {
	host := node.Host
	falls := func(d *Device) bool {
		exact := d == host.Top() || slices.Contains(host.Uplinks, d.Name)
		return d.Lasting.MTU < mtu || exact && d.Lasting.MTU != mtu
	}
	for i := range host.Devices {
		d := &host.Devices[i]
		lasting := d.Lasting
		switch {
		case lasting.Source == Unknown:
			findings.Add(nodetask.Blocker, LastingUnknown, "the MTU after a boot is unknown: "+lasting.Detail,
				"mend that, and check again: cnoctl check hosts", node.Name)
		case falls(d) && lasting.Source == FromDevice && falls(host.Device(lasting.Detail)):
			// The device that it follows is named.
		case falls(d):
			findings.Add(nodetask.Blocker, MTUWillNotLast,
				fmt.Sprintf("%s will boot with MTU %d, from %s, and not %d", d.Name, lasting.MTU, lasting.Origin(), mtu),
				cure(d, mtu), node.Name)
		case contradicted(d):
			findings.Add(nodetask.Blocker, MTUWillNotLast,
				fmt.Sprintf("%s should have MTU %d from %s, but had %d at its last boot", d.Name, lasting.MTU, lasting.Origin(), d.BootMTU),
				"if the setting is newer than that boot, drain and reboot the node; otherwise something overrides it", node.Name)
		}
	}
}

// contradicted reports a setting that arrives with a reboot, and that the last boot did not show.
func contradicted(d *Device) bool {
	needsBoot := d.Lasting.Source == FromDefault || d.Lasting.Source == FromKernelArgument
	return needsBoot && d.BootMTU != 0 && d.BootMTU != d.Lasting.MTU
}

func cure(d *Device, mtu int) string {
	switch d.Lasting.Source {
	case FromProfile:
		return fmt.Sprintf("set 802-3-ethernet.mtu to %d in that profile, or in the MachineConfig or NMState policy that writes it", mtu)
	case FromKernelArgument:
		return "change the MTU in the ip= or bond= kernel argument"
	case FromDefault:
		return fmt.Sprintf("set ethernet.mtu=%d in that file, through the MachineConfig that writes it", mtu)
	case FromDHCP:
		return fmt.Sprintf("set DHCP option 26 to %d, and wait until the node renews its lease", mtu)
	case FromMaximum:
		return "choose a smaller MTU, or on a virtual machine raise the hypervisor's first"
	default:
		return fmt.Sprintf("give %s MTU %d in its profile, in a NetworkManager default, or by DHCP", d.Name, mtu)
	}
}

// warn names what is wrong with a host whatever MTU is wanted.
func warn(findings *nodetask.Findings, node Node, want Want) {
	host := node.Host
	if host.Bridge == NMState || host.Bridge == OtherBridge {
		findings.Add(nodetask.Warning, BridgeNotStock, "configure-ovs did not build br-ex, so an MTU migration cannot change the host",
			"change the host's MTU with whatever built br-ex, such as NMState", node.Name)
	}
	if want.Lasting != 0 {
		return
	}
	// Left alone, a host should boot as it is, or as its migration will leave it.
	var lasting nodetask.Findings
	judgeLasting(&lasting, node, cmp.Or(host.MigratingTo, host.Top().MTU))
	findings.AddAsWarnings(&lasting)
}

// Groups puts like hosts together, the largest group first. Nodes that did not answer are in none.
func (m Measurement) Groups() []Group {
	groups := []Group{}
	for _, node := range m.Nodes {
		if node.Host == nil {
			continue
		}
		host := *node.Host
		host.Devices, host.Others = slices.Clone(host.Devices), nil
		for i := range host.Devices {
			host.Devices[i].MAC = ""
		}
		i := slices.IndexFunc(groups, func(g Group) bool { return reflect.DeepEqual(*g.Host, host) })
		if i < 0 {
			i, groups = len(groups), append(groups, Group{Host: &host})
		}
		groups[i].Nodes = append(groups[i].Nodes, node.Name)
	}
	slices.SortStableFunc(groups, func(a, b Group) int { return cmp.Compare(len(b.Nodes), len(a.Nodes)) })
	return groups
}
