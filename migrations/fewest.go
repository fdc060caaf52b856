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
	beginsMigration := first.Machines.MTUMigration != nil && first.Hosts == nil
	waitsForPerson := second.Confirm != ""
	// A proof that precedes the second round measures what the first has done.
	waitsForProof := slices.ContainsFunc(second.Proofs, func(proof Proof) bool { return !proof.After })
	return ordinaryRound(first) && ordinaryRound(second) && !beginsMigration && !waitsForPerson && !waitsForProof
}

// ordinaryRound reports whether a step is a round of reboots that pausing the pools can hold back.
// An unsafe change keeps a round to itself, since its planner has vouched for no other company.
func ordinaryRound(step Step) bool {
	rolledByMCO := step.Reboots && step.Quiet && !step.ManualReboot
	convertsStack := step.Machines.DualStack != nil
	return rolledByMCO && !convertsStack && len(step.Allows) == 0
}

// joined is one step that starts as the first does, ends as the second does, and does all that either does.
func joined(first, second Step) Step {
	machines := joinedMachines(first.Machines, second.Machines)
	return Step{
		Summary:        first.Summary + ", and " + strings.ToLower(second.Summary[:1]) + second.Summary[1:],
		Spec:           second.Spec,
		MachineConfigs: slices.Concat(first.MachineConfigs, second.MachineConfigs),
		Reboots:        first.Reboots || second.Reboots,
		Requires:       first.Requires,
		Quiet:          first.Quiet || second.Quiet,
		Machines:       machines,
		Targets:        machines,
		AtRest:         first.AtRest || second.AtRest,
		Hosts:          cmp.Or(second.Hosts, first.Hosts),
		HostMTU:        cmp.Or(second.HostMTU, first.HostMTU),
		Confirm:        first.Confirm,
		ManualReboot:   first.ManualReboot || second.ManualReboot,
		NoReturn:       cmp.Or(first.NoReturn, second.NoReturn),
		Allows:         slices.Concat(first.Allows, second.Allows),
		Actions:        slices.Concat(first.Actions, second.Actions),
		Proofs:         slices.Concat(first.Proofs, second.Proofs),
	}
}

// joinedMachines is what machines carry after both steps. Where both speak of one thing, the second wins.
func joinedMachines(first, second Machines) Machines {
	both := second
	if second.MTUMigration == nil && !second.NoMTUMigration {
		both.MTUMigration, both.NoMTUMigration = first.MTUMigration, first.NoMTUMigration
	}
	both.IPsec = cmp.Or(second.IPsec, first.IPsec)
	both.DualStack = cmp.Or(second.DualStack, first.DualStack)
	both.NetworkType = cmp.Or(second.NetworkType, first.NetworkType)
	secondsFiles := slices.Concat(second.Files, second.NoFiles)
	both.Files = slices.Concat(atOtherPaths(first.Files, secondsFiles), second.Files)
	both.NoFiles = slices.Concat(atOtherPaths(first.NoFiles, secondsFiles), second.NoFiles)
	return both
}

// atOtherPaths returns the files whose paths are not among those of the others.
func atOtherPaths(files, others []HostFile) []HostFile {
	return slices.DeleteFunc(slices.Clone(files), func(file HostFile) bool {
		return slices.ContainsFunc(others, func(other HostFile) bool { return other.Path == file.Path })
	})
}
