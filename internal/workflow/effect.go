package workflow

import (
	"slices"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Replaceable reports whether a newer change may end a running workflow. One
// that reboots nodes or has several steps must finish, or the order is lost.
func Replaceable(w *store.Workflow) bool {
	return !w.Approved || w.Plan.Len() == 1 && w.Plan.Steps[0].Machines.IsZero() && !w.Plan.Live()
}

// Migrates reports whether a plan takes the nodes through a change in order, by rebooting them or live.
func Migrates(plan migrations.Plan) bool { return plan.RebootsPerNode > 0 || plan.Live() }

// ChangesPlugin reports whether a plan takes the pod network down until a person has rebooted every node.
func ChangesPlugin(plan migrations.Plan) bool {
	return slices.ContainsFunc(plan.Steps, func(step migrations.Step) bool { return step.ManualReboot })
}

// TookEffect reports whether a workflow has changed the applied spec.
func TookEffect(w *store.Workflow) bool {
	return w.Step > 1 || w.Phase.StepTookEffect()
}

// Overtaken reports whether the user's spec asks for something other than a workflow's goal.
func Overtaken(w *store.Workflow, desired *operv1.NetworkSpec) (bool, error) {
	if !TookEffect(w) {
		// The workflow's own edit is still to be written.
		var err error
		if desired, err = specdiff.Apply(desired, w.Plan.Edit); err != nil {
			return false, err
		}
	}
	goal := w.Plan.Goal()
	return !config.Equivalent(config.Recorded(config.Defaulted(desired, goal, config.Cluster{})), goal), nil
}

// MachineGoal is the goal that pools are measured against.
func MachineGoal(w *store.Workflow) migrations.Machines {
	if w == nil || w.Phase.Ended() || !w.Approved {
		return migrations.Machines{}
	}
	if step := w.Plan.Steps[w.Step-1]; w.Phase != machine.Validating || step.Requires.IsZero() {
		return step.Machines
	}
	return w.Plan.Steps[w.Step-1].Requires
}
