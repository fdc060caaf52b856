//go:build ovn && linux

package ovn_test

import (
	"sort"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
	"github.com/cnoctl/cnoctl/test/lab/scenario"
)

// bench is two nodes with no cluster, for measuring the datapath itself.
type bench struct {
	*scenario.Rack
	t        *testing.T
	from, to *scenario.Node
	// sender is the daemons of from.
	sender *lab.Daemons
	// path leads from pod to pod.
	path *lab.Path
}

func newBench(t *testing.T, l scenario.Lab, hostMTU, podMTU int) *bench {
	var o *ovn
	l.NewOverlay = func(t testing.TB, nodes []*scenario.Node) scenario.Overlay { o = newOVN(t, nodes); return o }
	b := &bench{Rack: l.NewRack(t, "from", "to"), t: t}
	for _, n := range b.Nodes {
		h.Must(t, b.Start(n, lab.Steady(hostMTU), lab.Steady(podMTU)))
	}
	b.from, b.to, b.sender = b.Nodes[0], b.Nodes[1], o.hosts[b.Nodes[0]]
	var err error
	b.path, err = l.Pace.OpenPath(b.from.Pod.Endpoint, b.to.Pod.Endpoint)
	h.Must(t, err)
	t.Cleanup(func() { h.Must(t, b.path.Close()) })
	return b
}

// lost sends packets of a size, and returns how many did not arrive.
func (b *bench) lost(packets, size int) int {
	before := b.path.Lost
	b.path.Send(packets, size)
	b.path.Settle()
	return b.path.Lost - before
}

// lostWhileHeldUp is lost for packets that all reach the sender's ovs-vswitchd while it does not run.
func (b *bench) lostWhileHeldUp(write func()) int {
	before := b.path.Lost
	daemon := b.sender.Process("ovs-vswitchd")
	h.Must(b.t, daemon.Signal(syscall.SIGSTOP))
	h.Must(b.t, unix.Waitid(unix.P_PID, daemon.Pid, &unix.Siginfo{}, unix.WSTOPPED, nil))
	write()
	h.Must(b.t, daemon.Signal(syscall.SIGCONT))
	b.path.Settle()
	return b.path.Lost - before
}

// This is also a control: pods with no room for the headers must lose packets.
func TestGeneveTakesItsOverheadAndDropsWhatIsLargerInSilence(t *testing.T) {
	inBothFamilies(t, func(l scenario.Lab, t *testing.T) {
		const mtu = 1500
		b := newBench(t, l, mtu, mtu)
		overhead := sort.Search(200, func(room int) bool { return b.lost(1, mtu-room) == 0 })
		t.Logf("hosts of %d carry a pod's packet of %d: Geneve takes %d bytes", mtu, mtu-overhead, overhead)
		h.Equal(t, "the overhead, and what the lab's hosts allow for", []int{overhead, overhead}, []int{l.Overhead, b.from.Host.GeneveOverhead()})
		h.Equal(t, "lost of 10 that are one byte larger", b.lost(10, mtu-overhead+1), 10)
		sizes, err := b.from.Pod.ReadSizes(b.to.Pod.Address)
		h.Must(t, err)
		h.Equal(t, "the sender's sizes, which ICMP would have lowered", sizes, lab.Steady(mtu))
	})
}

// These are the losses that the scenarios must not blame on a migration, and are built to avoid.
func TestWhereTheUserspaceDatapathItselfLosesPackets(t *testing.T) {
	inBothFamilies(t, func(l scenario.Lab, t *testing.T) {
		const mtu, jumbo = 9000, 8900
		b := newBench(t, l, mtu, mtu)

		h.Must(t, b.sender.Run("ovs-appctl", "revalidator/purge"))
		h.Must(t, b.sender.Run("ovs-appctl", "tnl/neigh/flush"))
		h.Equal(t, "lost of the first packet to an unknown host, and of the next 5", []int{b.lost(1, jumbo), b.lost(5, jumbo)}, []int{1, 0})

		h.Equal(t, "lost of 8 jumbo frames, the most that flows have in flight", b.lostWhileHeldUp(func() { b.path.Write(8, jumbo) }), 0)
		h.Equal(t, "lost of 1 packet too large and the 5 behind it", b.lostWhileHeldUp(func() { b.path.Write(1, mtu); b.path.Write(5, jumbo) }), 6)

		for _, size := range []int{1400, jumbo} {
			const flood = 10000
			kept := flood - b.lostWhileHeldUp(func() { b.path.Write(flood, size) })
			t.Logf("%d packets of %d bytes can wait for ovs-vswitchd", kept, size)
			if kept == 0 || kept == flood {
				t.Errorf("%d of %d arrived; want its queue to keep some and drop the rest", kept, flood)
			}
		}
	})
}
