package control

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
)

const (
	// watchWait is how long the watches may take to start before the user is told.
	watchWait = 30 * time.Second
	// restartWait is long enough for a failure to be shown.
	restartWait = 2 * tick
)

var errNoWatches = errors.New("the watches on the cluster have yet to start; they need the permissions list and watch")

// startWatches is cluster.Watching.
type startWatches func(context.Context) (*cluster.Cluster, *kube.Signal, error)

// background is what Follow does beside showing: it keeps watches running, and drives the workflow if it may.
// Whatever fails is started again, and never holds up the showing.
type background struct {
	session *Session
	stop    func()
	// tried is closed once the watches have started, or failed to, for the first time.
	tried chan struct{}

	mu sync.Mutex
	// watched and wake are nil while no watches run.
	watched *cluster.Cluster
	wake    <-chan struct{}
	// passed is set once a pass has ended.
	passed  bool
	failure error
}

func (s *Session) startBackground(ctx context.Context, watch startWatches, drive bool) *background {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	b := &background{session: s, tried: make(chan struct{}), stop: func() {
		cancel()
		running.Wait()
	}}
	tried := sync.OnceFunc(func() { close(b.tried) })
	running.Go(func() {
		for ctx.Err() == nil {
			if err := b.run(ctx, watch, drive, tried); ctx.Err() == nil {
				b.fail(err)
			}
			tried()
			kube.Idle(ctx, nil, restartWait)
		}
	})
	return b
}

// run returns when its watches are of no more use, and says why.
func (b *background) run(ctx context.Context, watch startWatches, drive bool, started func()) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	restored := b.session.Cluster.Store.Restored()
	go func() {
		select {
		case <-restored:
			cancel(cluster.ErrRestored)
		case <-ctx.Done():
		}
	}()

	overdue := time.AfterFunc(watchWait, func() { b.fail(errNoWatches) })
	watched, changed, err := watch(ctx)
	overdue.Stop()
	if err != nil {
		return err
	}
	b.fail(nil)
	b.use(watched, changed.Subscribe())
	defer b.use(nil, nil)
	started()
	if drive {
		if err := b.session.backend.Drive(ctx, watched, b.session.config, changed, b.notePass); err != nil {
			return err
		}
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

func (b *background) awaitWatches(ctx context.Context, limit time.Duration) {
	select {
	case <-ctx.Done():
	case <-b.tried:
	case <-time.After(limit):
	}
}

func (b *background) use(watched *cluster.Cluster, wake <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.watched, b.wake = watched, wake
}

// reader returns the session to read from, which asks the API server for everything while no watches run.
func (b *background) reader() (*Session, <-chan struct{}) {
	b.mu.Lock()
	defer b.mu.Unlock()
	reader := *b.session
	if b.watched != nil {
		reader.Cluster = b.watched
	}
	return &reader, b.wake
}

func (b *background) notePass(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.passed, b.failure = true, err
}

func (b *background) fail(err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.failure = err
}

func (b *background) outcome() (passed bool, failure error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.passed, b.failure
}
