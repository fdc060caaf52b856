package migrations

import (
	"fmt"
	"reflect"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/config"
)

// MTUMigration changes the pod MTU in two rounds of reboots. After the first,
// every node accepts the larger MTU and sends the smaller, so it can stand beside
// both the old state and the new. Old must never meet new.
const MTUMigration Kind = "MTUMigration"

func migrateMTU(r *route) error {
	if !r.samePlugin() {
		return nil
	}
	if config.PodMTU(r.current()) == 0 {
		return refuse(config.Unsafe, config.MTUField(r.goal),
			"is missing from the applied configuration, so no change to it can be ruled out; "+
				"run `cnoctl force-reset` to record it")
	}
	running, wanted := config.MTUMigration(r.current()), config.MTUMigration(r.goal)
	sameMigration := reflect.DeepEqual(running, wanted)
	sameMTU := config.PodMTU(r.current()) == config.PodMTU(r.goal)
	switch {
	case r.changesHosts():
		return r.migrateHardware(running)
	case sameMigration && (running != nil || sameMTU):
		return nil
	case wanted != nil:
		// The administrator follows the runbook, and will make the closing edit too.
		return r.startMigration(wanted)
	case running != nil:
		if err := r.checkHostsKeepTheirMTU(running); err != nil {
			return err
		}
		return r.finishMigration()
	}
	machineTo, err := r.hostMTUForMigration()
	if err != nil {
		return err
	}
	if err := r.startOwnMigration(machineTo); err != nil {
		return err
	}
	return r.finishMigration()
}

// startOwnMigration starts one that no edit has spelt out.
func (r *route) startOwnMigration(machineTo uint32) error {
	from, to := config.PodMTU(r.current()), config.PodMTU(r.goal)
	r.needApproval("%s cannot go from %d to %d directly", config.MTUField(r.goal), from, to)
	return r.startMigration(&operv1.MTUMigration{
		Network: &operv1.MTUMigrationValues{From: &from, To: &to},
		Machine: &operv1.MTUMigrationValues{To: &machineTo},
	})
}

func (r *route) startMigration(migration *operv1.MTUMigration) error {
	spec := r.current()
	spec.Migration = &operv1.NetworkMigration{MTU: migration}
	if err := r.checkMigrationStep(spec); err != nil {
		return err
	}
	from, to := *migration.Network.From, *migration.Network.To
	r.add(MTUMigration, Step{
		Summary:  fmt.Sprintf("Prepare every node to accept MTU %d and send MTU %d", max(from, to), min(from, to)),
		Spec:     spec,
		Reboots:  true,
		Quiet:    true,
		Requires: carrying(config.MTUMigration(r.current())),
		Machines: carrying(migration),
	})
	return nil
}

func (r *route) finishMigration() error {
	spec := r.current()
	running := config.MTUMigration(spec)
	spec.Migration = nil
	config.SetPodMTU(spec, config.PodMTU(r.goal))
	if err := r.checkMigrationStep(spec); err != nil {
		return err
	}
	r.add(MTUMigration, Step{
		Summary:  fmt.Sprintf("Switch every node to MTU %d", config.PodMTU(spec)),
		Spec:     spec,
		Reboots:  true,
		Quiet:    true,
		Requires: carrying(running),
		Machines: carrying(nil),
		NoReturn: "going straight back would put nodes on the old MTU beside nodes on the new; " +
			"let it finish, then migrate back with cnoctl migrate mtu",
	})
	return nil
}

func (r *route) checkMigrationStep(spec *operv1.NetworkSpec) error {
	if faults := config.UnsafeChanges(r.current(), spec, r.Facts.cluster()); len(faults) > 0 {
		return &Refusal{Verdict: string(config.Unsafe), Faults: faults}
	}
	return r.needMachineConfigOperator(config.MTUField(spec), "an MTU migration")
}

// carrying is what machines show of a migration; of nil, that they have none.
func carrying(migration *operv1.MTUMigration) Machines {
	if migration == nil {
		return Machines{NoMTUMigration: true}
	}
	return Machines{MTUMigration: ptr.To(numbersOf(migration))}
}

func numbersOf(migration *operv1.MTUMigration) MTUNumbers {
	network := ptr.Deref(migration.Network, operv1.MTUMigrationValues{})
	machine := ptr.Deref(migration.Machine, operv1.MTUMigrationValues{})
	return MTUNumbers{
		NetworkTo:   ptr.Deref(network.To, 0),
		MachineTo:   ptr.Deref(machine.To, 0),
		MachineFrom: ptr.Deref(machine.From, 0),
	}
}

// publishedMigration is the migration that the machines have been told of, if it is whole.
func (r *route) publishedMigration() *operv1.MTUMigration {
	status := r.Facts.Published.Migration
	if status == nil || status.MTU == nil || status.MTU.Network == nil || status.MTU.Machine == nil {
		return nil
	}
	mtu := status.MTU.DeepCopy()
	return &operv1.MTUMigration{
		Network: &operv1.MTUMigrationValues{From: mtu.Network.From, To: mtu.Network.To},
		Machine: &operv1.MTUMigrationValues{From: mtu.Machine.From, To: mtu.Machine.To},
	}
}

// waitForMigrationChange makes an unchecked step wait for the reboots it causes
// by publishing or dropping a migration.
func (r *route) waitForMigrationChange(step *Step) {
	wanted := config.MTUMigration(step.Spec)
	alreadyPublished := reflect.DeepEqual(r.publishedMigration(), wanted)
	if r.Facts.NoMachineConfigOperator || config.ThirdParty(step.Spec) || alreadyPublished {
		return
	}
	carried := carrying(wanted)
	step.Machines.MTUMigration, step.Machines.NoMTUMigration = carried.MTUMigration, carried.NoMTUMigration
	step.Reboots = true
}
