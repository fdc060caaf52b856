//go:build networkmanager && linux

package hostcheck

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

var packages = flag.String("packages", "", "the folder that hack/networkmanager.sh prints")

// inLab runs commands of testdata/lab.sh in new user, network, mount and process namespaces, which reach no interface
// of this machine's. The command pod runs the script with the job's capabilities alone. It returns the folder $OUT.
func inLab(t *testing.T, peers map[string]string, commands string) (out string) {
	t.Helper()
	if *packages == "" {
		t.Fatal("pass -packages, or run make test-networkmanager")
	}
	job := (&Run{measured: Measurement{ProbeSize: 9000}}).job(&Node{}, peers)
	capabilities := "-all"
	for _, capability := range job.Capabilities {
		capabilities += ",+" + strings.ToLower(string(capability))
	}
	out = t.TempDir()
	cmd := exec.CommandContext(t.Context(), "bash", "-c", `. testdata/lab.sh
		pod() { HOST=/run/host REPORT=$OUT/$1 setpriv --no-new-privs --bounding-set=`+capabilities+` bash -c "$SCRIPT"; }
		assemble "$PACKAGES"
		wipe
		`+commands)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "OUT=" + out, "PACKAGES=" + *packages, "SCRIPT=" + job.Script}
	for _, variable := range job.Env {
		cmd.Env = append(cmd.Env, variable.Name+"="+variable.Value)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return out
}

func readReport(t *testing.T, out, name string, peers map[string]string) (*Host, []Path) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(out, name))
	if err != nil {
		t.Fatal(err)
	}
	host, paths, err := parse(nodetask.ReadReport(string(text)).Lines, peers)
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return host, paths
}

// Each host is read while a migration forces its MTUs, and then booted without one.
// A macvlan stands in for a VLAN: NetworkManager sizes both with the same function.
func TestNetworkManagerBootsWithThePredictedMTU(t *testing.T) {
	const (
		nic     = "profile 'the uplink' type ethernet ifname eth0 ipv6.method disabled"
		parent  = "profile parent type ethernet ifname eth0 ipv4.method disabled ipv6.method disabled"
		child   = "profile child type macvlan ifname child dev eth0 mode bridge ipv6.method disabled"
		forEth0 = "conf 99-eth0 '[connection-eth0]' match-device=interface-name:eth0 ethernet.mtu=9000"
		forLeaf = "conf 99-child '[connection-child]' match-device=interface-name:child ethernet.mtu=9000"
	)
	for name, tc := range map[string]struct {
		setUp []string
		// devices are forced in this order. The last is the uplink.
		devices string
		mtu     int
		source  Source
	}{
		"no profile at all":      {nil, "eth0", 1500, FromDriver},
		"a default":              {[]string{nic, forEth0}, "eth0", 9000, FromDefault},
		"a default, no profile":  {[]string{forEth0}, "eth0", 9000, FromDefault},
		"a mistyped name":        {[]string{nic, strings.ReplaceAll(forEth0, "eth0", "eht0")}, "eth0", 1500, FromDriver},
		"a lease":                {[]string{nic, "dhcp_mtu 8000"}, "eth0", 8000, FromDHCP},
		"a default over a lease": {[]string{nic, forEth0, "dhcp_mtu 8000"}, "eth0", 9000, FromDefault},
		"a profile over both":    {[]string{nic + " mtu 1600", forEth0, "dhcp_mtu 8000"}, "eth0", 1600, FromProfile},
		"the profile of higher priority": {[]string{
			nic + " mtu 1600", "profile any type ethernet mtu 1700 connection.autoconnect-priority 5 match.interface-name eth0",
			"profile off type ethernet ifname eth0 mtu 1800 connection.autoconnect-priority 9 autoconnect no",
		}, "eth0", 1700, FromProfile},
		"a kernel argument": {[]string{"kernel_arguments ip=eth0:dhcp:4000", forEth0}, "eth0", 4000, FromKernelArgument},
		"the later file": {[]string{
			nic, forEth0, "conf zz '[connection-z]' 'match-device=interface-name:eth*,except:driver:ice' ethernet.mtu=2000",
		}, "eth0", 2000, FromDefault},
		"the first section of a file": {[]string{
			nic, "conf 10 '[connection-b]' ethernet.mtu=2100 '[connection-a]' ethernet.mtu=2200", "conf zz '[connection]' ethernet.mtu=2300",
		}, "eth0", 2100, FromDefault},
		"stop-match": {[]string{
			nic, forEth0, "conf zz '[connection-z]' match-device=eth0 stop-match=yes", "dhcp_mtu 8000",
		}, "eth0", 8000, FromDHCP},
		"a file that is not enabled": {[]string{nic, forEth0 + " '[.config]' enable=false"}, "eth0", 1500, FromDriver},
		"a MAC address that is not permanent": {[]string{
			nic, "conf 10 '[connection-a]' match-device=mac:02:00:00:00:00:00 ethernet.mtu=2100",
		}, "eth0", 1500, FromDriver},
		"a child without its parent": {[]string{parent, child, forLeaf}, "eth0 child", 1500, FromDevice},
		"a child's lease":            {[]string{parent, child, "dhcp_mtu 8000"}, "eth0 child", 1500, FromDevice},
		"a child with its parent":    {[]string{parent, child, forLeaf, forEth0}, "eth0 child", 9000, FromDefault},
		"the parent alone":           {[]string{parent, child, forEth0}, "eth0 child", 9000, FromDevice},
		"a bridge over a port": {[]string{
			"profile br0 type bridge ifname br0 stp no ipv6.method disabled", "profile port type ethernet ifname eth0 connection.slave-type bridge connection.master br0 mtu 3000",
		}, "eth0 br0", 3000, FromDevice},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			uplink := tc.devices[strings.LastIndex(tc.devices, " ")+1:]
			out := inLab(t, nil, fmt.Sprintf(`%s
				boot %[2]s; force 9400 %[3]s; pod forced
				rm -r $root/etc/cno $root/etc/systemd; boot %[2]s; pod booted`, strings.Join(tc.setUp, "\n"), uplink, tc.devices))
			forced, _ := readReport(t, out, "forced", nil)
			booted, _ := readReport(t, out, "booted", nil)
			if top := forced.Top(); top.Name != uplink || top.MTU != 9400 || top.Lasting.MTU != tc.mtu || top.Lasting.Source != tc.source {
				t.Errorf("read %+v, want %d from %s", top, tc.mtu, tc.source)
			}
			if len(forced.Devices) != len(strings.Fields(tc.devices)) || forced.MigratingTo != 9400 || booted.MigratingTo != 0 {
				t.Errorf("read %+v, and then %+v", forced, booted)
			}
			for _, device := range forced.Devices {
				if got := booted.Device(device.Name).MTU; got != device.Lasting.MTU {
					t.Errorf("%s booted with %d; predicted %+v", device.Name, got, device.Lasting)
				}
			}
		})
	}
}

func TestTheProfilesOfBrExHideNothing(t *testing.T) {
	out := inLab(t, nil, `profile 'the uplink' type ethernet ifname eth0 ipv6.method disabled
		dhcp_mtu 8000; boot eth0; bridge_over eth0; ip link add storage type bridge; force 9000 eth0 br-ex; pod stock
		mkdir -p $root/etc/nmstate/openshift; touch $root/etc/nmstate/openshift/applied; pod nmstate
		rm -r $root/etc/nmstate $root/run/dbus; pod unread`)
	host, _ := readReport(t, out, "stock", nil)
	uplink := host.Device("eth0")
	got := fmt.Sprintln(host.Bridge, host.Uplinks, host.Others, host.Top().Lasting, uplink.Lasting, uplink.BootMTU, *uplink.Profile)
	if want := "configure-ovs [eth0] [storage] {8000 device eth0} {8000 dhcp } 8000 {the uplink disk 0 true}\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	if host, _ = readReport(t, out, "nmstate", nil); fmt.Sprint(host.Bridge, host.Uplinks) != "nmstate[eth0]" {
		t.Errorf("with NMState's mark: %+v", host)
	}
	if host, _ = readReport(t, out, "unread", nil); host.LiveMTU() != 9000 || host.Top().Lasting.Source != Unknown {
		t.Errorf("with no NetworkManager: %+v", host)
	}
}

func TestTheProbePassesRouteCapsButNotANarrowPort(t *testing.T) {
	peers := map[string]string{"192.0.2.1": "four", "2001:db8::1": "six"}
	out := inLab(t, peers, `profile uplink type ethernet ifname eth0 ipv6.method manual ipv6.addresses 2001:db8::2/64
		boot eth0; force 9000 eth0
		ip route add 192.0.2.1 dev eth0 mtu 1500; on_switch ip route add 192.0.2.0/25 dev switch mtu 1500
		ip route add 2001:db8::1 dev eth0 mtu 1500; on_switch ip route add 2001:db8::2 dev switch mtu 1500
		pod wide
		on_switch ip link set port0 mtu 1500; pod narrow`)
	// A kernel may leave 4 bytes on a link for a VLAN tag.
	for name, want := range map[string][2]int{"wide": {9000, 9000}, "narrow": {1500, 1504}} {
		_, paths := readReport(t, out, name, peers)
		for _, path := range paths {
			if path.Carries < want[0] || path.Carries > want[1] {
				t.Errorf("%s: %+v, want %d", name, path, want[0])
			}
		}
	}
}
