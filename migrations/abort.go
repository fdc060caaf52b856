package migrations

import (
	"cmp"
	"fmt"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/names"
)

// Abort is the way back from another plan.
const Abort Kind = "Abort"

// Back plans the way back from a plan of which some steps have taken effect, the
// last of them perhaps only in part. It goes as far as the start or, if a step with
// no return is over, as far as that. Written is the user's spec as it reads now.
// While such a step is under way, it gives a *Refusal with the way forward.
func Back(plan Plan, inEffect int, lastIsOver bool, written *operv1.NetworkSpec, facts Facts) (Plan, error) {
	// floor is how many steps stay in effect.
	floor := 0
	for i, step := range plan.Steps[:inEffect] {
		if step.NoReturn != "" {
			floor = i + 1
		}
	}
	target := plan.SpecAfter(floor).DeepCopy()
	// An install that follows a lost record has only kept the migration that it found.
	inheritedMigration := plan.From == nil && floor == 1 && config.MTUMigration(target) != nil
	if floor > 0 {
		stillUnderWay := floor == inEffect && !lastIsOver
		leavesMigration := target.Migration != nil && !inheritedMigration
		if stillUnderWay || leavesMigration {
			return Plan{}, refuse(config.Unsafe, fmt.Sprint("step ", floor),
				"is past the point of no return: %s", plan.Steps[floor-1].NoReturn)
		}
	}
	if target == nil {
		return Plan{}, refuse(config.Unsafe, "step 1", "has no earlier configuration to go back to")
	}
	// A migration that was begun by hand is undone too.
	if migration := config.MTUMigration(target); migration != nil && (plan.Kind == MTUMigration || plan.Live() || inheritedMigration) {
		target.Migration = nil
		config.SetPodMTU(target, *migration.Network.From)
	}
	current := plan.SpecAfter(inEffect)
	desired, err := specdiff.Carry(written, target, plan.Goal(), current)
	if err != nil {
		return Plan{}, err
	}
	r := &route{
		Request: Request{Applied: current, Desired: desired, Written: written, Facts: facts},
		plan:    Plan{Kind: Abort, From: current, Undoes: plan.Goal()},
		goal:    config.Recorded(target),
	}
	if floor > 0 {
		r.warn("step %d and those before it stay in effect", floor)
	}
	if plan.Live() || facts.LiveUnfinished {
		if err := r.undoLive(plan, inEffect); err != nil {
			return Plan{}, err
		}
	} else {
		r.undoHostConfig(plan, floor, inEffect)
		r.undoMigration()
	}
	// Someone has set IPsec to Disabled under a plan that never did, so going back installs host support again.
	supported := func(spec *operv1.NetworkSpec) bool { return config.IPsecMode(spec) != operv1.IPsecModeDisabled }
	reinstalls := !supported(written) && supported(current) && supported(target) && supported(plan.Goal())
	return r.restOfTheWayBack(reinstalls)
}

func (r *route) restOfTheWayBack(reinstallsHostSupport bool) (Plan, error) {
	undone := r.plan.Len()
	for _, change := range changes() {
		if err := change(r); err != nil {
			return Plan{}, err
		}
	}
	switch {
	case r.plan.Len() == 0:
		r.add(Update, Step{Summary: "Withdraw the change", Spec: r.goal})
	case undone == 0:
		interruptRound(&r.plan.Steps[0])
	}
	if last := r.last(); reinstallsHostSupport && last.Machines.IsZero() {
		r.expectHostSupport(last)
		if last.Reboots {
			r.plan.RebootsPerNode++
		}
	}
	if r.plan.RebootsPerNode > 0 {
		r.warn(names.UntouchedNodesStayUp)
	}
	r.plan.NeedsApproval, r.plan.ApprovalReason = false, ""
	return r.finish()
}

// interruptRound fits a step to pools that are busy with the very change that it undoes. They are paused
// until they target the way back, since the MCO takes no new input while masters roll, and stock
// removes no IPsec MachineConfig while a node is down.
func interruptRound(step *Step) {
	step.Quiet = false
	// A paused master pool degrades the MCO, and stock then creates no MachineConfig.
	addsHostSupport := step.Machines.IPsec == HostSupportPresent || step.Machines.IPsec == HostSupportUnitPresent
	if step.Reboots && !addsHostSupport {
		step.Targets = step.Machines
	}
}

// undoHostConfig comes first: without the migration, hosts would jump between two permanent MTUs.
func (r *route) undoHostConfig(plan Plan, floor, inEffect int) {
	begunByHand := config.MTUMigration(plan.From) != nil
	leavesHostsToPerson := slices.ContainsFunc(plan.Steps[floor:], func(s Step) bool { return s.Confirm != "" })
	if begunByHand || leavesHostsToPerson {
		r.warn("if you have already changed the hosts' MTU through DHCP, NMState or kernel arguments, " +
			"undo that before going ahead")
	}
	taken := plan.Steps[floor:inEffect]
	i := slices.IndexFunc(taken, func(s Step) bool { return s.Hosts != nil })
	switch {
	case i >= 0:
		r.add(MTUMigration, r.undoingStep(plan, *taken[i].Hosts))
	case begunByHand || plan.From == nil:
		r.undoInheritedHostConfig()
	}
}

// undoInheritedHostConfig turns back the MachineConfigs that a workflow wrote for this migration before its record
// was lost. What they replaced is lost with it, so they are set to the MTU that the hosts were last shown to have.
// That reading may be old or edited, so it is kept between what the pods need and what the hosts are known to carry.
func (r *route) undoInheritedHostConfig() {
	running := config.MTUMigration(r.current())
	if running == nil || config.MTUMigration(r.goal) != nil {
		return
	}
	unfinished, reading := numbersOf(running).MachineTo, r.Facts.HostMTU.Value
	needed := config.HostMTUNeeded(r.goal)
	carried := max(needed, unfinished)
	earlier := min(max(cmp.Or(reading, carried), needed), carried)
	written, restored := r.earlierDevices(), HostDevices{}
	for role, devices := range written {
		for _, device := range devices {
			if device.MTU == unfinished {
				device.MTU = earlier
			}
			restored[role] = append(restored[role], device)
		}
	}
	if !restored.equal(written) {
		r.warn("the record of the hosts' earlier MTU is lost, so they are set to %d; the pods need %d", earlier, needed)
		r.add(MTUMigration, r.undoingStep(Plan{Devices: restored}, HostConfig{Devices: written, Roles: written.roles()}))
	}
}

// undoMigration returns nodes from Migrating to Old, which may stand side by side.
// Stock will not drop a migration unless the MTU is its target, so the target is
// first moved back. The pools stay paused throughout, or that alone would reboot every node.
func (r *route) undoMigration() {
	running := config.MTUMigration(r.current())
	if running == nil || config.MTUMigration(r.goal) != nil {
		return
	}
	from, spec := *running.Network.From, r.current()
	hosts := max(*running.Machine.To, from+config.Overhead(spec))
	back := config.MTUMigration(withMigration(spec, from, from, hosts))
	r.add(MTUMigration, Step{
		Summary: fmt.Sprintf("Pause the pools, and turn the migration back to MTU %d", from),
		Spec:    spec,
		Targets: carrying(back),
		// A node that came up now with the smaller host MTU would meet pods that send the old, larger one.
		AtRest: hosts != *running.Machine.To,
	})
	spec = r.current()
	spec.Migration = nil
	r.add(MTUMigration, Step{
		Summary: fmt.Sprintf("Drop the migration, unpause the pools, and return the nodes that had begun it to MTU %d", from),
		Spec:    spec, Reboots: true, Targets: carrying(nil), Machines: carrying(nil),
	})
}
