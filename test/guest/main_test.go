//go:build guest && linux

// Package guest_test is the data plane lab with its nodes in one emulated guest, whose kernel has
// Open vSwitch's datapath, Geneve and ESP. The control plane, the operator and cnoctl stay outside.
//
// This program is also the guest's first process: see agent_test.go.
//
// A host has Libreswan's unit only while its rendered MachineConfig has the extension ipsec, and a script stands in
// for systemctl. Only the master gets the unit openvswitch-ipsec, with ovs-monitor-ipsec 3.7, so the worker's pod
// runs Debian's 3.1 itself. Encryption goes off with --keep-host-support first, since a reboot would hide what the
// IPsec pods had left.
package guest_test

import (
	"flag"
	"log"
	"os"
	"testing"

	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
	"github.com/cnoctl/cnoctl/test/guest/emulator"
)

var (
	programs = flag.String("programs", "", "the folder of prebuilt programs")
	packages = flag.String("packages", "", "the folder that hack/guest.sh prints")
	cnoctl   = flag.String("cnoctl", "", "a cnoctl to run, in place of building one")
)

// slowness multiplies the lab's timeouts, and the ticks of its traffic.
const slowness = 8

func TestMain(m *testing.M) {
	if os.Args[0] == emulator.InitPath {
		log.Fatal(runAgent())
	}
	cluster.Main(m)
}
