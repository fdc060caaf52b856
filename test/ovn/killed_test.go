//go:build ovn && linux

package ovn_test

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

var victim = flag.Bool("victim", false, "be the lab that another one kills")

// mountsAndFiles is where a lab could leave something. A namespace outlives its processes only as a mount.
func mountsAndFiles(t *testing.T) string {
	mounts, err := os.ReadFile("/proc/self/mountinfo")
	h.Must(t, err)
	files, err := os.ReadDir(os.TempDir())
	h.Must(t, err)
	return fmt.Sprint(string(mounts), files)
}

func TestAKilledLabLeavesNothingBehind(t *testing.T) {
	if *victim {
		newBench(t, overOVN(scenario.IPv4), 1500, 1400)
		fmt.Println("ready")
		time.Sleep(time.Hour)
	}
	before := mountsAndFiles(t)
	inner := h.Launch(t, nil, "/proc/self/exe", "-test.run", t.Name(), "-victim", "-packages", *packages)
	inner.AwaitLine("ready")
	h.Contains(t, strings.Join(h.InnerPrograms(t), " "), "ovs-vswitchd", "ovn-controller", "ovn-northd", "ovsdb-server")

	inner.Kill()
	if !h.Poll(func() bool { return len(h.InnerPrograms(t)) == 0 }) {
		t.Errorf("still running: %v", h.InnerPrograms(t))
	}
	h.Equal(t, "the mounts and temporary files", mountsAndFiles(t), before)
}
