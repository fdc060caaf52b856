package workflow

import (
	"github.com/cnoctl/cnoctl/machine"
)

// Decision is what becomes of a request.
type Decision string

const (
	// Start begins a workflow, where none is running.
	Start Decision = "Start"
	// Supersede ends the running workflow in favour of the request.
	Supersede Decision = "Supersede"
	// Queue leaves the request until the running workflow has ended. An edit waits in the cluster, and a command is refused.
	Queue Decision = "Queue"
	// Reject records that the request has no safe plan.
	Reject Decision = "Reject"
	// Join means that the running workflow is the answer to the request.
	Join Decision = "Join"
	// Ignore means that there is nothing to do or to record.
	Ignore Decision = "Ignore"
)

// State is where the newest workflow stands.
type State int

const (
	// Unconfirmed means that none is running, and no good ending vouches for what is applied.
	Unconfirmed State = iota
	// Confirmed means that the last one succeeded, or was undone.
	Confirmed
	// AwaitingApproval means that it has touched nothing.
	AwaitingApproval
	// RunningReplaceable means that ending it halfway does no harm.
	RunningReplaceable
	// RunningInOrder means that it must finish, or the safe order of its steps is lost.
	RunningInOrder
)

// StateOf returns the State of the newest workflow, which may be nil. Replaceable counts only while it runs.
func StateOf[P machine.Plan](w *machine.Record[P], replaceable bool) State {
	switch {
	case w == nil, w.Phase == machine.Rejected, w.Phase == machine.Superseded:
		return Unconfirmed
	case w.Phase.Ended():
		return Confirmed
	case !w.Approved:
		return AwaitingApproval
	case replaceable:
		return RunningReplaceable
	}
	return RunningInOrder
}

// Outcome is what the planner makes of a request.
type Outcome int

const (
	// Changes is a plan with steps. It also stands for a request that has not been planned yet.
	Changes Outcome = iota
	// NoChange is a plan with none.
	NoChange
	// Refused means that there is no safe plan.
	Refused
)

// Precedence is what a request may do to a running workflow.
type Precedence int

const (
	// Waits is that of a command that changes one thing.
	Waits Precedence = iota
	// Replaces is that of an edit, a file or a forced change: each may put a bad rollout right.
	Replaces
	// Overrides cuts even a migration short.
	Overrides
)

// Request is a wish for a change, from an edit of the cluster's objects or from a command.
type Request struct {
	Outcome    Outcome
	Precedence Precedence
	// Answered is set if the newest workflow was made for this very request.
	Answered bool
}

// Decide says what becomes of a request. It is pure, and the only place where that is decided.
func Decide(newest State, request Request) Decision {
	ended := newest == Unconfirmed || newest == Confirmed
	acting := newest == RunningReplaceable || newest == RunningInOrder
	switch {
	case request.Answered && ended:
		return Ignore
	case request.Answered:
		return Join
	case acting && !request.outranks(newest):
		return Queue
	case request.Outcome == Refused:
		return Reject
	case !ended:
		return Supersede
	case request.Outcome == NoChange && newest == Confirmed:
		return Ignore
	}
	return Start
}

func (r Request) outranks(running State) bool {
	// A bad edit is no reason to drop a rollout that someone asked for.
	if r.Outcome == Refused {
		return false
	}
	return r.Precedence == Overrides || r.Precedence == Replaces && running == RunningReplaceable
}
