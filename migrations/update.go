package migrations

import (
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// Update is a change that is safe in one step.
const Update Kind = "Update"

// update takes whatever the other kinds of change have left.
func update(r *route) error {
	current := r.current()
	if config.Equivalent(current, r.goal) {
		return nil
	}
	if faults := config.UnsafeChanges(current, r.goal, r.Facts.cluster()); len(faults) > 0 {
		return &Refusal{Verdict: string(config.Unsafe), Faults: faults}
	}
	r.add(Update, r.directStep("Apply the changed configuration", current, r.goal))
	return nil
}

// directStep goes straight to a spec, and waits for machines only where the change reaches them.
func (r *route) directStep(summary string, from, to *operv1.NetworkSpec) Step {
	step := Step{Summary: summary, Spec: to}
	if from == nil || r.Facts.NoMachineConfigOperator {
		return step
	}
	if dual := config.DualStack(to); dual != config.DualStack(from) {
		step.Machines.DualStack = &dual
	}
	// A third-party plugin publishes its own type, in its own time.
	if from.DefaultNetwork.Type != to.DefaultNetwork.Type && !config.ThirdParty(to) {
		step.Machines.NetworkType = string(to.DefaultNetwork.Type)
	}
	step.Reboots = !step.Machines.IsZero()
	return step
}

// Recheck returns the plan that checks the applied spec afresh and changes nothing.
// It gives a cluster a good ending again once a refused edit has been undone.
func (p Plan) Recheck() Plan {
	p.Kind, p.Steps = Update, []Step{{Summary: "Confirm the applied configuration", Spec: p.From}}
	return p
}
