//go:build packets && linux

package packets_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/checks/podagent"
	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

func TestTheLiveWatcherBringsNewPodsToTheLastStage(t *testing.T) {
	inBothFamilies(t, func(l scenario.Lab, t *testing.T) {
		n := startNode(t, l, 1400)
		kill := n.watch()
		n.reach(1300, 0)
		n.awaitSizes(n.addPod(), [3]int{1400, 1300, 1300})
		n.reach(1300, 1350)
		n.awaitSizes(n.addPod(), [3]int{1350, 1300, 1300})

		kill()
		missed := n.addPod()
		n.watch()
		n.awaitSizes(missed, [3]int{1350, 1300, 1300})
		h.Equal(t, "changed by a sweep after the watcher", n.reach(1300, 1350).Changed, 0)

		n.sweep(podagent.Stage{Link: 1350, Last: true})
		late := n.addPod()
		// The watcher looks at least once a second.
		time.Sleep(1500 * time.Millisecond)
		n.expectSteady(1400, late)
	})
}

// losesUDP reports whether full-size UDP is lost, which must be all or none. TCP must work either way, since each
// end names its own segment size.
func losesUDP(t *testing.T, from, to *lab.Endpoint) bool {
	t.Helper()
	stopped := make(chan struct{})
	close(stopped)
	udp, err := lab.Pace{}.Following().SendDatagrams(from, to, stopped)
	h.Must(t, err)
	tcp, err := lab.SendStream(from, to, stopped)
	h.Must(t, err)
	if udp.Sent == 0 || (udp.Lost != 0 && udp.Lost != udp.Sent) || tcp.Stalls != 0 || tcp.TCPBytes == 0 {
		t.Errorf("from %s to %s: %s, and %s", from.Address, to.Address, udp, tcp)
	}
	return udp.Lost > 0
}

// losses tries a pod against all its sorts of peer, both ways, and names the flows that lose packets.
func losses(t *testing.T, pod *scenario.Plugged, here, there *node) (lost []string) {
	t.Helper()
	for name, peer := range map[string]*lab.Endpoint{
		"its neighbour": here.Pod.Endpoint, "another node's pod": there.Pod.Endpoint,
		"its host": {Namespace: here.Host.Namespace, Address: here.ManagementAddress()},
	} {
		if losesUDP(t, pod.Endpoint, peer) {
			lost = append(lost, "to "+name)
		}
		if losesUDP(t, peer, pod.Endpoint) {
			lost = append(lost, "from "+name)
		}
	}
	slices.Sort(lost)
	return lost
}

// No watcher runs here, so a pod stays as it was made until the next sweep.
func TestWhatANewPodLosesBeforeTheLiveAgentReachesIt(t *testing.T) {
	inBothFamilies(t, func(l scenario.Lab, t *testing.T) {
		nodes := startNodes(t, l, 1400, "here", "there")
		here, there := nodes[0], nodes[1]
		tryNewPods := func(when string) {
			h.Equal(t, "what a pod loses that is made "+when, losses(t, here.addPod(), here, there), nil)
			h.Equal(t, "what another node's loses", losses(t, there.addPod(), there, here), nil)
		}
		sweep := func(routeCap, link uint32) {
			for _, n := range nodes {
				n.sweep(podagent.Stage{Cap: routeCap, Link: link})
				tryNewPods(fmt.Sprintf("after the sweep of %s with cap %d and link %d", n.Name, routeCap, link))
			}
		}
		restart := func(sizes lab.Sizes) {
			for _, n := range nodes {
				n.restartPlugin(sizes)
				tryNewPods(fmt.Sprintf("after the restart of %s with %v", n.Name, sizes))
			}
		}
		sweep(1300, 0)
		restart(lab.Migrating(1400, 1300))
		overlooked := here.addPod()
		restart(lab.Steady(1300))
		h.Equal(t, "what a pod loses that is not reached before the next restart", losses(t, overlooked, here, there), []string{"to its host"})
		sweep(1300, 1300)
		sweep(0, 1300)

		sweep(1300, 0)
		sweep(1300, 1400)
		restart(lab.Migrating(1300, 1400))
		sweep(1300, 1400)
		restart(lab.Steady(1400))
		sweep(0, 1400)
	})
}

// BenchmarkWatcher times how long the last pods of a full node go uncapped, from when Open vSwitch has their port.
func BenchmarkWatcher(b *testing.B) {
	const old, timed = 219, 10
	n := startNode(b, live(scenario.IPv4), 1400)
	for range old - 1 {
		n.addPod()
	}
	n.reach(1300, 0)
	n.watch()
	// A watcher begins by looking at every pod.
	n.awaitSizes(n.addPod(), [3]int{1400, 1300, 1300})
	time.Sleep(5 * time.Second)
	var waits []time.Duration
	for b.Loop() {
		for range timed {
			pod := n.addPod()
			began := time.Now()
			for n.sizes(pod.Endpoint)[1] != 1300 && time.Since(began) < time.Minute {
				time.Sleep(2 * time.Millisecond)
			}
			waits = append(waits, time.Since(began))
			time.Sleep(300 * time.Millisecond)
		}
	}
	slices.Sort(waits)
	b.ReportMetric(float64(waits[len(waits)/2].Milliseconds()), "ms/median")
	b.ReportMetric(float64(waits[len(waits)-1].Milliseconds()), "ms/longest")
}
