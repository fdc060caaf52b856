package control

import (
	"context"
	"strings"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/gate"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// because is the user's reason, as the end of a sentence.
func (s *Session) because() string {
	if s.Reason == "" {
		return ""
	}
	return ": " + s.Reason
}

// logged puts a steering move on record, with the user's reason, if it has changed the workflow. It reports whether it has.
func (s *Session) logged(w *store.Workflow, changed bool, entry machine.LogEntry) bool {
	if changed {
		entry.At = s.Cluster.Now()
		entry.Detail = strings.TrimPrefix(entry.Detail+s.because(), ": ")
		w.Note(entry)
	}
	return changed
}

// summary puts a schedule on one line.
func summary(s machine.Schedule) string {
	var parts []string
	if len(s.Order) > 0 {
		parts = append(parts, "order "+strings.Join(s.Order, ","))
	}
	if len(s.HoldAfter) > 0 {
		parts = append(parts, "hold after "+strings.Join(s.HoldAfter, ","))
	}
	for _, window := range s.Windows {
		parts = append(parts, "window "+window)
	}
	if len(parts) == 0 {
		return "no order and no windows"
	}
	return strings.Join(parts, "; ") + "; " + schedule.Length(schedule.NodeTime(s)) + " a node"
}

// Reschedule changes those parts of a workflow's schedule that are asked for.
func (s *Session) Reschedule(ctx context.Context, id string, asked machine.Schedule) error {
	if !asksForSchedule(asked) && asked.NodeTime == 0 {
		return nil
	}
	machines, err := s.Cluster.Machines(ctx)
	if err != nil {
		return err
	}
	user := s.whoAmI(ctx)
	return s.steerPools(ctx, id, func(w *store.Workflow) (bool, error) {
		if w.Plan.RebootsPerNode == 0 {
			return false, nil
		}
		merged, err := mergeSchedule(w.Schedule, asked, machines)
		if err != nil {
			return false, err
		}
		entry := machine.LogEntry{Action: machine.LogRescheduled, By: user, Detail: summary(merged)}
		changed := s.logged(w, w.Reschedule(merged), entry)
		// The hold may be gone. If it is not, the runner marks it again.
		if changed && HeldAfterPool(w) {
			w.Blocked = nil
		}
		return changed, nil
	})
}

// CheckPool refuses a pool that the cluster lacks, or that a workflow does not reboot.
func (s *Session) CheckPool(ctx context.Context, w *store.Workflow, pool string) error {
	if w.Plan.RebootsPerNode == 0 {
		return refused("workflow %s reboots no node, so it has no pool to pause or resume", w.ID)
	}
	// A pool may have been deleted while it was paused.
	if w.Schedule.PauseOf(pool) != nil {
		return nil
	}
	machines, err := s.Cluster.Machines(ctx)
	if err != nil {
		return err
	}
	if err := schedule.CheckPool(pool, machines.AllPoolNames()); err != nil {
		return refused("%v", err)
	}
	return nil
}

// PausePool lets no further node of one pool start.
func (s *Session) PausePool(ctx context.Context, id, pool string) error {
	pause := machine.PoolPause{Pool: pool, By: s.whoAmI(ctx), Reason: s.Reason}
	return s.steerPools(ctx, id, func(w *store.Workflow) (bool, error) {
		return s.logged(w, w.PausePool(pause), machine.LogEntry{Action: machine.LogPaused, By: pause.By, Pool: pool}), nil
	})
}

// ResumePool lifts the pause of one pool. Its turn and its windows still apply.
func (s *Session) ResumePool(ctx context.Context, id, pool string) error {
	entry := machine.LogEntry{Action: machine.LogResumed, By: s.whoAmI(ctx), Pool: pool}
	return s.steerPools(ctx, id, func(w *store.Workflow) (bool, error) { return s.logged(w, w.ResumePool(pool), entry), nil })
}

// HeldAfterPool reports whether a workflow waits for cnoctl resume in the middle of a round.
func HeldAfterPool(w *store.Workflow) bool {
	return w.Blocked != nil && w.Blocked.Cause == names.CausePausedAfterPool
}

// ReleasePool lifts the hold at which the user was shown a workflow, and no later one. It also lifts a pause.
func (s *Session) ReleasePool(ctx context.Context, shown *store.Workflow) error {
	user, pool := s.whoAmI(ctx), gate.HeldAfter(shown)
	return s.steerPools(ctx, shown.ID, func(w *store.Workflow) (bool, error) {
		sameRound := w.Aborting() == shown.Aborting()
		resumed := s.logged(w, w.Resume(), machine.LogEntry{Action: machine.LogResumed, By: user})
		released := sameRound && w.ReleasePool(pool, shown.Step)
		s.logged(w, released, machine.LogEntry{Action: machine.LogReleased, By: user, Pool: pool})
		return resumed || released, nil
	})
}

// steerPools changes a workflow, and makes the pools agree with it.
func (s *Session) steerPools(ctx context.Context, id string, change func(*store.Workflow) (bool, error)) error {
	err := s.steer(ctx, id, func(_ *cluster.View, w *store.Workflow) (bool, error) { return change(w) })
	if err != nil {
		return err
	}
	return s.enforceGate(ctx, stepUntested)
}

// closeUnattendedWindows is for a command that stops following a workflow which nobody else advances.
// It may never have held the lease, and so not have closed the windows as a runner does.
func (s *Session) closeUnattendedWindows(ctx context.Context, last *Status, watcher Watcher) {
	if last == nil || last.Workflow == nil || Ended(last) || len(last.Workflow.Record.Schedule.Windows) == 0 {
		return
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), settleWait)
	defer stop()
	runner, err := s.Runner(ctx)
	if err == nil && runner != "" {
		return
	}
	if err := workflow.CloseWindows(ctx, s.Cluster); err != nil {
		watcher.Failing(err)
		watcher.Show(last)
	}
}
