package store

import (
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// MachineGoal is the goal that pools are measured against.
func MachineGoal(w *Workflow) migrations.Machines {
	if w == nil || w.Phase.Ended() || !w.Approved {
		return migrations.Machines{}
	}
	if step := w.Plan.Steps[w.Step-1]; w.Phase != machine.Validating || step.Requires.IsZero() {
		return step.Machines
	}
	return w.Plan.Steps[w.Step-1].Requires
}
