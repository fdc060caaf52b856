package host_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cnoctl/cnoctl/internal/sandbox/host"
)

func describe(n host.Network) string {
	var words []string
	for _, device := range n.Devices {
		words = append(words, fmt.Sprintf("%s=%d", device.Name, device.MTU))
	}
	if n.RouteMTU != 0 {
		words = append(words, fmt.Sprint("routes=", n.RouteMTU))
	}
	if n.MigrationFailed {
		words = append(words, "failed")
	}
	return strings.Join(words, " ")
}

// confD numbers the files in the order given.
func confD(files ...string) host.Settings {
	byPath := map[string]string{}
	for i, text := range files {
		byPath[fmt.Sprintf("/etc/NetworkManager/conf.d/%d.conf", i)] = text
	}
	return host.ParseSettings(byPath)
}

func setting(name, devices string, mtu int) string {
	return fmt.Sprintf("[connection-%s]\nmatch-device=%s\nethernet.mtu=%d\n", name, devices, mtu)
}

func jumboOn(devices string) host.Disk {
	return host.Disk{Settings: confD(setting("a", devices, 9000))}
}

func TestWhatAHostBootsWith(t *testing.T) {
	vlan, rise := host.Host{Uplink: "bond0.100"}, host.Disk{Migrating: true, MigrateTo: 9000}
	const vlanAt1500 = "br-ex=1500 bond0.100=1500 bond0=1500 eno1=1500 eno2=1500"
	const vlanAt9000 = "br-ex=9000 bond0.100=9000 bond0=9000 eno1=9000 eno2=9000"
	keyfile := host.ParseSettings(map[string]string{
		"/etc/NetworkManager/system-connections/a.nmconnection": "[connection]\ninterface-name=eth0\n[ethernet]\nmtu=9000\n",
	})
	for name, tc := range map[string]struct {
		host host.Host
		disk host.Disk
		want string
	}{
		"the default":             {want: "br-ex=1500 eth0=1500"},
		"a setting":               {disk: jumboOn("interface-name:eth0"), want: "br-ex=9000 eth0=9000"},
		"an absent device":        {disk: jumboOn("interface-name:bond0"), want: "br-ex=1500 eth0=1500"},
		"br-ex itself":            {disk: jumboOn("interface-name:br-ex"), want: "br-ex=1500 eth0=1500"},
		"DHCP":                    {host: host.Host{DHCPMTU: 9000}, want: "br-ex=9000 eth0=9000"},
		"a setting outranks DHCP": {host: host.Host{DHCPMTU: 1400}, disk: jumboOn("*"), want: "br-ex=9000 eth0=9000"},
		"a profile outranks both": {host: host.Host{ProfileMTU: map[string]int{"eth0": 1450}}, disk: jumboOn("*"), want: "br-ex=1450 eth0=1450"},
		"a keyfile":               {disk: host.Disk{Settings: keyfile}, want: "br-ex=9000 eth0=9000"},
		"above the maximum":       {host: host.Host{MaxMTU: 4000}, disk: jumboOn("*"), want: "br-ex=1500 eth0=1500"},
		"a VLAN alone":            {host: vlan, disk: jumboOn("interface-name:bond0.100"), want: vlanAt1500},
		"a VLAN by DHCP":          {host: host.Host{Uplink: "bond0.100", DHCPMTU: 9000}, want: vlanAt1500},
		"a VLAN and its parent":   {host: vlan, disk: jumboOn("interface-name:bond0.100,interface-name:bond0"), want: vlanAt9000},
		"a parent, under a lease": {host: vlan, disk: jumboOn("bond0"), want: "br-ex=1500 bond0.100=1500 bond0=9000 eno1=9000 eno2=9000"},
		"one small port":          {host: host.Host{Uplink: "bond0.100", DeviceMaxMTU: map[string]int{"eno2": 1500}}, disk: jumboOn("interface-name:bond*"), want: vlanAt1500},
		"a port with a profile": {host: host.Host{Uplink: "bond0", ProfileMTU: map[string]int{"eno2": 1500}}, disk: jumboOn("type:bond"),
			want: "br-ex=9000 bond0=9000 eno1=9000 eno2=1500"},
		"NMState":                     {host: host.Host{Setup: host.ByNMState}, disk: jumboOn("*"), want: "br-ex=1500 eth0=1500"},
		"migrating up":                {host: vlan, disk: rise, want: vlanAt9000 + " routes=1500"},
		"migrating down":              {disk: host.Disk{Migrating: true, MigrateTo: 1400}, want: "br-ex=1500 eth0=1500 routes=1400"},
		"migrating the pods alone":    {disk: host.Disk{Migrating: true, MigrateTo: 1500}, want: "br-ex=1500 eth0=1500"},
		"migrating under NMState":     {host: host.Host{Setup: host.ByNMState}, disk: rise, want: "br-ex=1500 eth0=1500 failed"},
		"migrating on a small NIC":    {host: host.Host{MaxMTU: 1500}, disk: rise, want: "br-ex=9000 eth0=1500 routes=1500"},
		"migrating on a small parent": {host: host.Host{Uplink: "bond0.100", MaxMTU: 1500}, disk: rise, want: vlanAt1500 + " failed"},
	} {
		if got := describe(tc.host.Installed(1500).Boot(tc.disk, host.Saved{})); got != tc.want {
			t.Errorf("%s: got %s, want %s", name, got, tc.want)
		}
	}
	if got := describe(vlan.Installed(9000).Boot(host.Disk{}, host.Saved{})); got != vlanAt9000 {
		t.Errorf("a VLAN installed on a jumbo network: got %s", got)
	}
}

func TestTheMigrationRemembersTheFirstMTUUntilABootWithoutIt(t *testing.T) {
	machine, saved, jumbo := host.Host{}.Installed(1500), host.Saved{}, jumboOn("eth0").Settings
	for i, boot := range []struct {
		disk   host.Disk
		want   string
		before int
	}{
		{host.Disk{Migrating: true, MigrateTo: 9000}, "br-ex=9000 eth0=9000 routes=1500", 1500},
		{host.Disk{Migrating: true, MigrateTo: 9000, Settings: jumbo}, "br-ex=9000 eth0=9000 routes=1500", 9000},
		{host.Disk{Settings: jumbo}, "br-ex=9000 eth0=9000", 9000},
		{host.Disk{Migrating: true, MigrateTo: 9000, Settings: jumbo}, "br-ex=9000 eth0=9000", 9000},
	} {
		n := machine.Boot(boot.disk, saved)
		if describe(n) != boot.want || n.Uplink().BootMTU != boot.before {
			t.Errorf("boot %d: got %s after %d, want %s after %d", i, describe(n), n.Uplink().BootMTU, boot.want, boot.before)
		}
	}
}

func TestWhichSectionOfConfDWins(t *testing.T) {
	for name, tc := range map[string]struct {
		files []string
		want  int
	}{
		"the first in a file":       {[]string{setting("a", "*", 2000) + setting("b", "*", 3000)}, 2000},
		"the last file":             {[]string{setting("a", "*", 2000), setting("b", "*", 3000)}, 3000},
		"the plain section is last": {[]string{setting("a", "*", 2000), "[connection]\nethernet.mtu=3000\n"}, 2000},
		"the plain section":         {[]string{"[connection]\n# ethernet.mtu=2000\nethernet.mtu = 3000\n"}, 3000},
		"a name used twice":         {[]string{setting("a", "eth0", 2000), setting("a", "eth1", 3000)}, 1500},
		"one without the key":       {[]string{setting("a", "*", 2000), "[connection-b]\nmatch-device=*\n"}, 2000},
		"stop-match":                {[]string{setting("a", "*", 2000), "[connection-b]\nmatch-device=*\nstop-match=yes\n"}, 1500},
		"another kind of section":   {[]string{"[device]\nethernet.mtu=2000\n"}, 1500},
		"a disabled file":           {[]string{"[.config]\nenable=false\n" + setting("a", "*", 2000)}, 1500},
		"a list":                    {[]string{setting("a", "interface-name:eno1; interface-name:=eth0", 2000)}, 2000},
		"a pattern":                 {[]string{setting("a", "interface-name:eth?", 2000)}, 2000},
		"a literal star":            {[]string{setting("a", "interface-name:=eth*", 2000)}, 1500},
		"an exception":              {[]string{setting("a", "type:ethernet,except:interface-name:eth0", 2000)}, 1500},
		"exceptions alone":          {[]string{setting("a", "except:type:bond", 2000)}, 2000},
		"an empty list":             {[]string{setting("a", "", 2000)}, 1500},
	} {
		n := host.Host{}.Installed(1500).Boot(host.Disk{Settings: confD(tc.files...)}, host.Saved{})
		if n.Accepts() != tc.want {
			t.Errorf("%s: got %d, want %d", name, n.Accepts(), tc.want)
		}
	}
}

func TestADescriptionThatFitsNoMachineIsRefused(t *testing.T) {
	for _, bad := range []host.Host{
		{Uplink: "br-ex"}, {Uplink: "bond0."}, {Uplink: ".100"}, {Uplink: "a-very-long-device-name"},
		{Ports: []string{"bond1"}}, {SwitchMTU: -1}, {ProfileMTU: map[string]int{"eth0": 70000}},
	} {
		if bad.Validate() == nil {
			t.Errorf("%+v was accepted", bad)
		}
	}
}
