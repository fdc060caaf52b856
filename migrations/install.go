package migrations

import (
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/config"
)

// Install accepts a spec where none is recorded: on a new cluster, or after
// applied-cluster was deleted by hand.
const Install Kind = "Install"

func install(r *route) error {
	if r.Applied != nil || r.Force {
		return nil
	}
	if !config.ThirdParty(r.goal) && config.PodMTU(r.goal) == 0 {
		return refuse(config.Invalid, config.MTUField(r.goal),
			"is unset and the host MTU is unknown; set it to the hosts' MTU less %d", config.Overhead(r.goal))
	}
	step := Step{
		Summary: "Install the network", Spec: r.goal.DeepCopy(),
		NoReturn: "there is no earlier configuration; edit this one instead",
	}
	if r.Facts.Published.NetworkType != "" {
		step.Summary = "Accept the configuration with no record to check it against"
		r.plan.Unchecked = true
		r.warn("no applied configuration is recorded, so the check for unsafe changes was skipped")
	}
	if r.inheritsLive() {
		r.keepLiveAsPublished(step.Spec)
		r.add(Install, step)
		return nil
	}
	r.keepPublishedMigration(step.Spec)
	r.waitForMigrationChange(&step)
	if err := r.orderIPsecWithoutRecord(&step); err != nil {
		return err
	}
	r.add(Install, step)
	return nil
}

// keepPublishedMigration leaves a half-done migration in place for a later step
// to finish. Losing the record lifts the checks, but dropping the migration early
// would still put nodes on the old MTU beside nodes on the new.
func (r *route) keepPublishedMigration(spec *operv1.NetworkSpec) {
	published := r.publishedMigration()
	if published != nil && config.MTUMigration(spec) == nil && numbersOf(published).NetworkTo == config.PodMTU(spec) {
		spec.Migration = &operv1.NetworkMigration{MTU: published}
	}
}

// orderIPsecWithoutRecord makes a first step stop at host support, so that later
// steps turn encryption on, or remove that support, in the safe order.
func (r *route) orderIPsecWithoutRecord(step *Step) error {
	disabled := config.IPsecMode(r.goal) == operv1.IPsecModeDisabled
	if disabled && r.Facts.Encrypting {
		config.SetIPsecMode(step.Spec, operv1.IPsecModeExternal)
	}
	if disabled || r.Facts.Encrypting {
		return nil
	}
	if err := r.needMachineConfigOperator(ipsecField, "IPsec"); err != nil {
		return err
	}
	config.SetIPsecMode(step.Spec, operv1.IPsecModeExternal)
	r.expectHostSupport(step)
	return nil
}

// holdInheritedHostChange gives a migration that an install finishes the hold of a host change, if it may be one.
// The record that held it is lost, and the user's spec names the goal whether or not the hosts are ready.
func holdInheritedHostChange(r *route) error {
	inherited := r.Applied == nil && !r.Force && r.plan.Len() > 1
	if !inherited || !r.last().Machines.NoMTUMigration {
		return nil
	}
	running := config.MTUMigration(r.plan.SpecAfter(r.plan.Len() - 1))
	numbers, host := numbersOf(running), r.Facts.HostMTU
	decrease := numbers.NetworkTo <= ptr.Deref(running.Network.From, 0)
	hostsStay := numbers.MachineTo == host.Value || host.Value == 0 && decrease
	if hostsStay {
		return nil
	}
	last := r.last()
	last.HostMTU, r.plan.HostMTU = numbers.MachineTo, host
	last.Confirm = fmt.Sprintf("make MTU %d permanent on every host, through DHCP, NMState or kernel arguments", numbers.MachineTo)
	return nil
}
