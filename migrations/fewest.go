package migrations

import (
	"cmp"
	"slices"
	"strings"
)

// mergeRounds joins neighbouring rounds of reboots wherever nodes on the old config
// may stand beside nodes with both changes. Pools are paused until they target both,
// or the MCO would roll the two apart.
func mergeRounds(r *route) error {
	if !r.FewestReboots {
		return nil
	}
	var merged []Step
	for _, step := range r.plan.Steps {
		if n := len(merged); n > 0 && mergeable(merged[n-1], step) {
			merged[n-1] = joined(merged[n-1], step)
			r.plan.RebootsPerNode--
		} else {
			merged = append(merged, step)
		}
	}
	if len(merged) < len(r.plan.Steps) {
		r.warn("rounds are merged by pausing the pools for a few minutes, which OpenShift's documentation does not cover")
	}
	r.plan.Steps = merged
	return nil
}

func mergeable(first, second Step) bool {
	// Every node must have begun a migration before anything follows it.
	begins := first.Machines.MTUMigration != nil && first.Hosts == nil
	byMCO := func(s Step) bool { return s.Reboots && s.Quiet && !s.ManualReboot && s.Machines.DualStack == nil }
	return byMCO(first) && byMCO(second) && !begins && second.Confirm == ""
}

func joined(first, second Step) Step {
	step, machines := second, &second.Machines
	step.Summary = first.Summary + ", and " + strings.ToLower(second.Summary[:1]) + second.Summary[1:]
	step.MachineConfigs = slices.Concat(first.MachineConfigs, second.MachineConfigs)
	step.Requires, step.Confirm = first.Requires, first.Confirm
	step.Hosts, step.HostMTU, step.NoReturn = cmp.Or(second.Hosts, first.Hosts), cmp.Or(second.HostMTU, first.HostMTU), cmp.Or(first.NoReturn, second.NoReturn)
	if machines.MTUMigration == nil && !machines.NoMTUMigration {
		machines.MTUMigration, machines.NoMTUMigration = first.Machines.MTUMigration, first.Machines.NoMTUMigration
	}
	if len(machines.Files) == 0 {
		machines.Files = first.Machines.Files
	}
	machines.IPsec = cmp.Or(machines.IPsec, first.Machines.IPsec)
	step.Machines, step.Targets = *machines, *machines
	return step
}
