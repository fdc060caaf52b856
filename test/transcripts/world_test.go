//go:build unix

package transcripts_test

import (
	"cmp"
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

// firstCommand is on a Monday.
var firstCommand = time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)

// world is a simulated cluster in a synctest bubble. It moves only while every other goroutine waits,
// and hands out one event at a time, so that the scheduler has no say in what a command prints.
type world struct {
	*sandbox.Cluster
	t       *testing.T
	store   *memory.Store
	api     *apiServer
	guarded string
	// written wakes runUntil.
	written chan struct{}
	// changes counts the writes, but for those of Leases, which give nobody work.
	changes atomic.Int64

	simulators, runnerTurn turn
	// runner makes a pass, and returns when it wants the next. It is nil unless one runs in the cluster.
	runner func() time.Duration
}

// turn says when something is to work again: after a change that it has not seen, or at a time.
type turn struct {
	seen int64
	at   time.Time
}

func (w *world) isDue(t turn) bool { return t.seen != w.changes.Load() || !t.at.After(time.Now()) }

func newWorld(t *testing.T, name string) *world {
	from, known := clusters[name]
	if !known {
		t.Fatalf("no transcript can begin on a cluster named %q", name)
	}
	const installation = time.Hour
	time.Sleep(time.Until(firstCommand.Add(-installation)))
	scheme, err := sandbox.NewScheme()
	must(t, err)
	w := &world{t: t, store: memory.New(scheme, clock.RealClock{}), guarded: from.guarded, written: make(chan struct{}, 1)}
	w.api = newAPIServer(memory.AsAdmin(w.store.Client()))
	w.store.Changed = w.noteChange

	// client-go uses this transport for a cluster without TLS, so no request leaves the process.
	network := http.DefaultTransport
	http.DefaultTransport = w.api
	t.Cleanup(func() {
		time.Sleep(time.Minute) // the clock stops with the test, and the last command's timers have yet to run out
		http.DefaultTransport = network
	})

	from.StockModel, from.RebootTime = true, cmp.Or(from.RebootTime, rebootTime)
	w.Cluster, err = sandbox.NewCluster(t.Context(), refusingEvictions{w.store.Client()}, clock.RealClock{}, from.Options)
	must(t, err)
	w.pass(installation / 2)
	if from.prepare != nil {
		from.prepare(w)
	}
	w.pass(installation / 2)
	return w
}

func (w *world) noteChange(before, after client.Object) {
	w.api.queue(before, after)
	if _, isLease := after.(*coordinationv1.Lease); !isLease {
		w.changes.Add(1)
		w.api.polls.noteChange()
	}
	select {
	case w.written <- struct{}{}:
	default:
	}
}

func (w *world) pass(d time.Duration) { w.runUntil(nil, d) }

// runUntil reports whether done was closed within the limit.
func (w *world) runUntil(done <-chan struct{}, limit time.Duration) bool {
	deadline := time.Now().Add(limit)
	for {
		synctest.Wait()
		select {
		case <-done:
			return true
		default:
		}
		switch {
		case w.api.deliverOne():
		case w.isDue(w.simulators):
			w.simulate()
		case w.runner != nil && w.isDue(w.runnerTurn):
			w.runnerTurn.seen = w.changes.Load()
			w.runnerTurn.at = time.Now().Add(w.runner())
		case w.api.polls.release():
		case !time.Now().Before(deadline):
			return false
		default:
			wait := min(time.Until(deadline), time.Until(w.simulators.at))
			if w.runner != nil {
				wait = min(wait, time.Until(w.runnerTurn.at))
			}
			select {
			case <-done:
			case <-w.written:
			case <-time.After(wait):
			}
		}
	}
}

func (w *world) simulate() {
	if w.guarded != "" && len(w.Boots()) > 0 {
		must(w.t, w.GuardNode(w.t.Context(), w.guarded))
		w.guarded = ""
	}
	seen := w.changes.Load()
	next, err := w.Step(w.t.Context())
	must(w.t, err)
	if next.IsZero() {
		next = time.Now().Add(time.Hour)
	}
	w.simulators = turn{seen: seen, at: next}
}
