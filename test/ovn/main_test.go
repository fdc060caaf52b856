//go:build ovn && linux

// Package ovn_test is the OVN lab: the packet lab's scenarios over Debian's OVN, with real
// Geneve on Open vSwitch's userspace datapath.
//
// That datapath loses packets of its own in four ways, which the lab avoids. Tests measure the first three.
//
//   - The first packet to a host whose MAC is not yet known is lost, so a flow begins once a tiny packet gets
//     through.
//   - While ovs-vswitchd does not run, a link's socket of 208 KiB drops what does not fit, so flows take turns.
//   - A packet that is too large for its link takes those queued behind it along, so the control may lose others too.
//   - ovs-vswitchd empties its copy of the kernel's routes whenever a link comes, goes or changes its MTU, so it gets
//     one fixed route and --disable-system-route.
package ovn_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/cnoctl/cnoctl/test/lab"
	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

var packages = flag.String("packages", "", "the folder that hack/ovn.sh prints")

func TestMain(m *testing.M) { scenario.Main(m, prepare) }

func prepare() error {
	if flag.Parse(); *packages == "" {
		return errors.New("-packages must name the folder that hack/ovn.sh prints; make test-ovn does that")
	}
	tun, err := os.OpenFile("/dev/net/tun", os.O_RDWR, 0)
	if err != nil {
		return fmt.Errorf("the userspace datapath needs tap devices: %w", err)
	}
	path := filepath.Join(*packages, "bin") + ":" + os.Getenv("PATH")
	return errors.Join(tun.Close(), os.Setenv("PATH", path))
}

// inBothFamilies runs a test over IPv4 and over IPv6.
func inBothFamilies(t *testing.T, test func(scenario.Lab, *testing.T)) {
	for _, family := range []scenario.Family{scenario.IPv4, scenario.IPv6} {
		t.Run(string(family), func(t *testing.T) { test(overOVN(family), t) })
	}
}

func overOVN(family scenario.Family) scenario.Lab {
	overhead := map[scenario.Family]int{scenario.IPv4: 58, scenario.IPv6: 78}
	return scenario.Lab{
		Family: family, Workers: 2, Pace: lab.UserspacePace(), Overhead: overhead[family], DropsInBatches: true,
		NewOverlay: func(t testing.TB, nodes []*scenario.Node) scenario.Overlay { return newOVN(t, nodes) },
	}
}

// shared is the path of a file in the packages' /usr/share.
func shared(name string) string { return filepath.Join(*packages, "root/usr/share", name) }
