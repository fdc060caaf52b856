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

// openGate is the gate, with the pools let go while it is shut: it may be waiting for their nodes.
func (s scope) openGate(ctx context.Context, test func(context.Context) (Result, error)) (Result, error) {
	gate, err := test(ctx)
	if err == nil && !gate.Done && s.HoldsPools() {
		err = s.machines.ReleasePools(ctx)
	}
	return gate, err
}
