package control

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/record"
	"github.com/cnoctl/cnoctl/machine"
)

const (
	// tick keeps clocks on the screen moving, and retries after an outage.
	tick = time.Second
	// settleWait is how long a runner may take to bring conditions and marks up to date.
	settleWait = 3 * time.Second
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
	return record.TookEffect(w) || w.Phase == machine.Validating && w.Message != "" || w.Hold() != nil || !st.OperatorRunning
}

// Stuck reports whether a workflow is blocked on something that no waiting cures.
func Stuck(st *Status) bool {
	blocked := st.Workflow.Blocked
	return blocked != nil && (blocked.Cause == names.CauseInterrupted || blocked.Cause == names.CauseStepRefused)
}

// Following says how to follow a workflow.
type Following struct {
	ID    string
	Until func(*Status) bool
	// Drive lets this process advance the workflow where no operator does.
	Drive   bool
	Watcher Watcher
}

// Follow shows a workflow until it passes a test or the context ends, and returns the last status that it read.
func (s *Session) Follow(ctx context.Context, f Following) (last *Status, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	var driving sync.WaitGroup
	defer func() {
		stop(nil)
		driving.Wait()
	}()
	watched := *s
	var changed *cluster.Signal
	if watched.Cluster, changed, err = s.Cluster.Watching(ctx, s.config); err != nil {
		return nil, err
	}
	wake := changed.Subscribe()
	var passErr atomic.Pointer[error]
	if f.Drive {
		driving.Go(func() {
			if err := s.backend.Drive(ctx, watched.Cluster, s.config, changed, func(err error) { passErr.Store(&err) }); err != nil {
				stop(err)
			}
		})
	}
	started := s.Cluster.Now()
	for {
		st, err := watched.statusOf(ctx, f.ID)
		if failed := passErr.Load(); err == nil && failed != nil {
			err = *failed
		}
		switch {
		case ctx.Err() != nil:
			return last, context.Cause(ctx)
		case hopeless(err):
			return last, err
		case err != nil:
			f.Watcher.Trouble(innermost(err))
		default:
			// A runner that is starting up needs a moment to take the lease and to clear an old mark.
			settled := passErr.Load() != nil || s.Cluster.Now().Sub(started) > settleWait
			if last = st; f.Drive && st.Runner == "" {
				st.Notes = nil
			}
			f.Watcher.Show(st)
			if s.over(st, f.Until) || settled && Stuck(st) || f.Drive && Held(st.Workflow.Record) {
				return st, nil
			}
		}
		cluster.Idle(ctx, wake, tick)
	}
}

// over waits a little for the conditions to catch up, so that a script which reads them next finds them true.
func (s *Session) over(st *Status, until func(*Status) bool) bool {
	return until(st) && (!Ended(st) || st.announced || s.Cluster.Now().Sub(st.Workflow.EndedAt).Abs() > settleWait)
}

func hopeless(err error) bool {
	_, damaged := errors.AsType[*record.DamagedError](err)
	return damaged || errors.Is(err, record.ErrNotOnRecord) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)
}
