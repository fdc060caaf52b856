//go:build packets && linux

package packets_test

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"

	h "github.com/cnoctl/cnoctl/test/harness"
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

func (l *cluster) check(code int) report {
	l.t.Helper()
	result := l.run("check", "mtu", "-o", "json").Expect(code)
	var pods corev1.PodList
	h.Must(l.t, l.Client.List(l.t.Context(), &pods))
	h.Equal(l.t, "pods left", len(pods.Items), 0)
	return h.Decode[report](l.t, result.Stdout)
}

func (r report) expectEverywhere(t *testing.T, pod, host int) {
	t.Helper()
	h.Equal(t, "simulated, nodes, findings, host MTU", []any{r.Simulated, len(r.Nodes), len(r.Findings), r.HostMTU}, []any{false, 4, 0, host})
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

func TestTheProbeNamesTheNodeWithASmallerLink(t *testing.T) {
	l := newLab(t, h.Options{})
	l.check(0).expectEverywhere(t, 1400, 1500)

	// All other nodes ping worker-0, and must not be blamed for it.
	l.setPortMTU("worker-0", 1400)
	found := l.check(3)
	h.Equal(t, "the findings", fmt.Sprint(found.Findings), "[{PathTooSmall [worker-0]}]")
	// A kernel may leave 4 bytes on a link for a VLAN tag.
	if found.HostMTU != 1400 && found.HostMTU != 1404 {
		t.Errorf("the hosts can send %d bytes, want 1400", found.HostMTU)
	}
	h.Equal(t, "worker-0's pod, under 50 bytes of VXLAN", found.Nodes[1].Pod.Paths[0].Carries, found.HostMTU-50)
	// The second control: the lab sees loss in the tunnel, and TCP stall.
	carried := l.underTraffic("control, a narrow switch port", func() {})
	for kind, c := range carried {
		if c.Lost == 0 || c.Lost == c.Sent || c.Stalls != 6 {
			t.Errorf("%s: %s; want the six flows of worker-0 to fail, and no others", kind, c)
		}
	}
}

func TestTheProbeReadsRoutesAndInterfaces(t *testing.T) {
	l := newLab(t, h.Options{})
	l.migrate("--to 8900 --machine-mtu 9000").Expect(4)
	prepared := l.check(0)
	for _, node := range prepared.Nodes {
		h.Equal(t, node.Name, []int{node.Host.MTU, node.Host.RouteMTU, node.Pod.MTU, node.Pod.RouteMTU}, []int{9000, 1500, 8900, 1400})
	}
	// Its routes still say 1500.
	l.setUplinkMTU("worker-2", 1460)
	t.Log("\n" + l.run("check", "mtu").Expect(3, "HostTooSmall: node worker-2: ens3 has MTU 1460,", "1 blocker").Stdout)
}
