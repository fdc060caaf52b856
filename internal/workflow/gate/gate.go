// Package gate says which machine config pools may run now, and makes the pools agree.
// Nothing else pauses or unpauses a pool.
package gate

import (
	"time"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/phases"
)

// Input is all that the gate knows, apart from the pools.
type Input struct {
	// Workflow is the running one, or nil.
	Workflow *store.Workflow
	Step     StepState
	Now      time.Time
	// Lost reports whether the record of the workflow with an ID was lost. Nil means that none was.
	Lost func(id string) bool
	// Work is what each pool has left to do. Only a schedule needs it, and Enforce fills it in.
	Work []mco.Work
	// Asker says whether anyone will be there to close a window.
	Asker Asker
}

// StepState is what has just been found out about the preconditions of a step that is yet to be written.
type StepState int

const (
	// StepUntested leaves it to the pools to show whether the step has paused them.
	StepUntested StepState = iota
	// StepReady means that the step is about to be written.
	StepReady
	// StepWaits means that its preconditions do not hold. They may be waiting for nodes, which must then be let run.
	// For the step that releases a live change's pools, StepReady lets them run and StepWaits does not.
	StepWaits
)

// Pool is a machine config pool.
type Pool struct {
	Name   string
	Paused bool
	// Marked is set if the pool carries the mark of a pause of ours.
	Marked bool
	// Orphaned is set if the workflow that made that pause has lost its record.
	Orphaned bool
}

// Reason says why a pool may not run.
type Reason string

const (
	// MayRun is no reason at all.
	MayRun Reason = ""
	// WorkflowPaused is cnoctl pause.
	WorkflowPaused Reason = "WorkflowPaused"
	// AwaitingTarget keeps nodes from rebooting into a config that the step is about to replace, or out of turn.
	AwaitingTarget Reason = "AwaitingTarget"
	// PoolPaused is cnoctl pause --pool.
	PoolPaused Reason = "PoolPaused"
	// AwaitingTurn means that a pool earlier in the order has yet to finish.
	AwaitingTurn Reason = "AwaitingTurn"
	// Held means that an earlier pool has finished, and the round waits there for cnoctl resume.
	Held Reason = "Held"
	// OutsideWindow means that a node which started now could not finish inside a window.
	OutsideWindow Reason = "OutsideWindow"
	// Unattended means that no runner is known to be there to close the pool's window.
	Unattended Reason = "Unattended"
	// RecordLost is a pause whose purpose is no longer known, so that only a person may lift it.
	RecordLost Reason = "RecordLost"
	// PausedByOthers is a pause that is not ours, and so never ours to lift.
	PausedByOthers Reason = "PausedByOthers"
)

// Decide says why a pool may not run now. It is pure.
func Decide(in Input, pool Pool) Reason {
	w := in.Workflow
	switch {
	case pool.Paused && !pool.Marked:
		return PausedByOthers
	case heldLive(in, pool):
		return AwaitingTarget
	case pool.Paused && pool.Orphaned:
		return RecordLost
	case w == nil:
		return MayRun
	case w.Paused != nil && w.Plan.RebootsPerNode > 0:
		return WorkflowPaused
	case awaitsTarget(in, pool):
		return AwaitingTarget
	case scheduled(w):
		return decideBySchedule(in, pool)
	}
	return MayRun
}

func awaitsTarget(in Input, pool Pool) bool {
	if !(phases.Task{Workflow: in.Workflow}).HoldsPools() {
		return false
	}
	return in.Step == StepReady || in.Step == StepUntested && pool.Marked
}

// action is the write that makes a pool agree with the gate.
type action int

const (
	leave action = iota
	pause
	unpause
)

// actionFor leaves a marked pool running if an administrator has unpaused it by hand.
func actionFor(reason Reason, pool Pool) action {
	switch {
	case reason == MayRun && pool.Marked:
		return unpause
	case reason != MayRun && !pool.Paused && !pool.Marked:
		return pause
	}
	return leave
}
