package offline

import (
	"fmt"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/release/support"
	"github.com/cnoctl/cnoctl/migrations"
)

const hostsMTUField = "spec.hosts.mtu"

// changeObstacles is what apply would refuse in a NetworkChange that has a plan. The change may be nil.
func changeObstacles(change *networkchange.Spec, plan migrations.Plan, cluster support.Cluster) (faults []config.Fault) {
	if change == nil || plan.Len() == 0 {
		return nil
	}
	asked := change.Schedule
	if scheduled := len(asked.PoolOrder)+len(asked.HoldAfter)+len(asked.Windows) > 0; scheduled && plan.RebootsPerNode == 0 {
		faults = append(faults, config.Fault{Field: "spec.schedule", Message: "would hold nothing back, since this change reboots no node; remove it"})
	}
	if most := support.LargestMTU(cluster.Platform); most != 0 && change.Hosts.MTU > most {
		faults = append(faults, config.Fault{
			Field: hostsMTUField, Message: fmt.Sprintf("is %d, but %s carries at most %d", change.Hosts.MTU, cluster.Platform, most),
		})
	}
	return faults
}

// locate gives the planner's faults the file's names. A NetworkChange has keys for what the planner knows by others.
func (in input) locate(faults []config.Fault) (located []config.Fault) {
	keys := map[string]string{}
	if change := in.file.Change; change != nil {
		keys["--live"] = "spec.options.live"
		if change.Hosts.MTU != 0 {
			keys["spec.migration.mtu.machine.to"] = hostsMTUField
		}
	}
	for _, fault := range faults {
		if key, renamed := keys[fault.Field]; renamed {
			located = append(located, config.Fault{Field: key, Message: fault.Message})
		} else {
			located = append(located, in.file.Locate([]config.Fault{fault})...)
		}
	}
	return located
}
