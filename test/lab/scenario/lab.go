//go:build linux

package scenario

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"

	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

// Lab is where scenarios run. Each of its methods that takes a *testing.T alone is one.
type Lab struct {
	Family Family
	// Workers, at least two, stand beside one master.
	Workers int
	Pace    lab.Pace
	// NewOverlay is called once for each rack, whose nodes are down.
	NewOverlay func(t testing.TB, nodes []*Node) Overlay
	// Overhead is what the overlay adds to a pod's packet.
	Overhead int
	// DropsInBatches says that a packet too large for a link takes others for that link with it.
	DropsInBatches bool
}

var suite h.Suite

// Main is the body of TestMain. Once isolated, it lets prepare try what the overlay needs of the machine.
func Main(m *testing.M, prepare func() error) {
	lab.Isolate()
	for _, step := range []func() error{keepFilesInMemory, prepare, findProbeTools} {
		if err := step(); err != nil {
			lab.CannotRun(err)
		}
	}
	suite.Main(m)
}

// keepFilesInMemory puts temporary files where they end with the lab, even if it is killed.
func keepFilesInMemory() error {
	const dir = "/dev/shm"
	if err := unix.Mount("tmpfs", dir, "tmpfs", 0, ""); err != nil {
		return fmt.Errorf("mounting a tmpfs on %s: %w", dir, err)
	}
	return os.Setenv("TMPDIR", dir)
}

func findProbeTools() error {
	if output, err := exec.Command("bash", "-c", "PATH=$PATH:/usr/sbin:/sbin; ip -V && ping -V && python3 -V").CombinedOutput(); err != nil {
		return fmt.Errorf("the probes need bash, ip, iputils' ping and python3 (on Debian: apt-get install iproute2 iputils-ping python3): %w: %s", err, output)
	}
	return nil
}
