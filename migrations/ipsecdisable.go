package migrations

import (
	"strings"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
)

// IPsecDisable turns encryption off everywhere, and only then removes host support.
const IPsecDisable Kind = "IPsecDisable"

func disableIPsec(r *route) error {
	if r.current().DefaultNetwork.Type != r.goal.DefaultNetwork.Type {
		return nil
	}
	wanted := config.IPsecMode(r.goal)
	if config.IPsecMode(r.current()) == operv1.IPsecModeFull && wanted != operv1.IPsecModeFull {
		r.add(IPsecDisable, Step{
			Summary: "Turn encryption off, then remove the IPsec daemons",
			Spec:    withIPsec(r.current(), operv1.IPsecModeExternal),
		})
		r.warn("a node that still encrypts cannot reach one that has stopped, " +
			"so pods on different nodes can lose touch until the IPsec daemons are gone")
	}
	if config.IPsecMode(r.current()) == operv1.IPsecModeExternal && wanted == operv1.IPsecModeDisabled {
		r.add(IPsecDisable, r.removeHostSupport())
	}
	return nil
}

func (r *route) removeHostSupport() Step {
	step := Step{Summary: "Remove IPsec support from every host", Spec: withIPsec(r.current(), operv1.IPsecModeDisabled)}
	if len(r.Facts.ForeignIPsec) > 0 {
		r.warn("the ipsec extension stays on the hosts, because MachineConfig %s is not ours to delete",
			strings.Join(r.Facts.ForeignIPsec, ", "))
	}
	if r.Facts.UserIPsec || r.Facts.NoMachineConfigOperator {
		step.Summary = "Set IPsec to Disabled"
		return step
	}
	step.MachineConfigs, step.Reboots, step.Quiet = ipsecMachineConfigs(), true, true
	step.Machines.IPsec = HostSupportGone
	if len(r.Facts.ForeignIPsec) > 0 {
		step.Machines.IPsec = HostSupportUnitGone
	}
	return step
}
