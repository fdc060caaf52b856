package probes

import (
	"cmp"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/sandbox/host"
	"github.com/cnoctl/cnoctl/internal/sandbox/oracle"
)

const (
	// packetsEach is how many packets pass between two nodes while a pod watches.
	packetsEach = 10
	// mostMissing keeps a report within a termination message.
	mostMissing     = 20
	certificateLife = 5 * 365 * 24 * time.Hour
)

// mtuReport goes by each plugin's config, since the probes are new pods. They cannot see an old pod that has another MTU.
func (s scene) mtuReport(own oracle.Truth, peers []string, onHost bool) []string {
	device, sizes := "eth0", own.Plugin
	if onHost {
		device, sizes = host.Bridge, oracle.MTU{Accepts: own.Network.Bridge().MTU, Sends: own.Host.Sends}
	}
	lines := []string{fmt.Sprintf("interface %s %d %d", device, sizes.Accepts, sizes.Sends)}
	for _, peer := range peers {
		to := s.at(peer)
		size := min(own.Host.Sends, carries(own, to))
		if !onHost {
			size = max(0, min(size-own.Tunnel, own.Plugin.Sends, to.Plugin.Accepts))
		}
		lines = append(lines, fmt.Sprintf("path %s %d %d", peer, sizes.Sends, size))
	}
	return lines
}

func (s scene) hostReport(own oracle.Truth, peers []string, size string) []string {
	n := own.Network
	lines := []string{"bridge configure-ovs"}
	if n.NMState {
		lines = []string{"bridge nmstate"}
	}
	if own.MigrateTo != 0 {
		lines = append(lines, fmt.Sprint("migration ", own.MigrateTo))
	}
	for _, device := range n.Devices {
		lines = append(lines, deviceLine(n, device))
	}
	for _, device := range n.Devices {
		if device.Name != host.Bridge || n.NMState {
			lines = append(lines, profileLine(n, device))
		}
	}
	lines = append(lines, "others "+cmp.Or(strings.Join(n.OtherNICs, ","), "-"))
	for _, d := range n.Defaults {
		lines = append(lines, fmt.Sprintf("default file=%s section=%s match=%s mtu=%d stop=%s",
			url.PathEscape(d.File), url.PathEscape(d.Section), url.PathEscape(d.Match), d.MTU, yesOrNo(d.Stop)))
	}
	limit, err := strconv.Atoi(size)
	if err != nil {
		return lines
	}
	for _, peer := range peers {
		lines = append(lines, fmt.Sprintf("path %s %d", peer, min(limit, carries(own, s.at(peer)))))
	}
	return lines
}

func deviceLine(n host.Network, device host.Device) string {
	kind, more := string(device.Kind), ""
	switch {
	case device.Name == host.Bridge:
		kind, more = "openvswitch", fmt.Sprint(" lease=", n.LeaseMTU)
	case device.Name == n.Uplink().Name && !n.NMState:
		more = fmt.Sprint(" boot=", device.BootMTU)
	}
	return fmt.Sprintf("device %s kind=%s mtu=%d max=%d lower=%s original=%d%s",
		device.Name, kind, device.MTU, device.MaxMTU, strings.Join(device.Lower, ","), device.SavedMTU, more)
}

func profileLine(n host.Network, device host.Device) string {
	addressed := n.Uplink().Name
	if n.NMState {
		addressed = host.Bridge
	}
	name, store := device.Name, "disk"
	// NetworkManager makes up a profile for a lone NIC that has none.
	if device.Name == addressed && device.Kind == host.Ethernet && device.ProfileMTU == 0 {
		name, store = "Wired connection 1", "memory"
	}
	return fmt.Sprintf("profile %s name=%s store=%s mtu=%d dhcp=%s",
		device.Name, url.PathEscape(name), store, device.ProfileMTU, yesOrNo(device.Name == addressed))
}

func yesOrNo(is bool) string {
	if is {
		return "yes"
	}
	return "no"
}

func negotiates(t oracle.Truth) bool {
	return t.Encrypts && (t.IPsecFault == oracle.IPsecSound || t.IPsecFault == oracle.IPsecBlocked)
}

func (s scene) ipsecReport(own oracle.Truth, peers []string) []string {
	var missing []string
	var up, heard, unprotected int
	for _, peer := range peers {
		to := s.at(peer)
		if !negotiates(own) || !negotiates(to) {
			missing = append(missing, "missing "+peer)
			continue
		}
		up++
		if own.IPsecFault != oracle.IPsecBlocked && to.IPsecFault != oracle.IPsecBlocked {
			heard++
		}
	}
	if !own.Encrypts || own.IPsecFault == oracle.IPsecClear {
		unprotected = len(peers)
	}
	lines := append([]string{fmt.Sprintf("associations %d %d", 2*up, 2*len(peers))}, missing[:min(len(missing), mostMissing)]...)
	return append(lines,
		fmt.Sprint("unprotected ", unprotected), fmt.Sprintf("esp %d %d", up*packetsEach, heard*packetsEach),
		fmt.Sprint("clear ", unprotected*packetsEach), "certificate "+s.certificateOf(own))
}

func (s scene) certificateOf(own oracle.Truth) string {
	switch {
	case !own.Encrypts:
		return "none"
	case own.IPsecFault == oracle.IPsecExpired:
		return strconv.FormatInt(s.now.Add(-time.Hour).Unix(), 10)
	}
	return strconv.FormatInt(s.now.Add(certificateLife).Unix(), 10)
}
