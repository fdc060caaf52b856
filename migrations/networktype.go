package migrations

import (
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// NetworkTypeMigration replaces OpenShiftSDN by OVNKubernetes, offline.
const NetworkTypeMigration Kind = "NetworkTypeMigration"

func migrateNetworkType(r *route) error {
	const ovn = operv1.NetworkTypeOVNKubernetes
	old := r.current()
	leavesSDN := old.DefaultNetwork.Type == operv1.NetworkTypeOpenShiftSDN && r.goal.DefaultNetwork.Type == ovn
	// With migration.networkType in the user's own spec, the administrator follows the runbook.
	migratedByHand := r.goal.Migration != nil
	if !leavesSDN || migratedByHand {
		return nil
	}
	if config.MTUMigration(old) != nil {
		return refuse(config.Unsafe, "spec.migration.mtu", "is under way; finish it before changing the network type")
	}
	if err := r.needMachineConfigOperator("spec.defaultNetwork.type", "a change of network type"); err != nil {
		return err
	}
	if config.PodMTU(r.Desired) == 0 {
		// The same room on the hosts, less Geneve's larger header. No reading of the hosts is needed for that.
		room := config.HostMTUNeeded(old)
		config.SetPodMTU(r.goal, room-config.Overhead(withIPsec(r.goal, operv1.IPsecModeDisabled)))
		config.SetPodMTU(r.Desired, config.PodMTU(r.goal))
	}
	r.needApproval("spec.defaultNetwork.type cannot go from %s to %s directly", old.DefaultNetwork.Type, ovn)
	r.warn("the cluster is down from the second step until you have rebooted every node; " +
		"back up etcd, open UDP port 6081, and make sure that you can reboot nodes without the cluster")

	migration := &operv1.NetworkMigration{NetworkType: string(ovn)}
	if old.Migration == nil {
		prepared := r.current()
		prepared.Migration = migration
		step := r.directStep("Prepare every host for OVN-Kubernetes", old, prepared)
		step.Quiet = true
		r.add(NetworkTypeMigration, step)
	}
	switched := withIPsec(r.goal, operv1.IPsecModeDisabled)
	switched.Migration = migration
	if faults := config.UnsafeChanges(r.current(), config.Recorded(switched), r.Facts.cluster()); len(faults) > 0 {
		return &Refusal{Verdict: string(config.Unsafe), Faults: faults}
	}
	r.add(NetworkTypeMigration, Step{
		Summary: "Switch to OVN-Kubernetes, then wait for you to reboot every node", Spec: switched,
		Requires: Machines{NetworkType: string(ovn)}, Quiet: true, Reboots: true, ManualReboot: true,
		NoReturn: "OpenShiftSDN is gone; reboot every node to finish",
	})
	r.add(NetworkTypeMigration, Step{
		Summary: "End the migration", Spec: withIPsec(r.goal, operv1.IPsecModeDisabled),
		NoReturn: "OVN-Kubernetes already runs; let this step finish",
	})
	return nil
}
