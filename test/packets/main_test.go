//go:build packets && linux

// Package packets_test is the packet lab: the sandbox's nodes as network namespaces,
// with real packets between them while the real cnoctl runs.
//
// It takes nothing from the product but its programs, and nothing from the
// simulator but the moment of each reboot and the name of the config on disk.
package packets_test

import (
	"errors"
	"fmt"
	"os/exec"
	"testing"

	"github.com/vishvananda/netlink"

	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

var suite h.Suite

func TestMain(m *testing.M) {
	lab.Isolate()
	if err := checkMachine(); err != nil {
		lab.CannotRun(err)
	}
	suite.Main(m)
}

// checkMachine tries all that the lab needs.
func checkMachine() error {
	var errs []error
	for _, link := range []netlink.Link{
		&netlink.Bridge{LinkAttrs: lab.Attributes("trial", 1500)},
		&netlink.Veth{LinkAttrs: lab.Attributes("trial", 1500), PeerName: "peer", PeerTxQLen: -1},
		&netlink.Vxlan{LinkAttrs: lab.Attributes("trial", 1500), VxlanId: 1},
	} {
		if err := netlink.LinkAdd(link); err != nil {
			errs = append(errs, fmt.Errorf("the kernel offers no %s link: %w", link.Type(), err))
		} else {
			errs = append(errs, netlink.LinkDel(link))
		}
	}
	if output, err := exec.Command("bash", "-c", "PATH=$PATH:/usr/sbin:/sbin; ip -V && ping -V && python3 -V").CombinedOutput(); err != nil {
		errs = append(errs, fmt.Errorf("the probes need bash, ip, iputils' ping and python3 (on Debian: apt-get install iproute2 iputils-ping python3): %w: %s", err, output))
	}
	return errors.Join(errs...)
}
