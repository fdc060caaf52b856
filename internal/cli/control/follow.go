package control

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver/stock"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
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
	// Failing is told, before each Show, what this process's own work last failed with; nil if it goes well.
	Failing(error)
}

// Ended is the test for following a workflow to its end.
func Ended(st *Status) bool { return st.Workflow.Phase.Ended() }

// UnderWay is the test for following a workflow until it has taken effect, or cannot just now.
func UnderWay(st *Status) bool {
	w := st.Workflow.Record
	return workflow.TookEffect(w) || w.Phase == machine.Validating && w.Message != "" || w.Hold() != nil || !st.OperatorRunning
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
func (s *Session) Follow(ctx context.Context, f Following) (*Status, error) {
	return s.follow(ctx, f, func(ctx context.Context) (*cluster.Cluster, *kube.Signal, error) {
		return s.Cluster.Watching(ctx, s.config)
	})
}

func (s *Session) follow(ctx context.Context, f Following, watch startWatches) (last *Status, err error) {
	work := s.startBackground(ctx, watch, f.Drive)
	defer work.stop()
	// The watches spare a large cluster a list of its nodes, but nothing is kept from the user for their sake.
	work.awaitWatches(ctx, settleWait)
	started := s.Cluster.Now()
	for {
		reader, wake := work.reader()
		st, err := reader.statusOf(ctx, f.ID)
		switch {
		case ctx.Err() != nil:
			return last, context.Cause(ctx)
		case hopeless(err):
			return last, err
		case errors.Is(err, store.ErrStale): // the next reading cures it
		case err != nil:
			work.fail(nil) // a failure with the same cause would be told when it is over
			f.Watcher.Trouble(innermost(err))
		default:
			last = st
			if f.Drive && st.Runner == "" {
				st.Notes = nil
			}
			passed, failure := work.outcome()
			f.Watcher.Failing(failure)
			f.Watcher.Show(st)
			// A runner that is starting up needs a moment to take the lease and to clear an old mark.
			settled := passed || s.Cluster.Now().Sub(started) > settleWait
			if s.over(st, f.Until) || settled && Stuck(st) || f.Drive && AwaitsResume(st.Workflow.Record) {
				return st, nil
			}
			if f.Drive && !Ended(st) && refusedForGood(failure) {
				return st, failure
			}
		}
		kube.Idle(ctx, wake, tick)
	}
}

// over waits a little for the conditions to catch up, so that a script which reads them next finds them true.
func (s *Session) over(st *Status, until func(*Status) bool) bool {
	return until(st) && (!Ended(st) || st.announced || s.Cluster.Now().Sub(st.Workflow.EndedAt).Abs() > settleWait)
}

// hopeless reports whether reading again cannot help. A 401 is not among those: the session has logged in
// before, and OpenShift gives that answer to a good token too, for as long as its OAuth server is away.
func hopeless(err error) bool {
	_, damaged := errors.AsType[*store.DamagedError](err)
	return damaged || errors.Is(err, store.ErrNotOnRecord) || apierrors.IsForbidden(err)
}

// refusedForGood reports whether the cluster refuses a write that the workflow cannot do without.
func refusedForGood(failure error) bool {
	refused := cluster.Denied(failure) || apierrors.IsRequestEntityTooLargeError(failure)
	return refused && !errors.Is(failure, stock.ErrUnpublished)
}
