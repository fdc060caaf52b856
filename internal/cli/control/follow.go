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
	"github.com/cnoctl/cnoctl/internal/workflow/proofs"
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
func Ended(st *Status) bool { return st.Workflow != nil && st.Workflow.Phase.Ended() }

// UnderWay is the test for following a workflow until it has taken effect, or cannot just now.
func UnderWay(st *Status) bool {
	if !st.OperatorRunning {
		return true
	}
	if st.Workflow == nil {
		return false
	}
	w := st.Workflow.Record
	waitsToBegin := w.Phase == machine.Validating && w.Message != "" && !proofs.Measuring(w)
	return workflow.TookEffect(w) || waitsToBegin || w.Hold() != nil
}

// Stuck reports whether a workflow is blocked on something that no waiting cures.
func Stuck(st *Status) bool {
	if st.Workflow == nil || st.Workflow.Blocked == nil {
		return false
	}
	cause := st.Workflow.Blocked.Cause
	return cause == names.CauseInterrupted || cause == names.CauseStepRefused
}

// WorkflowRef names a workflow. One of the add-ons can also be named by the edit that the operator will start it for.
type WorkflowRef struct {
	ID     string
	Addons bool

	// With no ID, it is the first workflow for specRevision whose sequence is past after.
	specRevision string
	after        int64
}

// Following says how to follow a workflow.
type Following struct {
	Workflow WorkflowRef
	Until    func(*Status) bool
	// UntilBlocked also ends the following at any block.
	UntilBlocked bool
	// Drive lets this process advance the workflow where no operator does.
	Drive   bool
	Watcher Watcher
}

// feed is where a follower gets its readings: the network's watches, or a poll of the add-ons.
type feed interface {
	// read returns a Status whose Workflow is the followed one, or nil while that has yet to start.
	read(context.Context) (*Status, error)
	// outcome says whether this process's own work has made a pass, and what it last failed with.
	outcome() (passed bool, failure error)
	// idle returns when it is time to read again.
	idle(context.Context)
}

// Follow shows a workflow until it passes a test or the context ends, and returns the last status that it read.
func (s *Session) Follow(ctx context.Context, f Following) (*Status, error) {
	if f.Workflow.Addons {
		return s.followFeed(ctx, f, &addonsFeed{session: s, ref: f.Workflow})
	}
	return s.follow(ctx, f, func(ctx context.Context) (*cluster.Cluster, *kube.Signal, error) {
		return s.Cluster.Watching(ctx, s.config)
	})
}

// StatusOf is one reading of what Follow shows.
func (s *Session) StatusOf(ctx context.Context, ref WorkflowRef) (*Status, error) {
	if ref.Addons {
		return (&addonsFeed{session: s, ref: ref}).read(ctx)
	}
	return s.Status(ctx)
}

// follow is Follow for a workflow of the network.
func (s *Session) follow(ctx context.Context, f Following, watch startWatches) (last *Status, _ error) {
	if f.Drive {
		defer func() { s.closeUnattendedWindows(ctx, last, f.Watcher) }()
	}
	work := s.startBackground(ctx, watch, f.Drive)
	defer work.stop()
	// The watches spare a large cluster a list of its nodes, but nothing is kept from the user for their sake.
	work.awaitWatches(ctx, settleWait)
	return s.followFeed(ctx, f, &networkFeed{background: work, id: f.Workflow.ID, drives: f.Drive})
}

func (s *Session) followFeed(ctx context.Context, f Following, from feed) (last *Status, _ error) {
	started := s.Cluster.Now()
	for ; ; from.idle(ctx) {
		st, err := from.read(ctx)
		switch {
		case ctx.Err() != nil:
			return last, context.Cause(ctx)
		case hopeless(err):
			return last, err
		case errors.Is(err, store.ErrStale):
			continue // the next reading cures it
		case err != nil:
			f.Watcher.Trouble(innermost(err))
			continue
		}
		last = st
		passed, failure := from.outcome()
		if st.Workflow != nil {
			f.Watcher.Failing(failure)
			f.Watcher.Show(st)
		}
		// A runner that is starting up needs a moment to take the lease and to clear an old mark.
		settled := passed || s.Cluster.Now().Sub(started) > settleWait
		stuck := settled && (Stuck(st) || f.UntilBlocked && Blocked(st))
		needsResume := f.Drive && st.Workflow != nil && AwaitsResume(st.Workflow.Record)
		if s.over(st, f.Until) || stuck || needsResume {
			return st, nil
		}
		if f.Drive && !Ended(st) && refusedForGood(failure) {
			return st, failure
		}
	}
}

// over waits a little for the conditions to catch up, so that a script which reads them next finds them true.
func (s *Session) over(st *Status, until func(*Status) bool) bool {
	if !until(st) {
		return false
	}
	conditionsLag := Ended(st) && !st.announced
	return !conditionsLag || s.Cluster.Now().Sub(st.Workflow.EndedAt).Abs() > settleWait
}

// networkFeed reads through the background's watches, and wakes when they see a change.
type networkFeed struct {
	*background
	id     string
	drives bool
	// changed belongs to the watches that the last reading went through.
	changed <-chan struct{}
}

func (f *networkFeed) read(ctx context.Context) (*Status, error) {
	reader, changed := f.reader()
	f.changed = changed
	st, err := reader.statusOf(ctx, f.id)
	if errors.Is(err, store.ErrStale) {
		return nil, err
	}
	if err != nil {
		f.fail(nil) // the background most likely failed for the same reason, which is old news once the cluster answers
		return nil, err
	}
	if f.drives && st.Runner == "" {
		st.Notes = nil // they say that nobody advances the workflow, and this process is about to
	}
	if f.drives && st.Operator == cluster.Stock && st.Runner != "" && !stock.IsThisProcess(st.Runner) {
		st.Notes = append(st.Notes, st.Runner+" is running this workflow; this command follows meanwhile, and takes over if that runner stops")
	}
	return st, nil
}

func (f *networkFeed) idle(ctx context.Context) { kube.Idle(ctx, f.changed, tick) }

// hopeless reports whether reading again cannot help. A 401 is not among those: the session has logged in
// before, and OpenShift gives that answer to a good token too, for as long as its OAuth server is away.
func hopeless(err error) bool {
	_, damaged := errors.AsType[*store.DamagedError](err)
	gone := errors.Is(err, store.ErrNotOnRecord) || errors.Is(err, errEditReplaced)
	return damaged || gone || apierrors.IsForbidden(err)
}

// refusedForGood reports whether the cluster refuses a write that the workflow cannot do without.
func refusedForGood(failure error) bool {
	refused := cluster.Denied(failure) || apierrors.IsRequestEntityTooLargeError(failure)
	return refused && !errors.Is(failure, stock.ErrUnpublished)
}
