//go:build packets && linux

// Package packets_test is the packet lab: the scenarios over the kernel's own bridges and VXLAN.
package packets_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/vishvananda/netlink"

	"github.com/cnoctl/cnoctl/test/lab"
	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

func TestMain(m *testing.M) { scenario.Main(m, checkKernel) }

func checkKernel() error {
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
	return errors.Join(errs...)
}
