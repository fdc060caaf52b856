package phases

import (
	"context"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
	"github.com/cnoctl/cnoctl/migrations"
)

// targets is what every pool must target before any may run. Under a schedule each round has
// such a goal: the pools are paused before its step is written, so that none starts out of turn.
func (t Task) targets() migrations.Machines {
	step := t.Step()
	rolledByMCO := step.Reboots && !step.ManualReboot
	if step.Targets.IsZero() && rolledByMCO && t.Workflow.Schedule.Paces() {
		return step.Machines
	}
	return step.Targets
}

// windowOpen is done while some pool's window is open. A step may restart the network's own pods, so none is
// written outside all windows. A way back does not wait: until it is written, the change that it undoes goes on.
func (s scope) windowOpen(ctx context.Context) (Result, error) {
	w := s.Workflow
	if len(w.Schedule.Windows) == 0 || w.Aborting() {
		return Result{Done: true}, nil
	}
	windows, err := schedule.ParseWindows(w.Schedule.Windows)
	if err != nil {
		return Result{Message: "a window", Blocked: schedule.Unusable(err)}, nil //nolint:nilerr // trying again cannot help
	}
	snapshot, err := s.machines.Machines(ctx)
	if err != nil {
		return Result{}, err
	}
	opens := windows.FirstOpening(snapshot.PoolNames(), s.Now)
	if !opens.After(s.Now) {
		return Result{Done: true}, nil
	}
	message := "the next window, which opens " + schedule.Clock(opens)
	return Result{Message: message, Progress: names.AwaitsWindow + message}, nil
}
