package migrations

import (
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
)

// IPsecEnable installs host support, and only then turns encryption on.
const IPsecEnable Kind = "IPsecEnable"

const ipsecField = "spec.defaultNetwork.ovnKubernetesConfig.ipsecConfig.mode"

func (r *route) turnsEncryptionOn() bool {
	return config.IPsecMode(r.goal) == operv1.IPsecModeFull && config.IPsecMode(r.current()) != operv1.IPsecModeFull
}

// makeRoomForIPsec lowers the goal's MTU when encrypted packets would not fit the hosts.
func makeRoomForIPsec(r *route) error {
	// A new cluster has no pods to migrate, and must not wait for anyone's approval.
	newCluster := r.plan.Kind == Install && !r.plan.Unchecked
	if newCluster || !r.turnsEncryptionOn() {
		return nil
	}
	r.name(IPsecEnable)
	if err := r.needMachineConfigOperator(ipsecField, "IPsec"); err != nil {
		return err
	}
	if config.MTUMigration(r.goal) != nil {
		return refuse(config.Unsafe, ipsecField,
			"cannot become Full while spec.migration.mtu is set; finish the MTU migration first")
	}
	host, mtu, overhead := r.Facts.HostMTU, config.PodMTU(r.goal), config.Overhead(r.goal)
	if host.Value == 0 {
		return refuse(config.Unsafe, ipsecField,
			"Full needs hosts of MTU %d + %d = %d, and the host MTU is unknown; %s", mtu, overhead, mtu+overhead, stateHostMTU)
	}
	r.plan.HostMTU = host
	// An MTU named in the same edit is the user's choice: migrateMTU refuses it if it does not fit.
	chosenByUser := mtu != config.PodMTU(r.current())
	fits := mtu+overhead <= host.Value
	if fits || chosenByUser {
		return nil
	}
	if lowest, _ := config.MTURange(r.goal); host.Value < lowest+overhead {
		return refuse(config.Unsafe, ipsecField,
			"Full needs %d bytes beside a pod MTU of at least %d, which does not fit the host MTU of %s", overhead, lowest, host)
	}
	// More than IPsec's own bytes missing means that the running MTU does not fit either.
	if mtu+overhead-config.IPsecOverhead > host.Value {
		return refuse(config.Unsafe, ipsecField,
			"the running pod MTU of %d already exceeds what the host MTU of %s allows, so one of them is wrong; %s",
			mtu, host, stateHostMTU)
	}
	if config.MTUMigration(r.current()) != nil {
		return refuse(config.Unsafe, ipsecField,
			"Full needs a pod MTU of %d or less; finish the MTU migration to %d first", host.Value-overhead, mtu)
	}
	r.needApproval("IPsec needs the MTU lowered from %d to %d first", mtu, host.Value-overhead)
	config.SetPodMTU(r.goal, host.Value-overhead)
	config.SetPodMTU(r.Desired, host.Value-overhead)
	return nil
}

func enableIPsec(r *route) error {
	if config.IPsecMode(r.goal) != operv1.IPsecModeDisabled && config.IPsecMode(r.current()) == operv1.IPsecModeDisabled {
		if err := r.needMachineConfigOperator(ipsecField, "IPsec"); err != nil {
			return err
		}
		spec := withIPsec(r.current(), operv1.IPsecModeExternal)
		step := Step{Summary: "Install IPsec support on every host", Spec: spec, Quiet: true}
		r.expectHostSupport(&step)
		r.add(IPsecEnable, step)
		r.warnOfExternalPrerequisites()
	}
	if r.turnsEncryptionOn() {
		spec := r.current()
		spec.DefaultNetwork.OVNKubernetesConfig.IPsecConfig = r.goal.DefaultNetwork.OVNKubernetesConfig.IPsecConfig
		r.add(IPsecEnable, Step{Summary: "Turn encryption on", Spec: spec, Requires: Machines{IPsec: HostSupportPresent}})
	}
	return nil
}

// warnOfExternalPrerequisites says what tunnels of the administrator's own need besides host support.
func (r *route) warnOfExternalPrerequisites() {
	if config.IPsecMode(r.goal) != operv1.IPsecModeExternal || r.plan.Kind == Abort {
		return
	}
	const nmstate = "IPsec tunnels to external hosts are configured through the NMState operator"
	if gateway := r.goal.DefaultNetwork.OVNKubernetesConfig.GatewayConfig; gateway != nil && gateway.RoutingViaHost {
		r.warn(nmstate)
		return
	}
	r.warn(nmstate + ", and need routingViaHost: true, which this cluster lacks; set it with: cnoctl migrate gateway --to local")
}

func withIPsec(spec *operv1.NetworkSpec, mode operv1.IPsecMode) *operv1.NetworkSpec {
	spec = spec.DeepCopy()
	config.SetIPsecMode(spec, mode)
	return spec
}

func (r *route) expectHostSupport(step *Step) {
	step.Machines.IPsec = HostSupportPresent
	if r.Facts.UserIPsec {
		step.Quiet = false
		r.warn(names.OwnHostSupportIsUsed)
		return
	}
	if len(r.Facts.ForeignIPsec) > 0 {
		step.Machines.IPsec = HostSupportUnitPresent
	}
	step.MachineConfigs, step.Reboots = ipsecMachineConfigs(), true
}

func ipsecMachineConfigs() []string {
	return []string{names.IPsecMasterMachineConfig, names.IPsecWorkerMachineConfig}
}
