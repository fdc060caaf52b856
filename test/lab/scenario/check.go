//go:build linux

package scenario

import (
	"fmt"
	"testing"

	"github.com/vishvananda/netlink"
	corev1 "k8s.io/api/core/v1"

	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

type measured struct {
	MTU, RouteMTU int
	Paths         []struct{ Sends, Carries int }
}

// report is the JSON of check mtu.
type report struct {
	Simulated bool
	HostMTU   int
	Findings  []struct {
		Cause string
		Nodes []string
	}
	Nodes []struct {
		Name      string
		Host, Pod measured
	}
}

func (c *cluster) check(code int) report {
	c.t.Helper()
	result := c.run("check", "mtu", "-o", "json").Expect(code)
	var pods corev1.PodList
	h.Must(c.t, c.Client.List(c.t.Context(), &pods))
	h.Equal(c.t, "pods left", len(pods.Items), 0)
	return h.Decode[report](c.t, result.Stdout)
}

// expectMeasured runs check mtu, which must find these sizes on every node and path.
func (c *cluster) expectMeasured(pod, host int) {
	c.t.Helper()
	t, r := c.t, c.check(0)
	h.Equal(t, "simulated, nodes, findings, host MTU", []any{r.Simulated, len(r.Nodes), len(r.Findings), r.HostMTU}, []any{false, len(c.nodes), 0, host})
	for _, node := range r.Nodes {
		for want, got := range map[int]measured{pod: node.Pod, host: node.Host} {
			sound := got.MTU == want && got.RouteMTU == want && len(got.Paths) >= 2
			for _, path := range got.Paths {
				sound = sound && path.Sends == want && path.Carries == want
			}
			if !sound {
				t.Errorf("%s measured %+v, want %d throughout", node.Name, got, want)
			}
		}
	}
}

// NarrowPort is a control: check mtu must name the node behind a narrow switch port, and its flows must fail.
func (l Lab) NarrowPort(t *testing.T) {
	c := l.newCluster(t, h.Options{})
	c.expectMeasured(1400, 1500)

	// All other nodes ping worker-0, and must not be blamed for it.
	c.narrowPort("worker-0", 1400)
	found := c.check(3)
	h.Equal(t, "the findings", fmt.Sprint(found.Findings), "[{PathTooSmall [worker-0]}]")
	// A kernel may leave 4 bytes on a link for a VLAN tag.
	if found.HostMTU != 1400 && found.HostMTU != 1404 {
		t.Errorf("the hosts can send %d bytes, want 1400", found.HostMTU)
	}
	h.Equal(t, "worker-0's pod, under the tunnel's headers", found.Nodes[1].Pod.Paths[0].Carries, found.HostMTU-l.Overhead)
	// The lab sees loss in the tunnel, and TCP stall.
	carried := c.underTraffic("control, a narrow switch port", func() {})
	for kind, got := range carried {
		if got.Lost == 0 || got.Lost == got.Sent || got.Stalls != 2*l.Workers {
			t.Errorf("%s: %s; want the flows of worker-0 to fail, and no others", kind, got)
		}
	}
}

// ProbeHalfway runs check mtu halfway through a migration, and then with one interface too small.
func (l Lab) ProbeHalfway(t *testing.T) {
	c := l.newCluster(t, h.Options{})
	c.migrate("--to 8900 --machine-mtu 9000").Expect(4)
	prepared := c.check(0)
	for _, node := range prepared.Nodes {
		h.Equal(t, node.Name, []int{node.Host.MTU, node.Host.RouteMTU, node.Pod.MTU, node.Pod.RouteMTU}, []int{9000, 1500, 8900, 1400})
	}
	// Its routes still say 1500.
	h.Must(t, c.nodes["worker-2"].Host.Do(func() error { return netlink.LinkSetMTU(lab.Named(lab.Uplink), 1460) }))
	t.Log("\n" + c.run("check", "mtu").Expect(3, "HostTooSmall: node worker-2: ens3 has MTU 1460,", "1 blocker").Stdout)
}
