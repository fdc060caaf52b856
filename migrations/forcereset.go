package migrations

import (
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// ForceReset sets the applied spec aside and applies the desired one unchecked for safety.
const ForceReset Kind = "ForceReset"

func forceReset(r *route) error {
	from := r.plan.From
	if !r.Force || from != nil && config.Equivalent(from, r.goal) {
		return nil
	}
	// IPsec has a safe order, which the steps after this one follow.
	spec := r.goal.DeepCopy()
	if mode := r.runningIPsecMode(); mode != config.IPsecMode(spec) {
		config.SetIPsecMode(spec, mode)
	}
	if from != nil {
		r.plan.Forced = config.UnsafeChanges(from, r.goal, r.Facts.cluster())
		r.warnOfBreakage(from, r.goal)
	}
	step := r.directStep("Set the applied configuration aside and apply the desired one unchecked", from, spec)
	r.waitForMigrationChange(&step)
	r.plan.Unchecked = true
	r.add(ForceReset, step)
	return nil
}

func (r *route) runningIPsecMode() operv1.IPsecMode {
	switch {
	case r.plan.From != nil:
		return config.IPsecMode(r.plan.From)
	case r.Facts.Encrypting:
		return operv1.IPsecModeFull
	}
	return operv1.IPsecModeDisabled
}

// warnOfBreakage says what each forced field does to a running cluster.
func (r *route) warnOfBreakage(from, to *operv1.NetworkSpec) {
	for _, fault := range r.plan.Forced {
		r.warn("forcing %s: %s", fault.Field, config.Breakage(fault.Field))
	}
	if config.MTUMigration(from) != nil && config.MTUMigration(to) == nil {
		r.warn("the MTU migration is dropped without waiting for the nodes: those on the old MTU lose large packets to and from those on the new until all have rebooted")
	}
}
