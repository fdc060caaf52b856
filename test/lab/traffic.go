//go:build linux

package lab

import (
	"maps"
	"slices"
	"sync"
	"testing"
)

// Ends are a node's endpoints by kind, such as "pods" and "hosts". Flows join endpoints of one kind.
type Ends map[string]*Endpoint

// pair is the flows between two nodes: both ways, for every kind of endpoint.
type pair struct {
	nodes [2]string
	stop  chan struct{}
	flows sync.WaitGroup
}

// Traffic knows which nodes are up, and can keep flows going between every two of them.
// Its zero value is ready, and any goroutine may use it.
type Traffic struct {
	// Pace is read at the start of During.
	Pace Pace

	mu    sync.Mutex
	up    map[string]Ends
	pairs []*pair
	// run is nil while nothing flows.
	run *run
}

// run is one spell of traffic.
type run struct {
	t     testing.TB
	pace  Pace
	mu    sync.Mutex
	tally Tally
}

// Join says that a node is up. Its namespaces must stay open until it leaves.
func (tr *Traffic) Join(node string, ends Ends) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	if tr.up == nil {
		tr.up = map[string]Ends{}
	}
	tr.up[node] = ends
	for other := range tr.up {
		if tr.run != nil && other != node {
			tr.connect(node, other)
		}
	}
}

// Leave ends a node's flows, as a drain does, and waits for what is in flight.
func (tr *Traffic) Leave(node string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.disconnect(func(p *pair) bool { return slices.Contains(p.nodes[:], node) })
	delete(tr.up, node)
}

// During keeps packets flowing for as long as something takes, and logs what became of them.
func (tr *Traffic) During(t testing.TB, what string, during func()) Tally {
	t.Helper()
	r := &run{t: t, pace: tr.Pace, tally: Tally{}}
	func() {
		tr.begin(r)
		defer tr.end()
		during()
	}()
	t.Logf("%s: %s", what, r.tally)
	return r.tally
}

func (tr *Traffic) begin(r *run) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.run = r
	nodes := slices.Sorted(maps.Keys(tr.up))
	for i, node := range nodes {
		for _, other := range nodes[:i] {
			tr.connect(node, other)
		}
	}
}

func (tr *Traffic) end() {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.disconnect(func(*pair) bool { return true })
	tr.run = nil
}

func (tr *Traffic) connect(a, b string) {
	p := &pair{nodes: [2]string{a, b}, stop: make(chan struct{})}
	for between, one := range tr.up[a] {
		if other := tr.up[b][between]; other != nil {
			tr.run.start(p, between, one, other)
			tr.run.start(p, between, other, one)
		}
	}
	tr.pairs = append(tr.pairs, p)
}

func (tr *Traffic) disconnect(ends func(*pair) bool) {
	for _, p := range tr.pairs {
		if ends(p) {
			close(p.stop)
		}
	}
	for _, p := range tr.pairs {
		if ends(p) {
			p.flows.Wait()
		}
	}
	tr.pairs = slices.DeleteFunc(tr.pairs, ends)
}

func (r *run) start(p *pair, between string, from, to *Endpoint) {
	if from.Node != "" && from.Node == to.Node {
		between += OnOneNode
	}
	kind := Meeting{between, from.Sizes, to.Sizes}
	for _, flow := range []func(from, to *Endpoint, stop <-chan struct{}) (Counts, error){r.pace.SendDatagrams, r.pace.SendStream} {
		p.flows.Go(func() {
			carried, err := flow(from, to, p.stop)
			if err != nil {
				r.t.Errorf("from %s to %s: %v", from.Address, to.Address, err)
			}
			r.mu.Lock()
			defer r.mu.Unlock()
			r.tally[kind] = r.tally[kind].plus(carried)
		})
	}
}
