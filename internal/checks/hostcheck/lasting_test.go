package hostcheck

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

// vlanOnBond is halfway through a migration to 9000: every live MTU is forced, and nothing makes it last.
const vlanOnBond = `bridge configure-ovs
migration 9000
device br-ex kind=openvswitch mtu=9000 lower=bond0.10 original=1500
device bond0.10 kind=vlan mtu=9000 lower=bond0 boot=1500 original=1500
profile bond0.10 name=vlan store=disk dhcp=yes
device bond0 kind=bond mtu=9000 lower=eno1,eno2 original=1500
profile bond0 name=bond store=disk
device eno1 kind=ethernet mtu=9000 max=9216
profile eno1 name=port1 store=disk
device eno2 kind=ethernet mtu=9000 max=9216
profile eno2 name=port2 store=disk
`

const plainNIC = `bridge configure-ovs
migration 9000
device br-ex kind=openvswitch mtu=9000 lower=eth0 original=1500
device eth0 kind=ethernet mtu=9000 max=9216 driver=ice boot=1500 original=1500
profile eth0 name=Wired%20connection%201 store=memory dhcp=yes
`

func hostOf(t *testing.T, report string, edits ...string) *Host {
	t.Helper()
	for i := 0; i < len(edits); i += 2 {
		if !strings.Contains(report, edits[i]) {
			t.Fatalf("the report has no %q", edits[i])
		}
		report = strings.Replace(report, edits[i], edits[i+1], 1)
	}
	host, _, err := parse(nodetask.ReadReport(report).Lines, nil)
	if err != nil {
		t.Fatal(err)
	}
	return host
}

func alone(host *Host) Measurement { return Measurement{Nodes: []Node{{Name: "a", Host: host}}} }

func defaultLine(device string) string {
	return fmt.Sprintf("default file=/etc/NetworkManager/conf.d/99-%[1]s.conf section=connection-%[1]s match=interface-name:%[1]s mtu=9000\n", device)
}

func messages(findings []nodetask.Finding) string {
	var all []string
	for _, f := range findings {
		all = append(all, f.Message)
	}
	return strings.Join(all, "; ")
}

func TestAForcedMTULastsOnlyIfEveryDeviceIsGivenIt(t *testing.T) {
	both := vlanOnBond + defaultLine("bond0") + defaultLine("bond0.10")
	const booted, bootedWell = "boot=1500", "boot=9000"
	for name, tc := range map[string]struct {
		host *Host
		want string
	}{
		"nothing set":          {hostOf(t, plainNIC), "eth0 will boot with MTU 1500, from the driver's default, and not 9000"},
		"a default":            {hostOf(t, plainNIC+defaultLine("eth0"), booted, bootedWell), ""},
		"a mistyped name":      {hostOf(t, plainNIC+defaultLine("eht0")), "eth0 will boot with MTU 1500, from the driver's default, and not 9000"},
		"a default for br-ex":  {hostOf(t, plainNIC+defaultLine("br-ex")), "eth0 will boot with MTU 1500, from the driver's default, and not 9000"},
		"a lease":              {hostOf(t, plainNIC, "lower=eth0", "lower=eth0 lease=9000"), ""},
		"a lease of more":      {hostOf(t, plainNIC, "lower=eth0", "lower=eth0 lease=9001"), "eth0 will boot with MTU 9001, from the DHCP lease, and not 9000"},
		"a hypervisor's MTU":   {hostOf(t, plainNIC, "max=9216 driver=ice boot=1500", "max=9000 driver=virtio_net boot=9000"), ""},
		"a left-over at boot":  {hostOf(t, plainNIC, booted, bootedWell), "eth0 will boot with MTU 1500, from the driver's default, and not 9000"},
		"an unsaved profile":   {hostOf(t, plainNIC, "dhcp=yes", "mtu=9000"), "the MTU after a boot is unknown: profile Wired connection 1 is not saved"},
		"no NetworkManager":    {hostOf(t, plainNIC+"unread no bus"), "the MTU after a boot is unknown: NetworkManager did not answer: no bus"},
		"a driver too small":   {hostOf(t, plainNIC+defaultLine("eth0"), "max=9216", "max=4000"), "eth0 will boot with MTU 1500, from the driver, which refuses 9000, and not 9000"},
		"a default not booted": {hostOf(t, plainNIC+defaultLine("eth0")), "eth0 should have MTU 9000 from /etc/NetworkManager/conf.d/99-eth0.conf, but had 1500 at its last boot"},
		"a profile's own MTU":  {hostOf(t, plainNIC+defaultLine("eth0"), "store=memory", "store=disk mtu=1500"), "eth0 will boot with MTU 1500, from profile Wired connection 1, and not 9000"},
		"a match that is not read": {hostOf(t, plainNIC+"default file=f section=connection-z match=s390-subchannels:0.0.1 mtu=1500\n"+defaultLine("eth0")),
			"the MTU after a boot is unknown: cannot tell whether match-device=s390-subchannels:0.0.1 in f applies"},

		"the VLAN alone":      {hostOf(t, vlanOnBond+defaultLine("bond0.10")), "bond0 will boot with MTU 1500, from the driver's default, and not 9000"},
		"the VLAN by DHCP":    {hostOf(t, vlanOnBond, "lower=bond0.10", "lower=bond0.10 lease=9000"), "bond0 will boot with MTU 1500, from the driver's default, and not 9000"},
		"the ports alone":     {hostOf(t, vlanOnBond+defaultLine("eno1")+defaultLine("eno2")), "bond0 will boot with MTU 1500, from the driver's default, and not 9000"},
		"the bond alone":      {hostOf(t, vlanOnBond+defaultLine("bond0")), ""},
		"the VLAN and bond":   {hostOf(t, both, booted, bootedWell), ""},
		"a port of its own":   {hostOf(t, both, booted, bootedWell, "name=port2", "name=port2 mtu=1500"), "eno2 will boot with MTU 1500, from profile port2, and not 9000"},
		"a larger parent":     {hostOf(t, both, booted, bootedWell, "name=bond", "name=bond mtu=9100"), ""},
		"a VLAN that follows": {hostOf(t, vlanOnBond, "name=bond", "name=bond mtu=9100"), "bond0.10 will boot with MTU 9100, from bond0, and not 9000"},
	} {
		if got := strings.TrimPrefix(messages(WillLast(alone(tc.host), 9000)), "node a: "); got != tc.want {
			t.Errorf("%s: got %q\nwant %q", name, got, tc.want)
		}
		if findings := HasMTU(alone(tc.host), 9000); len(findings) > 0 {
			t.Errorf("%s: the live MTU is forced, but: %s", name, messages(findings))
		}
	}
}

func TestWhatWouldDefeatADefaultIsNamed(t *testing.T) {
	const file = "/etc/NetworkManager/conf.d/99-eth0-mtu.conf"
	other := func(file, section string) *Host {
		return hostOf(t, plainNIC+"default file="+file+" section="+section+" match=type:ethernet mtu=1400")
	}
	for name, tc := range map[string]struct {
		host         *Host
		device, want string
	}{
		"nothing":           {hostOf(t, plainNIC), "eth0", ""},
		"an earlier file":   {other("/etc/NetworkManager/conf.d/50-a.conf", "connection-a"), "eth0", ""},
		"a packaged file":   {other("/usr/lib/NetworkManager/conf.d/zz.conf", "connection-a"), "eth0", ""},
		"the plain section": {other("/etc/NetworkManager/conf.d/zz.conf", "connection"), "eth0", ""},
		"the same file":     {other(file, "connection-a"), "eth0", ""},
		"a later file":      {other("/etc/NetworkManager/conf.d/zz.conf", "connection-a"), "eth0", "zz.conf is read later"},
		"a profile":         {hostOf(t, plainNIC, "store=memory", "store=disk mtu=1500"), "eth0", "an MTU of its own, 1500"},
		"a kernel argument": {hostOf(t, plainNIC, "store=memory", "store=kernel mtu=1500"), "eth0", "a kernel argument"},
		"br-ex":             {hostOf(t, plainNIC), "br-ex", "from the uplink"},
		"another device":    {hostOf(t, plainNIC), "lo", "neither the uplink"},
	} {
		got := tc.host.Defeats(tc.device, file)
		if !strings.Contains(got, tc.want) || (got == "") != (tc.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
		with := tc.host.WithDefaults(Default{File: file, Section: "connection-x", Match: "interface-name:" + tc.device, MTU: 9000})
		if findings := WillLast(alone(with), 9000); (len(findings) == 0) != (tc.want == "") {
			t.Errorf("%s: with the default, the findings are %q", name, messages(findings))
		}
	}
}

func TestDeviceListsMatchAsInNetworkManager(t *testing.T) {
	device := &Device{Name: "eno1", Kind: Ethernet, Driver: "ice", MAC: "02:00:00:00:00:0a"}
	for want, lists := range map[match][]string{
		isMatch: {
			"", "*", "eno1", "interface-name:en*", "interface-name:~eno?", "interface-name:=eno1", "type:ethernet", "driver:ice",
			"mac:02:00:00:00:00:0A", "02:00:00:00:00:0a", "except:type:bond", "except:eno1", "type:bond; interface-name:eno1",
		},
		noMatch:  {"en*", "interface-name:=en*", "interface-name:eno[1]", "type:vlan", "*,except:driver:ice", "except:*", "driver:igb/1"},
		mayMatch: {"driver:ice/1.*", "dhcp-plugin:internal", "*,except:s390-subchannels:0.0.1"},
	} {
		for _, list := range lists {
			if got := matchDevice(list, device); got != want {
				t.Errorf("%q: got %d, want %d", list, got, want)
			}
		}
	}
}

func TestOnlyAWholeReportIsAMeasurement(t *testing.T) {
	for _, text := range []string{
		"", "hello", "bridge none", "bridge odd\ndevice a mtu=1", "device a mtu=1", "bridge other\ndevice br-ex mtu=1",
		"bridge none\ndevice a mtu=x", "bridge none\ndevice a mtu=1 lower=b", "bridge none\ndevice a mtu=1 lower=a",
		"bridge none\ndevice a mtu=1\ndevice b mtu=1", "bridge none\ndevice a mtu=1\nprofile b store=disk",
		"bridge none\ndevice a mtu=1\npath 10.0.0.1 1500",
	} {
		if got, _, err := parse(nodetask.ReadReport(text).Lines, nil); err == nil {
			t.Errorf("%q was read as %+v", text, got)
		}
	}
}
