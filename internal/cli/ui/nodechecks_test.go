package ui

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/checks/ipseccheck"
)

func TestTheManualShowsWhatCheckHostsPrints(t *testing.T) {
	saved := func(name string) *hostcheck.Profile { return &hostcheck.Profile{Name: name, Store: hostcheck.OnDisk} }
	host := (&hostcheck.Host{
		Bridge: hostcheck.ConfigureOVS, Uplinks: []string{"bond0.10"}, MigratingTo: 9000,
		Devices: []hostcheck.Device{
			{Name: "br-ex", Kind: hostcheck.OVS, MTU: 9000, MaxMTU: 65535, Lower: []string{"bond0.10"}},
			{Name: "bond0.10", Kind: hostcheck.VLAN, MTU: 9000, MaxMTU: 65535, Lower: []string{"bond0"}, Profile: saved("vlan")},
			{Name: "bond0", Kind: hostcheck.Bond, MTU: 9000, MaxMTU: 65535, Lower: []string{"eno1", "eno2"}, Profile: saved("bond")},
			{Name: "eno1", Kind: hostcheck.Ethernet, MTU: 9000, MaxMTU: 9216},
			{Name: "eno2", Kind: hostcheck.Ethernet, MTU: 9000, MaxMTU: 9216},
		},
	}).WithDefaults(hostcheck.Default{File: "/etc/NetworkManager/conf.d/99-vlan.conf", Match: "bond0.10", MTU: 9000})
	m := hostcheck.Measurement{Nodes: []hostcheck.Node{{Name: "worker-0", Host: host}, {Name: "worker-1", Host: host}}}
	var text strings.Builder
	PrintHosts(&text, hostcheck.Judge(m, hostcheck.Want{}))
	manual, err := os.ReadFile("../../../docs/reference/checks.md")
	if err != nil || !strings.Contains(string(manual), "```\n"+text.String()+"```") {
		t.Errorf("the manual lacks this (%v):\n%s", err, text.String())
	}
}

func TestNodesInTheSameIPsecStateShareARow(t *testing.T) {
	expires := time.Date(2035, 1, 2, 0, 0, 0, 0, time.UTC)
	state := func(sent, inClear int) *ipseccheck.State {
		return &ipseccheck.State{Up: 6, Expected: 6, Sent: sent, Received: 5, Clear: &inClear, CertificateExpires: expires}
	}
	m := ipseccheck.Measurement{Nodes: []ipseccheck.Node{
		{Name: "a", State: state(0, 3)}, {Name: "b", State: state(7, 0)}, {Name: "c", State: state(90, 0)}, {Name: "d", Error: "silent"},
	}}
	var text strings.Builder
	PrintIPsec(&text, ipseccheck.Judge(m, expires.AddDate(-1, 0, 0)))
	got := strings.Join(strings.Fields(text.String()), " ")
	for _, want := range []string{
		"ON 6 of 6 rising rising none 2035-01-02 2 nodes (b, c) 6 of 6 still rising seen 2035-01-02 node a ? ? ? ? ? node d",
		"The IPsec check of 4 nodes failed: 3 blockers, 0 warnings.",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in:\n%s", want, text.String())
		}
	}
}
