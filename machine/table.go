// Package machine is the workflow state machine and the record that holds its
// place. It knows nothing of networks or Kubernetes.
//
// looplab/fsm checks each move and draws the diagram, and runs no callback. Its machine is rebuilt from the record
// for every move, because one stays stuck after a cancelled context.
package machine

import (
	"slices"

	"github.com/looplab/fsm"
)

// Phase is where a workflow stands.
type Phase string

// Every step passes from Validating to Finalizing. The last four end a workflow.
const (
	Pending            Phase = "Pending"
	Validating         Phase = "Validating"
	Rendering          Phase = "Rendering"
	RollingOut         Phase = "RollingOut"
	WaitingForMachines Phase = "WaitingForMachines"
	Finalizing         Phase = "Finalizing"
	Succeeded          Phase = "Succeeded"
	Rejected           Phase = "Rejected"
	Aborted            Phase = "Aborted"
	Superseded         Phase = "Superseded"
)

// Phases lists every phase in the order a workflow meets them.
func Phases() []Phase {
	return append(running(), Succeeded, Rejected, Aborted, Superseded)
}

func running() []Phase {
	return []Phase{Pending, Validating, Rendering, RollingOut, WaitingForMachines, Finalizing}
}

// Ended reports whether no move leaves the phase.
func (p Phase) Ended() bool { return !slices.Contains(running(), p) }

// StepBegun reports whether, in this phase, the step may have been sent to the cluster.
func (p Phase) StepBegun() bool { return p != Pending && p != Validating }

// StepTookEffect reports whether, in this phase, the cluster has accepted the step.
func (p Phase) StepTookEffect() bool { return p.StepBegun() && p != Rendering }

type event string

const (
	start     event = "start"
	validated event = "validated"
	rendered  event = "rendered"
	rolledOut event = "rolledOut"
	reached   event = "machinesReached"
	nextStep  event = "nextStep"
	finish    event = "finish"
	reject    event = "reject"
	withdraw  event = "withdraw"
	turnBack  event = "turnBack"
	undone    event = "undone"
	supersede event = "supersede"
)

type transition struct {
	event event
	from  []Phase
	to    Phase
	// onDone marks the move made when the phase's work is done. Where a phase
	// has several, the first whose guard passes is taken.
	onDone bool
	guard  func(position) bool
}

// position is all that a guard may know.
type position struct {
	step, steps int
	aborting    bool
}

func moreSteps(p position) bool    { return p.step < p.steps }
func lastStep(p position) bool     { return p.step >= p.steps && !p.aborting }
func lastStepBack(p position) bool { return p.step >= p.steps && p.aborting }
func forward(p position) bool      { return !p.aborting }

// Once a step has taken effect, "rejected, nothing was applied" would be untrue.
func firstStep(p position) bool { return p.step == 1 && !p.aborting }

// table holds every legal move.
func table() []transition {
	return []transition{
		{event: start, from: []Phase{Pending}, to: Validating, onDone: true},
		{event: validated, from: []Phase{Validating}, to: Rendering, onDone: true},
		{event: rendered, from: []Phase{Rendering}, to: RollingOut, onDone: true},
		{event: rolledOut, from: []Phase{RollingOut}, to: WaitingForMachines, onDone: true},
		{event: reached, from: []Phase{WaitingForMachines}, to: Finalizing, onDone: true},
		{event: nextStep, from: []Phase{Finalizing}, to: Validating, onDone: true, guard: moreSteps},
		{event: finish, from: []Phase{Finalizing}, to: Succeeded, onDone: true, guard: lastStep},
		{event: reject, from: []Phase{Pending, Validating, Rendering}, to: Rejected, guard: firstStep},
		{event: withdraw, from: []Phase{Pending, Validating, Rendering}, to: Aborted, guard: firstStep},
		{event: turnBack, from: running(), to: Validating, guard: forward},
		{event: undone, from: []Phase{Finalizing}, to: Aborted, onDone: true, guard: lastStepBack},
		{event: supersede, from: running(), to: Superseded},
	}
}

// newFSM builds a machine for one move. None is kept: looplab/fsm stays stuck
// for good after a cancelled context, and the record is the only state.
func newFSM(current Phase, allowed func(transition) bool) *fsm.FSM {
	var events fsm.Events
	for _, t := range table() {
		if !allowed(t) {
			continue
		}
		desc := fsm.EventDesc{Name: string(t.event), Dst: string(t.to)}
		for _, from := range t.from {
			desc.Src = append(desc.Src, string(from))
		}
		events = append(events, desc)
	}
	return fsm.NewFSM(string(current), events, nil)
}

func (p position) allows(t transition) bool { return t.guard == nil || t.guard(p) }
