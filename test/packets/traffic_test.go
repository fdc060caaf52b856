//go:build packets && linux

package packets_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
)

// meeting is a kind of flow, by what its two ends booted with.
type meeting struct {
	// between is "pods" or "hosts".
	between  string
	from, to sizes
}

func (m meeting) String() string {
	return fmt.Sprintf("%s %d/%d to %d/%d", m.between, m.from.accepts, m.from.sends, m.to.accepts, m.to.sends)
}

// counts is what flows carried.
type counts struct {
	sent, lost       int
	tcpBytes, stalls int
}

func (c counts) plus(d counts) counts {
	return counts{c.sent + d.sent, c.lost + d.lost, c.tcpBytes + d.tcpBytes, c.stalls + d.stalls}
}

func (c counts) String() string {
	return fmt.Sprintf("%d packets sent, %d lost; %d MB by TCP, %d stalls", c.sent, c.lost, c.tcpBytes/1e6, c.stalls)
}

// pair is the flows between two nodes: both ways, for pods and for hosts.
type pair struct {
	ends  [2]*node
	stop  chan struct{}
	flows sync.WaitGroup
}

// traffic keeps flows going between every two nodes that are up.
type traffic struct {
	t     *testing.T
	up    []*node
	pairs []*pair

	mu    sync.Mutex
	tally tally
}

type tally map[meeting]counts

func (tr *traffic) join(n *node) {
	for _, other := range tr.up {
		p := &pair{ends: [2]*node{n, other}, stop: make(chan struct{})}
		tr.start(p, "pods", n.pod, other.pod)
		tr.start(p, "pods", other.pod, n.pod)
		tr.start(p, "hosts", n.host, other.host)
		tr.start(p, "hosts", other.host, n.host)
		tr.pairs = append(tr.pairs, p)
	}
	tr.up = append(tr.up, n)
}

func (tr *traffic) start(p *pair, between string, from, to *endpoint) {
	kind := meeting{between, from.sizes, to.sizes}
	for _, flow := range []func(from, to *endpoint, stop <-chan struct{}) (counts, error){sendDatagrams, sendStream} {
		p.flows.Go(func() {
			carried, err := flow(from, to, p.stop)
			if err != nil {
				tr.t.Errorf("from %s to %s: %v", from.address, to.address, err)
			}
			tr.mu.Lock()
			defer tr.mu.Unlock()
			tr.tally[kind] = tr.tally[kind].plus(carried)
		})
	}
}

// leave ends the flows of these nodes, and waits for what is in flight.
func (tr *traffic) leave(nodes ...*node) {
	leaves := func(n *node) bool { return slices.Contains(nodes, n) }
	var ending []*pair
	tr.pairs = slices.DeleteFunc(tr.pairs, func(p *pair) bool {
		ends := slices.ContainsFunc(p.ends[:], leaves)
		if ends {
			close(p.stop)
			ending = append(ending, p)
		}
		return ends
	})
	for _, p := range ending {
		p.flows.Wait()
	}
	tr.up = slices.DeleteFunc(tr.up, leaves)
}

// underTraffic keeps packets flowing for as long as something takes, and prints what became of them.
func (l *lab) underTraffic(what string, during func()) tally {
	l.t.Helper()
	tr := &traffic{t: l.t, tally: tally{}}
	func() {
		l.setTraffic(tr)
		defer l.setTraffic(nil)
		during()
	}()
	var lines []string
	for kind, carried := range tr.tally {
		lines = append(lines, fmt.Sprintf("%-30s %s", kind, carried))
	}
	slices.Sort(lines)
	l.t.Logf("%s: %s\n%s", what, tr.tally.total(), strings.Join(lines, "\n"))
	return tr.tally
}

func (l *lab) setTraffic(tr *traffic) {
	l.mu.Lock()
	defer l.mu.Unlock()
	nodes := slices.Collect(maps.Values(l.nodes))
	if l.traffic != nil {
		l.traffic.leave(nodes...)
	}
	l.traffic = tr
	for _, n := range nodes {
		if tr != nil && n.host != nil {
			tr.join(n)
		}
	}
}

func (t tally) total() (sum counts) {
	for _, carried := range t {
		sum = sum.plus(carried)
	}
	return sum
}

// expectNoLoss also requires that each of these states met the next, both ways: a quiet lab proves nothing.
func (t tally) expectNoLoss(test *testing.T, between string, states ...sizes) {
	test.Helper()
	if sum := t.total(); sum.lost != 0 || sum.stalls != 0 {
		test.Errorf("%s", sum)
	}
	for i, next := range states[1:] {
		for _, kind := range []meeting{{between, states[i], next}, {between, next, states[i]}} {
			if t[kind].sent == 0 || t[kind].tcpBytes == 0 {
				test.Errorf("nothing flowed between %s", kind)
			}
		}
	}
}
