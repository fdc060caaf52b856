//go:build guest && linux

package guest_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
	"github.com/cnoctl/cnoctl/test/dataplane/machine"
	"github.com/cnoctl/cnoctl/test/dataplane/node"
	"github.com/cnoctl/cnoctl/test/guest/emulator"
	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

// guestLab is a lab whose nodes are in the guest.
type guestLab struct {
	*cluster.Lab
	rack *remoteRack
	logs string
}

func newLab(t *testing.T, spec *operv1.NetworkSpec) *guestLab {
	g := &guestLab{rack: &remoteRack{}, logs: t.ArtifactDir()}
	guest := startGuest(t, g.logs)
	g.Lab = cluster.New(t, cluster.Options{
		Programs: *programs, Cnoctl: *cnoctl, Logs: g.logs, Spec: spec, Datapath: node.Kernel, Slowness: slowness,
		Rack: func() (cluster.Rack, error) { return g.rack, g.rack.connect(guest) },
	})
	return g
}

func startGuest(t *testing.T, logs string) *emulator.Guest {
	if _, err := exec.LookPath("tcpdump"); err != nil {
		t.Fatalf("%v (on Debian: apt-get install tcpdump)", err)
	}
	guest, err := emulator.Start(emulator.Options{
		Packages: *packages, Init: "/proc/self/exe", Shared: logs, Scratch: t.TempDir(),
		Disks: map[string]string{"layer": makeLayer(t), "ipsec": filepath.Join(*packages, "ipsec"), "programs": *programs},
	})
	h.Must(t, err)
	t.Cleanup(func() { h.Must(t, guest.Stop()) })
	return guest
}

// makeLayer adds a host's own monitor to testdata/layer. Debian's, which the image has, is too old for a unit's options.
func makeLayer(t *testing.T) string {
	const monitor = "/scripts/ovs-monitor-ipsec"
	script, err := os.ReadFile(*programs + "/usr/share/openvswitch" + monitor)
	if err != nil {
		t.Fatalf("%q is not the folder of programs that docs/development/dataplane.md describes: %v", *programs, err)
	}
	// Its first line names the Python of the machine that built it.
	_, body, _ := bytes.Cut(script, []byte("\n"))
	dir := t.TempDir()
	hostData := dir + "/usr/share/openvswitch-host"
	h.Must(t, os.CopyFS(dir, os.DirFS("testdata/layer")))
	h.Must(t, machine.WriteFile(hostData+monitor, append([]byte("#!/usr/bin/python3\n"), body...), 0o755))
	h.Must(t, os.Symlink("../openvswitch/vswitch.ovsschema", hostData+"/vswitch.ovsschema"))
	return dir
}

// onHost runs a script on a node's host, and returns its output.
func (g *guestLab) onHost(name, script string) (output string) {
	g.T.Helper()
	h.Must(g.T, g.rack.call("Run", OnNode{Node: name, Command: []string{"bash", "-ec", script}}, &output))
	return output
}

// underTraffic keeps packets flowing between the pods for as long as something takes, and logs what became of them.
func (g *guestLab) underTraffic(what string, during func()) (carried lab.Counts) {
	g.T.Helper()
	began := time.Now()
	h.Must(g.T, g.rack.call("BeginTraffic", None{}, nil))
	during()
	g.AwaitTraffic()
	if err := g.rack.call("EndTraffic", None{}, &carried); err != nil {
		g.T.Errorf("%s: %v", what, err)
	}
	g.T.Logf("%s: %s; longest outage %s; took %s", what, carried, carried.Outage.Round(time.Second), time.Since(began).Round(time.Second))
	return carried
}
