package migrations

import (
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// ForceReset sets the applied spec aside and applies the desired one unchecked for safety.
const ForceReset Kind = "ForceReset"

func forceReset(r *route) error {
	from := r.plan.From
	alreadyApplied := from != nil && config.Equivalent(from, r.goal)
	if !r.Force || alreadyApplied {
		return nil
	}
	step := r.directStep("Apply the desired configuration without checking that the change is safe", from, r.goal.DeepCopy())
	r.waitForMigrationChange(&step)
	if from == nil {
		if err := r.orderIPsecWithoutRecord(&step); err != nil {
			return err
		}
	} else {
		r.plan.Forced = config.UnsafeChanges(from, r.goal, r.Facts.cluster())
		r.warnOfBreakage(from, r.goal)
		r.keepIPsecMode(from, &step)
	}
	r.plan.Unchecked = true
	step.Allows = []string{wholeSpec}
	step.Actions = []Action{{Kind: DropRecord}}
	step.NoReturn = "going back is a forced change too; restore the old values (see cnoctl history), then run cnoctl force-reset"
	r.add(ForceReset, step)
	return nil
}

// keepIPsecMode leaves a change of mode to later steps, which follow the safe order.
// Another plugin has no IPsec, so there host support goes with this step.
func (r *route) keepIPsecMode(from *operv1.NetworkSpec, step *Step) {
	mode := config.IPsecMode(from)
	if mode == config.IPsecMode(step.Spec) {
		return
	}
	config.SetIPsecMode(step.Spec, mode)
	pluginLacksIPsec := config.IPsecMode(step.Spec) != mode
	if pluginLacksIPsec {
		removal := r.removeHostSupport()
		step.MachineConfigs, step.Machines.IPsec = removal.MachineConfigs, removal.Machines.IPsec
		step.Reboots = step.Reboots || removal.Reboots
	}
}

// warnOfBreakage says what each forced field does to a running cluster.
func (r *route) warnOfBreakage(from, to *operv1.NetworkSpec) {
	for _, fault := range r.plan.Forced {
		r.warn("forcing %s: %s", fault.Field, config.Breakage(fault.Field))
	}
	if config.MTUMigration(from) != nil && config.MTUMigration(to) == nil {
		r.warn("the MTU migration is dropped without waiting for the nodes: " +
			"those on the old MTU lose large packets to and from those on the new until all have rebooted")
	}
}
