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
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/vishvananda/netlink"

	h "github.com/cnoctl/cnoctl/test/harness"
)

// isolatedName is the name under which the test program runs once it is in its own namespaces.
const isolatedName = "packet-lab"

var suite h.Suite

func TestMain(m *testing.M) {
	if os.Args[0] != isolatedName {
		os.Exit(isolate())
	}
	if err := checkMachine(); err != nil {
		os.Exit(cannotRun(err))
	}
	suite.Main(m)
}

// isolate runs this program again as the first process of new user, network and process namespaces.
// It can then reach no interface of the host's, and whatever it starts ends with it.
func isolate() int {
	cmd := &exec.Cmd{
		Path: "/proc/self/exe", Args: append([]string{isolatedName}, os.Args[1:]...), Stdout: os.Stdout, Stderr: os.Stderr,
		SysProcAttr: &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
			Pdeathsig:   syscall.SIGKILL,
		},
	}
	if err := cmd.Start(); err != nil {
		return cannotRun(fmt.Errorf("this user may not make user, network and process namespaces (see the sysctls "+
			"user.max_user_namespaces and kernel.apparmor_restrict_unprivileged_userns, or a container's seccomp profile): %w", err))
	}
	if cmd.Wait() != nil {
		return 1
	}
	return 0
}

func cannotRun(why error) int {
	fmt.Fprintln(os.Stderr, "The packet lab cannot run here:", why)
	return 1
}

// checkMachine brings up loopback, for the API server, and tries all else that the lab needs.
func checkMachine() error {
	if err := netlink.LinkSetUp(&netlink.Device{LinkAttrs: netlink.LinkAttrs{Name: "lo"}}); err != nil {
		return fmt.Errorf("this user has no CAP_NET_ADMIN in a namespace of their own: %w", err)
	}
	var errs []error
	for _, link := range []netlink.Link{
		&netlink.Bridge{LinkAttrs: attributes("trial", 1500)},
		&netlink.Veth{LinkAttrs: attributes("trial", 1500), PeerName: "peer", PeerTxQLen: -1},
		&netlink.Vxlan{LinkAttrs: attributes("trial", 1500), VxlanId: 1},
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
