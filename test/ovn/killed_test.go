//go:build ovn && linux

package ovn_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

var victim = flag.Bool("victim", false, "be the lab that another one kills")

// innerProcesses returns the names of the processes in process namespaces below this one.
func innerProcesses(t *testing.T) (names []string) {
	own, err := os.Readlink("/proc/self/ns/pid")
	h.Must(t, err)
	dirs, err := filepath.Glob("/proc/[0-9]*")
	h.Must(t, err)
	for _, dir := range dirs {
		// Both fail for a process that has ended.
		namespace, _ := os.Readlink(dir + "/ns/pid")
		if program, err := os.Readlink(dir + "/exe"); err == nil && namespace != own {
			names = append(names, filepath.Base(program))
		}
	}
	return names
}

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
	h.Contains(t, strings.Join(innerProcesses(t), " "), "ovs-vswitchd", "ovn-controller", "ovn-northd", "ovsdb-server")

	inner.Kill()
	if !h.Poll(func() bool { return len(innerProcesses(t)) == 0 }) {
		t.Errorf("still running: %v", innerProcesses(t))
	}
	h.Equal(t, "the mounts and temporary files", mountsAndFiles(t), before)
}
