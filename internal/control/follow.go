package control

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/record"
	"github.com/cnoctl/cnoctl/machine"
)

const (
	// tick keeps clocks on the screen moving, and retries after an outage.
	tick = time.Second
	// breath keeps a busy cluster from turning the loop into a stream of requests.
	breath = 100 * time.Millisecond
	// announceWait is how long the conditions may trail a workflow's end.
	announceWait = 3 * time.Second
)

// Watcher is shown a workflow's progress.
type Watcher interface {
	Show(*Status)
	// Trouble reports a failed reading. Following goes on: the API server is away in many a reboot.
	Trouble(error)
}

// Ended is the test for following a workflow to its end.
func Ended(st *Status) bool { return st.Workflow.Phase.Ended() }

// UnderWay is the test for following a workflow until it has taken effect, or cannot just now.
func UnderWay(st *Status) bool {
	w := st.Workflow.Record
	return record.TookEffect(w) || w.Phase == machine.Validating && w.Message != "" || w.Blocked != nil || !st.OperatorRunning
}

// Follow shows a workflow until it passes a test or the context ends, and returns the last status that it read.
func (s *Session) Follow(ctx context.Context, id string, until func(*Status) bool, watcher Watcher) (*Status, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	watched, wake, err := s.watching(ctx)
	if err != nil {
		return nil, err
	}
	var last *Status
	for {
		st, err := watched.statusOf(ctx, id)
		switch {
		case ctx.Err() != nil:
			return last, context.Cause(ctx)
		case hopeless(err):
			return last, err
		case err != nil:
			watcher.Trouble(innermost(err))
		default:
			last = st
			watcher.Show(st)
			if until(st) && (!Ended(st) || st.announced || s.Cluster.Now().Sub(st.Workflow.EndedAt).Abs() > announceWait) {
				return st, nil
			}
		}
		idle(ctx, wake)
	}
}

func hopeless(err error) bool {
	_, damaged := errors.AsType[*record.DamagedError](err)
	return damaged || errors.Is(err, record.ErrNotOnRecord) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)
}

// watching returns a session that reads the machines from informers, and a channel that they signal.
func (s *Session) watching(ctx context.Context) (*Session, <-chan struct{}, error) {
	watched := *s
	var wake <-chan struct{}
	var err error
	watched.Cluster, wake, err = s.Cluster.Watching(ctx, s.config)
	return &watched, wake, err
}

func idle(ctx context.Context, wake <-chan struct{}) {
	select {
	case <-ctx.Done():
		return
	case <-time.After(breath):
	}
	select {
	case <-ctx.Done():
	case <-wake:
	case <-time.After(tick - breath):
	}
}
