package configfile

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// KnownProofs are the names that a change may waive.
func KnownProofs() []string {
	return []string{
		string(migrations.ProveHosts), string(migrations.ProveLastingMTU), string(migrations.ProvePaths),
		string(migrations.ProveMTU), string(migrations.ProveIPsec),
	}
}

func optionFaults(document *value, change *networkchange.Spec) []config.Fault {
	var r report
	refuse := func(field, format string, args ...any) { r.refuse(field, document.lineOf(field), format, args...) }
	asked := change.Schedule
	s := machine.Schedule{Order: schedule.Tidy(asked.PoolOrder), HoldAfter: schedule.Tidy(asked.HoldAfter), Windows: schedule.Tidy(asked.Windows)}
	if asked.NodeTime != nil {
		s.NodeTime = asked.NodeTime.Duration
	}
	for _, fault := range schedule.CheckForAnyCluster(s) {
		refuse("spec.schedule", "%s", fault)
	}
	if hold := asked.Proceed; hold != "" && !networkchange.IsHoldName(hold) {
		refuse("spec.schedule.proceed", "is %q, which names no hold; copy the name from the object's status, such as step-2 or step-1/master", clip(hold))
	}
	for _, fault := range interfaceFaults(change.Hosts.Interfaces) {
		refuse("spec.hosts.interfaces", "%s", fault)
	}
	for _, name := range change.Options.SkipProofs {
		if !slices.Contains(KnownProofs(), name) {
			refuse("spec.options.skipProofs", "has %q, and each must be one of %s", clip(name), strings.Join(KnownProofs(), ", "))
		}
	}
	return r.faults
}

func interfaceFaults(choices []string) (faults []string) {
	automatic, named := sets.New[string](), sets.New[string]()
	for _, choice := range choices {
		pool, device := networkchange.SplitInterface(choice)
		if pool != "" && len(validation.IsDNS1123Subdomain(pool)) > 0 {
			faults = append(faults, fmt.Sprintf("no pool can have the name %q", clip(pool)))
		}
		if err := names.CheckUplink(clip(device)); err != nil {
			faults = append(faults, err.Error())
		}
		if device == names.AutoUplink {
			automatic.Insert(pool)
		} else {
			named.Insert(pool)
		}
	}
	for _, pool := range sets.List(automatic.Intersection(named)) {
		pools := "the same pools"
		if pool != "" {
			pools = fmt.Sprintf("pool %q", clip(pool))
		}
		faults = append(faults, "has both auto and a name for "+pools+"; give one or the other")
	}
	return faults
}
