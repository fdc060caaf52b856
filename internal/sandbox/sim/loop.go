// Package sim holds what the sandbox's simulators share: the level-triggered
// loop, its delays, and the switches that tests throw.
package sim

import (
	"context"
	"time"

	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Env is the world a loop runs in.
type Env struct {
	// Client may read from a cache, provided it sees its own writes.
	Client client.Client
	Clock  clock.PassiveClock
	Delays Delays
	Board  *Board
	// Kubelets is nil unless the nodes run real pods.
	Kubelets Kubelets
}

// Kubelets stands for nodes that run real pods, and report their own status.
type Kubelets interface {
	// Evict starts or goes on with the drain of a node, and reports whether it is done.
	Evict(ctx context.Context, node string) (bool, error)
}

// Watch names a kind whose changes give a loop work.
type Watch struct {
	Kind client.Object
	// Matters filters events; nil lets all through. Before is nil for an
	// object that was created or deleted.
	Matters func(before, after client.Object) bool
}

// On watches every change to the given kinds.
func On(kinds ...client.Object) []Watch {
	watches := make([]Watch, len(kinds))
	for i, kind := range kinds {
		watches[i] = Watch{Kind: kind}
	}
	return watches
}

// Loop is one simulated controller. It never sleeps: Step does the work that
// is due and says when more will be.
type Loop struct {
	Hop     Hop
	Watches []Watch

	env     Env
	sync    func(context.Context, *Pass) error
	waiting map[string]time.Time
}

// NewLoop makes a loop that calls sync on every step unless hop is held.
func NewLoop(env Env, hop Hop, watches []Watch, sync func(context.Context, *Pass) error) *Loop {
	return &Loop{Hop: hop, Watches: watches, env: env, sync: sync}
}

// Step runs one pass. It returns the time at which delayed work falls due, or
// zero if only a change to the cluster or the board can bring more. One loop's
// steps must not overlap.
func (l *Loop) Step(ctx context.Context) (time.Time, error) {
	board := l.env.Board
	board.mu.RLock()
	defer board.mu.RUnlock()
	if board.switches.Held[l.Hop] {
		return time.Time{}, nil
	}
	pass := &Pass{
		Switches: &board.switches, Now: l.env.Clock.Now(),
		before: l.waiting, waiting: map[string]time.Time{},
	}
	err := l.sync(ctx, pass)
	// After a failure the work is still to do, and has served its delay.
	if err == nil {
		for _, key := range pass.fired {
			delete(pass.waiting, key)
		}
	}
	l.waiting = pass.waiting
	return pass.next, err
}

// Pass is one run of a loop.
type Pass struct {
	// Switches cannot change during the pass, and are not the loop's to change.
	*Switches
	Now time.Time

	before, waiting map[string]time.Time
	fired           []string
	next            time.Time
}

// Lasted reports whether every pass for the last d has asked about key.
func (p *Pass) Lasted(key string, d time.Duration) bool {
	since, ok := p.before[key]
	if !ok {
		since = p.Now
	}
	p.waiting[key] = since
	return p.Reached(since.Add(d))
}

// Due is Lasted for work that is then done: the next call starts a new delay.
func (p *Pass) Due(key string, d time.Duration) bool {
	if !p.Lasted(key, d) {
		return false
	}
	p.fired = append(p.fired, key)
	return true
}

// Reached reports whether t has come, and otherwise asks for a pass at t.
func (p *Pass) Reached(t time.Time) bool {
	if !t.After(p.Now) {
		return true
	}
	if p.next.IsZero() || t.Before(p.next) {
		p.next = t
	}
	return false
}
