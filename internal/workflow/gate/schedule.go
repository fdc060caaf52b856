package gate

import (
	"cmp"
	"slices"
	"time"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/migrations"
)

// Asker is who asks the gate.
type Asker int

const (
	// Command changes the record and may then exit, so it opens no window.
	Command Asker = iota
	// Runner stays, and will close each window that it opens.
	Runner
	// LeavingRunner is about to stop. It closes every window, and unpauses nothing.
	LeavingRunner
)

// scheduled reports whether a workflow's schedule governs the pools.
func scheduled(w *store.Workflow) bool {
	return w != nil && w.Approved && w.Plan.RebootsPerNode > 0 && !w.Schedule.IsZero()
}

// roundGoal is what the pools take turns to reach. It is zero outside a round,
// when they take turns with whatever other work they have.
func roundGoal(w *store.Workflow) migrations.Machines {
	step := w.Plan.Steps[w.Step-1]
	if step.Reboots && w.Phase.StepTookEffect() {
		return step.Machines
	}
	return migrations.Machines{}
}

func decideBySchedule(in Input, pool Pool) Reason {
	s := in.Workflow.Schedule
	if s.PauseOf(pool.Name) != nil {
		return PoolPaused
	}
	if in.Asker == LeavingRunner && pool.Marked {
		return Unattended
	}
	if reason := decideByOrder(in, pool); reason != MayRun {
		return reason
	}
	opens, hasWindows := opening(in, pool.Name)
	switch {
	case !hasWindows:
		return MayRun
	case opens.IsZero() || opens.After(in.Now):
		return OutsideWindow
	case in.Asker == LeavingRunner, in.Asker == Command && pool.Marked:
		return Unattended
	}
	return MayRun
}

// decideByOrder gives the reason that the earliest pool ahead of this one gives.
func decideByOrder(in Input, pool Pool) Reason {
	w := in.Workflow
	inRound := !roundGoal(w).IsZero()
	for _, earlier := range w.Schedule.Order[:schedule.Turn(w.Schedule, pool.Name)] {
		unfinished := func(work mco.Work) bool { return work.Pool == earlier && !work.Arrived }
		if slices.ContainsFunc(in.Work, unfinished) {
			return AwaitingTurn
		}
		if inRound && w.Schedule.HoldsAfter(earlier, w.Step) {
			return Held
		}
	}
	return MayRun
}

// HeldAfter names the pool after which the present round is held, or next will be; empty if there is none.
func HeldAfter(w *store.Workflow) string {
	for _, pool := range w.Schedule.Order {
		if w.Schedule.HoldsAfter(pool, w.Step) {
			return pool
		}
	}
	return ""
}

// opening returns when the pool's present or next window lets nodes start. It is zero for windows that cannot be followed.
func opening(in Input, pool string) (opens time.Time, hasWindows bool) {
	s := in.Workflow.Schedule
	all, err := schedule.ParseWindows(s.Windows)
	if err != nil {
		return time.Time{}, true
	}
	own := all.Of(pool)
	starts, _ := own.Starts(in.Now, schedule.NodeTime(s))
	return starts.Start, len(own) > 0
}

// takesBack reports whether to pause a pool again that an administrator has unpaused by hand.
// It is left to finish what they unpaused it for, and then follows the schedule again.
func takesBack(in Input, pool Pool) bool {
	idle := func(work mco.Work) bool { return work.Pool == pool.Name && work.OnTarget }
	// A way back must not inherit a pool that was let run under an earlier pause: nodes would boot its turning point.
	w := in.Workflow
	turnsBack := in.Step == StepReady && w != nil && w.Aborting() && awaitsTarget(in, pool) && hasTurningPoint(w.Plan.Steps[w.Step-1])
	return pool.Marked && !pool.Paused && (turnsBack || slices.ContainsFunc(in.Work, idle))
}

// hasTurningPoint is false for a step that brings host support back, which may need the masters to run first.
func hasTurningPoint(step migrations.Step) bool {
	return !step.Targets.IsZero() && step.Targets.IPsec != migrations.HostSupportPresent
}

// Standing is a pool that has work left, and what the gate says of it.
type Standing struct {
	Pool string `json:"pool"`
	// Reason is empty while the pool may run.
	Reason Reason `json:"reason,omitempty"`
	// OpensAt is set with the reason OutsideWindow.
	OpensAt time.Time `json:"opensAt,omitzero"`
	// Moving is set if nodes may start, or one is still under way.
	Moving bool `json:"-"`
}

// Survey returns the pools that have work left, in their turns, as a runner's gate sees them. It is nil without a schedule.
func Survey(w *store.Workflow, snapshot *mco.Snapshot, now time.Time) (all []Standing) {
	if !scheduled(w) || w.Phase.Ended() {
		return nil
	}
	in := Input{Workflow: w, Step: StepWaits, Now: now, Work: snapshot.Work(roundGoal(w)), Asker: Runner}
	for _, work := range in.Work {
		if work.Arrived && work.OnTarget {
			continue
		}
		standing := Standing{Pool: work.Pool, Reason: Decide(in, Pool{Name: work.Pool, Paused: work.Paused, Marked: work.Marked})}
		if standing.Reason == OutsideWindow {
			standing.OpensAt, _ = opening(in, work.Pool)
		}
		standing.Moving = standing.Reason == MayRun || work.Updating
		all = append(all, standing)
	}
	slices.SortStableFunc(all, func(a, b Standing) int {
		return cmp.Compare(schedule.Turn(w.Schedule, a.Pool), schedule.Turn(w.Schedule, b.Pool))
	})
	return all
}
