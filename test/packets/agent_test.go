//go:build packets && linux

package packets_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/podagent"
	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

// node is one on which a test runs the agent itself, with no API server.
type node struct {
	*scenario.Node
	t       testing.TB
	rack    *scenario.Rack
	overlay likeOVNKube
	stages  int
	// busy is the processor time that its sweeps have taken.
	busy time.Duration
}

// startNodes gives each node one pod.
func startNodes(t testing.TB, l scenario.Lab, mtu int, names ...string) (nodes []*node) {
	var overlay likeOVNKube
	l.NewOverlay = func(t testing.TB, nodes []*scenario.Node) scenario.Overlay {
		overlay = newLikeOVNKube(t, nodes).(likeOVNKube)
		return overlay
	}
	rack := l.NewRack(t, names...)
	for _, n := range rack.Nodes {
		h.Must(t, rack.Start(n, lab.Steady(1500), lab.Steady(mtu)))
		nodes = append(nodes, &node{Node: n, t: t, rack: rack, overlay: overlay})
	}
	return nodes
}

func startNode(t testing.TB, l scenario.Lab, mtu int) *node { return startNodes(t, l, mtu, "only")[0] }

func (n *node) addPod() *scenario.Plugged {
	n.t.Helper()
	pod, err := n.rack.AddPod(n.Node, n.Plugin)
	h.Must(n.t, err)
	return pod
}

func (n *node) restartPlugin(sizes lab.Sizes) { h.Must(n.t, n.rack.StartPlugin(n.Node, sizes)) }

func (n *node) vsctl(format string, args ...any) {
	n.t.Helper()
	h.Must(n.t, n.overlay.hosts[n.Node].Run("ovs-vsctl", "--no-wait "+format, args...))
}

func (n *node) ip(ns lab.Namespace, format string, args ...any) string {
	n.t.Helper()
	output, err := ip(ns, format, args...)
	h.Must(n.t, err)
	return output
}

func (n *node) command(ctx context.Context, spec corev1.PodSpec, messageFile string) *exec.Cmd {
	return scenario.Container(ctx, spec.Containers[0], n.overlay.Root(n.Node), messageFile)
}

// trySweep returns the script's own words in its error.
func (n *node) trySweep(stage podagent.Stage) (report podagent.Report, err error) {
	job := podagent.Sweep(n.Name, stage, func(r podagent.Report) { report = r }, nil)
	messageFile := filepath.Join(n.t.TempDir(), "message")
	cmd := n.command(n.t.Context(), nodetask.PodSpec(job, "image"), messageFile)
	var output []byte
	if err := n.Host.Do(func() (err error) { output, err = cmd.CombinedOutput(); return err }); err != nil {
		return report, fmt.Errorf("%w: %s", err, output)
	}
	n.busy += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if len(output) > 0 {
		n.t.Logf("the sweep said: %.200s", output)
	}
	message, err := os.ReadFile(messageFile)
	if err != nil {
		return report, err
	}
	if len(message) > 4096 {
		return report, fmt.Errorf("the kubelet would cut a report of %d bytes", len(message))
	}
	err = job.Answered(nodetask.ReadReport(string(message)))
	return report, err
}

// sweep gives a stage without an ID the next one.
func (n *node) sweep(stage podagent.Stage) podagent.Report {
	n.t.Helper()
	if n.stages++; stage.ID == "" {
		stage.ID = fmt.Sprintf("stage-%03d", n.stages)
	}
	report, err := n.trySweep(stage)
	h.Must(n.t, err)
	return report
}

// reach sweeps twice, and the second sweep must find nothing left to do. It returns the first one's report.
func (n *node) reach(routeCap, link uint32) podagent.Report {
	n.t.Helper()
	first, second := n.sweep(podagent.Stage{Cap: routeCap, Link: link}), n.sweep(podagent.Stage{Cap: routeCap, Link: link})
	want := first
	want.Changed, want.Wrong = 0, nil
	h.Equal(n.t, "what is wrong", first.Wrong, nil)
	h.Equal(n.t, "a repeated sweep", second, want)
	return first
}

// watch runs the watcher until it is killed or the test ends.
func (n *node) watch() (kill func()) {
	life, end := context.WithCancel(context.Background())
	cmd := n.command(life, podagent.Watcher(corev1.Node{}, "image").Spec, os.DevNull)
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	h.Must(n.t, n.Host.Do(cmd.Start))
	kill = sync.OnceFunc(func() {
		end()
		if err := cmd.Wait(); err == nil || err.Error() != "signal: killed" {
			n.t.Errorf("the watcher had ended by itself: %s", cmd.ProcessState)
		}
	})
	n.t.Cleanup(kill)
	return kill
}

// sizes says what an endpoint takes, and sends within its node and beyond.
func (n *node) sizes(end *lab.Endpoint) [3]int {
	n.t.Helper()
	near, err := end.ReadSizes(n.Gateway())
	h.Must(n.t, err)
	elsewhere := n.Family.ClusterNetwork().IP
	elsewhere[len(elsewhere)-1] = 9
	far, err := end.ReadSizes(elsewhere)
	h.Must(n.t, err)
	return [3]int{near.Accepts, near.Sends, far.Sends}
}

func (n *node) awaitSizes(pod *scenario.Plugged, want [3]int) {
	n.t.Helper()
	if !h.Poll(func() bool { return n.sizes(pod.Endpoint) == want }) {
		n.t.Fatalf("pod %s has %v, want %v", pod.Address, n.sizes(pod.Endpoint), want)
	}
}

func (n *node) expectSteady(mtu int, pods ...*scenario.Plugged) {
	n.t.Helper()
	n.Host.ExpectSteady(n.t, "the host", managementPort, mtu)
	for _, pod := range pods {
		pod.ExpectSteady(n.t, pod.Address.String(), pod.Cable.Device, mtu)
		n.Host.ExpectSteady(n.t, "the host", pod.Cable.Port, mtu)
	}
}
