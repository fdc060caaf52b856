package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/util/retry"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/gate"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/phases"
)

const (
	// wakeGrace is how long a pool that has just been let run has to show it. Its last progress may be days old.
	wakeGrace = 5 * time.Minute
	// leaveWait is how long a runner that stops may take to close the windows.
	leaveWait = 10 * time.Second
)

// NextWindowChange is when the gate must next be asked although nothing in the cluster has changed; zero for never.
// It is in the past if a window has opened or closed since the gate was asked.
func (n *Network) NextWindowChange() time.Time {
	w := n.view.Records.Running()
	if w == nil {
		return time.Time{}
	}
	return schedule.NextChange(w.Schedule, cmp.Or(n.gateAskedAt, n.Now()))
}

// CloseUnwatchedWindows is for the end of a pass. One that never came to the gate would leave a window open past its end.
func (n *Network) CloseUnwatchedWindows(ctx context.Context) error {
	if !n.gateAskedAt.IsZero() || n.NextWindowChange().IsZero() {
		return nil
	}
	return CloseWindows(ctx, n.cluster)
}

// CloseWindows pauses the pools that have windows. It is for a runner that stops, so its context may have ended.
func CloseWindows(ctx context.Context, c *cluster.Cluster) error {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), leaveWait)
	defer stop()
	// The watches have stopped by now.
	live := *c
	live.Cached = c.Live
	err := retry.OnError(retry.DefaultBackoff, store.Raced, func() error {
		view, err := live.Read(ctx)
		if err != nil {
			return err
		}
		w := view.Records.Running()
		if w == nil || len(w.Schedule.Windows) == 0 || view.Records.Orphaned() {
			return nil
		}
		n := ForNetwork(&live, view, nil)
		n.asker = gate.LeavingRunner
		return n.EnforceGate(ctx, gate.StepUntested)
	})
	if err != nil {
		return fmt.Errorf("pausing the pools that have windows: %w", err)
	}
	return nil
}

// explainSchedule puts a wait in the schedule's words, where it is the schedule that holds the nodes back.
func (n *Network) explainSchedule(ctx context.Context, w *store.Workflow, result phases.Result) (phases.Result, error) {
	if w.Schedule.IsZero() || result.Done || result.Failed {
		return result, nil
	}
	if awaitsNodes := strings.HasPrefix(result.Progress, mco.TallyKeyPrefix); awaitsNodes {
		snapshot, err := n.cluster.Machines(ctx)
		if err != nil {
			return result, err
		}
		result = scheduledWait(w, gate.Survey(w, snapshot, n.Now()), result)
	}
	if stalledTooSoon(w, result, n.Now()) {
		result.Blocked = nil
	}
	return result, nil
}

func stalledTooSoon(w *store.Workflow, result phases.Result, now time.Time) bool {
	stalled := func(mark *machine.Mark) bool { return mark != nil && mark.Cause == names.CauseStalled }
	justMoved := result.Progress != w.Progress || now.Sub(w.ProgressedAt) < wakeGrace
	return stalled(result.Blocked) && !stalled(w.Blocked) && justMoved
}

// scheduledWait rewords a wait for nodes. A fault that the phase has found comes before any mark of the schedule's.
func scheduledWait(w *store.Workflow, pools []gate.Standing, result phases.Result) phases.Result {
	var moving []string
	for _, pool := range pools {
		if pool.Moving {
			moving = append(moving, pool.Pool)
		}
	}
	if len(moving) > 0 || len(pools) == 0 {
		// A pool that begins to move is progress.
		result.Progress += " moving " + strings.Join(moving, ",")
		return result
	}
	idle := idleWait(w, pools)
	idle.Blocked = cmp.Or(result.Blocked, idle.Blocked)
	return idle
}

// idleWait says what must happen before any of the pools can move.
func idleWait(w *store.Workflow, pools []gate.Standing) phases.Result {
	if slices.ContainsFunc(pools, func(pool gate.Standing) bool { return pool.Reason == gate.Held }) {
		return phases.Result{Message: "you to resume", Blocked: &machine.Mark{
			Cause:   names.CausePausedAfterPool,
			Message: "pool " + gate.HeldAfter(w) + " has finished this round, and the workflow holds after it, as was asked",
			Next:    "cnoctl resume",
		}}
	}
	if next := FirstToOpen(pools); next != nil {
		message := fmt.Sprintf("the window of pool %s, which opens %s", next.Pool, schedule.Clock(next.OpensAt))
		return phases.Result{Message: message, Progress: names.AwaitsWindow + message}
	}
	first := pools[0]
	result := phases.Result{Message: "pool " + first.Pool}
	switch first.Reason {
	case gate.PoolPaused:
		result.Blocked = &machine.Mark{
			Cause:   names.CausePaused,
			Message: DescribePause(*w.Schedule.PauseOf(first.Pool)),
			Next:    "cnoctl resume --pool " + first.Pool,
		}
	case gate.PausedByOthers:
		result.Blocked = &machine.Mark{
			Cause:   names.CausePoolPaused,
			Message: "pool " + first.Pool + " is left to whoever paused it, and the round waits for it",
			Next:    mco.UnpauseCommand(first.Pool),
		}
	case gate.OutsideWindow:
		_, err := schedule.ParseWindows(w.Schedule.Windows)
		result.Blocked = schedule.Unusable(cmp.Or(err, errors.New("a window that is too short for one node")))
	}
	return result
}

// FirstToOpen returns the pool whose window is awaited and opens first; nil if no window is awaited.
func FirstToOpen(pools []gate.Standing) (first *gate.Standing) {
	for i, pool := range pools {
		if !pool.OpensAt.IsZero() && (first == nil || pool.OpensAt.Before(first.OpensAt)) {
			first = &pools[i]
		}
	}
	return first
}

// DescribePause says who paused a pool, and why.
func DescribePause(pause machine.PoolPause) string {
	text := fmt.Sprintf("pool %s was paused by %s", pause.Pool, pause.By)
	if pause.Reason != "" {
		text += ": " + pause.Reason
	}
	return text
}
