//go:build packets && linux

// Package packets_test is the packet lab: the scenarios over the kernel's own bridges and VXLAN.
package packets_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/vishvananda/netlink"

	"github.com/cnoctl/cnoctl/test/lab"
	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

var packages = flag.String("packages", "", "the folder that hack/ovn.sh prints")

func TestMain(m *testing.M) { scenario.Main(m, prepare) }

func prepare() error {
	if flag.Parse(); *packages == "" {
		return errors.New("-packages must name the folder that hack/ovn.sh prints; make test-packets does that")
	}
	// The machine's own ip comes first, since each of the packages' programs starts through a script.
	path := os.Getenv("PATH") + ":/usr/sbin:/sbin:" + filepath.Join(*packages, "bin")
	return errors.Join(os.Setenv("PATH", path), checkKernel())
}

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
