//go:build guest && linux

package guest_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
	"github.com/cnoctl/cnoctl/test/guest/emulator"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// BeginCapture records, in a file of the shared folder, the headers of what passes the worker's switch port.
// That is outside both nodes, where nothing has been decrypted.
func (a *Agent) BeginCapture(file string, _ *None) error {
	// The file is written at the end, since the shared folder is too slow for every packet.
	draft := filepath.Join(os.TempDir(), file)
	cmd := exec.Command("tcpdump", "-Z", "root", "-n", "--immediate-mode", "-s", "128", "-B", "32768", "-i", cluster.Worker, "-w", draft, "not tcp")
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	said := bufio.NewReader(stderr)
	if line, _ := said.ReadString('\n'); !strings.Contains(line, "listening on") {
		return errors.Join(fmt.Errorf("tcpdump said %q", line), cmd.Process.Kill(), cmd.Wait())
	}
	a.endCapture = func() error {
		errSignal := cmd.Process.Signal(os.Interrupt)
		summary, errRead := io.ReadAll(said)
		if err := errors.Join(errSignal, errRead, cmd.Wait()); err != nil {
			return err
		}
		if !strings.Contains(string(summary), "\n0 packets dropped by kernel") {
			return fmt.Errorf("the capture has gaps: %s", summary)
		}
		packets, err := os.ReadFile(draft)
		return errors.Join(err, os.WriteFile(filepath.Join(emulator.SharedPath, file), packets, 0o644))
	}
	return nil
}

func (a *Agent) EndCapture(None, *None) error { return a.endCapture() }

// wire counts the packets between the nodes.
type wire struct{ esp, clearGeneve int }

// capture leaves NAME.pcap among the logs.
func (g *guestLab) capture(name string, during func()) wire {
	g.T.Helper()
	file := name + ".pcap"
	h.Must(g.T, g.rack.call("BeginCapture", file, nil))
	during()
	h.Must(g.T, g.rack.call("EndCapture", None{}, nil))
	count := func(filter string) (packets int) {
		output, err := exec.Command("tcpdump", "-Z", "root", "--count", "-r", filepath.Join(g.logs, file), filter).Output()
		h.Must(g.T, err)
		_, err = fmt.Sscan(string(output), &packets)
		h.Must(g.T, err)
		return packets
	}
	seen := wire{esp: count("esp"), clearGeneve: count("udp port 6081")}
	g.T.Logf("%s: on the wire, %d packets of ESP and %d of clear Geneve", name, seen.esp, seen.clearGeneve)
	return seen
}
