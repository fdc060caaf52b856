package configfile

import (
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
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
	asked := change.Schedule
	s := machine.Schedule{Order: schedule.Tidy(asked.PoolOrder), HoldAfter: schedule.Tidy(asked.HoldAfter), Windows: schedule.Tidy(asked.Windows)}
	if asked.NodeTime != nil {
		s.NodeTime = asked.NodeTime.Duration
	}
	for _, fault := range schedule.CheckForAnyCluster(s) {
		r.refuse("spec.schedule", document.lineOf("spec.schedule"), "%s", fault)
	}
	const field = "spec.options.skipProofs"
	for _, name := range change.Options.SkipProofs {
		if !slices.Contains(KnownProofs(), name) {
			r.refuse(field, document.lineOf(field), "has %q, and each must be one of %s", clip(name), strings.Join(KnownProofs(), ", "))
		}
	}
	return r.faults
}
