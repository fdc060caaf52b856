package store

import (
	"slices"

	"github.com/cnoctl/cnoctl/migrations"
)

// withoutHostDevices drops what format 1 cannot say of the hosts: it has one device, the same for every role.
func withoutHostDevices(plan migrations.Plan) migrations.Plan {
	plan.Devices = nil
	forOneRole := func(file migrations.HostFile) bool { return file.Role != "" }
	for i := range plan.Steps {
		step := &plan.Steps[i]
		if step.Hosts != nil && step.Hosts.Devices != nil {
			step.Hosts = nil
		}
		for _, goal := range []*migrations.Machines{&step.Requires, &step.Targets, &step.Machines} {
			if slices.ContainsFunc(slices.Concat(goal.Files, goal.NoFiles), forOneRole) {
				goal.Files, goal.NoFiles = nil, nil
			}
		}
	}
	return plan
}
