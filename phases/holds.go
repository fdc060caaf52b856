package phases

import (
	"context"
	"slices"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// held is not nil while a step waits for a person to let it start.
func (s scope) held() *Result {
	w := s.Workflow
	switch {
	case w.Released >= w.Step:
		return nil
	case s.Step().Confirm != "":
		return &Result{Message: "your confirmation", Blocked: &machine.Mark{
			Cause: names.CauseAwaitingConfirmation, Message: "before the next step, " + s.Step().Confirm, Next: "cnoctl resume",
		}}
	case w.PauseAfterStep && w.Step > 1:
		return &Result{Message: "you to resume", Blocked: &machine.Mark{
			Cause: names.CausePausedAfterStep, Message: "the workflow pauses after each step, as was asked", Next: "cnoctl resume",
		}}
	}
	return nil
}

// HoldsPools reports whether the task's step may have the pools paused just now: from its
// start until they target it or, if it leaves the reboots to the next step, to its end.
func (t Task) HoldsPools() bool {
	step := t.Step()
	early := slices.Contains([]machine.Phase{machine.Validating, machine.Rendering, machine.RollingOut}, t.Workflow.Phase)
	return !step.Targets.IsZero() && (early || step.Machines.IsZero())
}

// sent reports whether the step is on its way to an operator that will act on it, whatever the gate says now.
func (s scope) sent() bool {
	remote, is := s.driver.(interface{ Sent(Task) bool })
	return is && s.Workflow.Phase == machine.Rendering && remote.Sent(s.Task)
}

// openGate is the gate, with the pools let go while it is shut: it may be waiting for their nodes.
func (s scope) openGate(ctx context.Context, test func(context.Context) (Result, error)) (Result, error) {
	gate, err := test(ctx)
	if err == nil && !gate.Done && s.HoldsPools() && !s.sent() {
		err = s.machines.StepWaits(ctx)
	}
	return gate, err
}
