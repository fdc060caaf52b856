// Package stockmodel imitates the stock Cluster Network Operator as a client of
// the API sees it: what it writes, in which order, how late, and what it keeps
// quiet about. Its messages are stock's, because callers show and match them.
//
// A pass starts when the operator config's spec, a node's labels, or a ConfigMap in the operator's namespace other
// than applied-cluster changes. On 4.14 any change to a node starts one, and before 4.14 only a node that comes or
// goes. The model can miss a ConfigMap that is created and at once deleted. To prove that a client wakes it, set
// Delays.StockResync and Delays.StockRetry to an hour.
package stockmodel

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/release"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

const (
	operatorNamespace = "openshift-network-operator"
	appliedName       = "applied-cluster"
	configName        = "cluster"
)

// Model is the operator's Deployment: at most one process, and the switches on it.
type Model struct {
	env sim.Env
	// live serves the reads that stock makes without a cache.
	live    client.Client
	release release.Release

	mu sync.Mutex
	// process is nil while stock is dead.
	process *process
	hold    Point
	passes  int
}

// process is what stock keeps in memory and loses when it dies.
type process struct {
	*Model
	identity string
	// renewed is zero until the process holds the Lease.
	renewed time.Time
	seen    sightings
	queue   queue
	// pass is nil between passes.
	pass *pass
	// held is true while the pass, or the start of one, waits at the hold.
	held   bool
	report report
}

// New returns a running model of the given release.
func New(env sim.Env, live client.Client, r release.Release) *Model {
	m := &Model{env: env, live: live, release: r}
	m.Revive()
	return m
}

// Loop returns the loop that moves the model.
func (m *Model) Loop() *sim.Loop {
	return sim.NewLoop(m.env, sim.HopStock, m.watches(), func(ctx context.Context, tick *sim.Pass) error {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.process == nil {
			return nil
		}
		return m.process.step(ctx, tick)
	})
}

func (p *process) step(ctx context.Context, tick *sim.Pass) error {
	if leading, err := p.lead(ctx, tick); err != nil || !leading {
		return err
	}
	if err := errors.Join(p.followClusterConfig(ctx), p.noticeTriggers(ctx)); err != nil {
		return err
	}
	p.advance(ctx, tick)
	if err := errors.Join(p.followWorkloads(ctx), p.followPools(ctx)); err != nil {
		return err
	}
	return p.publish(ctx)
}

// Kill ends the process wherever it is.
func (m *Model) Kill() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.process = nil
}

// Revive starts a process if there is none.
func (m *Model) Revive() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.process == nil {
		m.process = &process{Model: m, identity: "network-operator_" + string(uuid.NewUUID())}
	}
}

// Hold stops passes at a point; the empty point releases them.
func (m *Model) Hold(at Point) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.process != nil && at != m.hold {
		m.process.held = false
	}
	m.hold = at
}

// Held reports whether a pass is waiting at the hold.
func (m *Model) Held() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.process != nil && m.process.held
}

// Passes counts the passes that have ended, over all processes.
func (m *Model) Passes() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.passes
}

// Idle reports whether no pass was under way or due at the last step.
func (m *Model) Idle() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.process == nil || m.process.pass == nil && !m.process.queue.due
}
