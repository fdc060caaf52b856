package control

import (
	"slices"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/checks/uplink"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Change is what a command asks for.
type Change struct {
	Edit Edit
	// Hosts is the hosts' new MTU, if that is to change too.
	Hosts migrations.Uplink
	// Interfaces stands in for Hosts.Interface, and Survey is what probe pods have found on the hosts, if any ran.
	Interfaces []uplink.Choice
	Survey     *hostcheck.Measurement
	// DryRun is set if the proposal will not be submitted.
	DryRun bool
	// PauseAfterStep holds each later step until it is resumed. FewestReboots merges rounds by pausing pools.
	PauseAfterStep, FewestReboots bool
	// Live changes the MTU of running pods, where otherwise the nodes would reboot for it.
	Live bool
	// Steers is set for a command that pauses pools itself.
	Steers bool
	// Force lifts the check for unsafe changes.
	Force bool
	// EvenIfMigrating lets a forced change cut a migration short.
	EvenIfMigrating bool
	// IgnoreBudgets makes a warning of a disruption budget that can never allow an eviction.
	IgnoreBudgets bool
	// HostMTU is the administrator's word for the smallest host MTU; 0 if not given.
	HostMTU uint32
	// HostMTUSource is set if cnoctl measured that figure instead.
	HostMTUSource string

	// SkipProofs names the proofs that the administrator waives.
	SkipProofs []string
	// Schedule is as it was asked for. Of a workflow's own, a nil list leaves that part as it is, and an empty one clears it.
	Schedule machine.Schedule
	// Ticket is the user's own name for the change.
	Ticket string
	// MadeFor is set for a saved change that is tied to one cluster and one plan.
	MadeFor *networkchange.MadeFor
	// Origin is set if an object in the cluster asks for the change.
	Origin machine.Origin
	// CutShort is set if an earlier try may have made the edits that need no workflow, and no more.
	CutShort bool
	// file is set if the change comes from one.
	file *configfile.File
}

// edited returns a copy of spec with the change made.
func (c Change) edited(spec, applied *operv1.NetworkSpec) (*operv1.NetworkSpec, error) {
	spec = spec.DeepCopy()
	if c.Edit == nil {
		return spec, nil
	}
	return spec, c.Edit(spec, config.PodMTU(applied))
}

// madeBy reports whether a plan leads where the change asks.
func (c Change) madeBy(plan migrations.Plan) bool {
	setsHosts := func(step migrations.Step) bool {
		migration := step.Machines.MTUMigration
		migratesHosts := migration != nil && migration.MachineTo == c.Hosts.MTU
		return step.HostMTU == c.Hosts.MTU || migratesHosts
	}
	hostsMet := c.Hosts.MTU == 0 || slices.ContainsFunc(plan.Steps, setsHosts)
	return hostsMet && c.metBy(plan.Goal()) && !c.leadsElsewhere(plan)
}

// leadsElsewhere reports whether the change, made where a plan starts, sets a field to something other than the plan's goal.
// What an edit does can depend on the spec that it meets: once IPsec is off, --restore-mtu has nothing to restore.
func (c Change) leadsElsewhere(plan migrations.Plan) bool {
	if c.file != nil || plan.From == nil || c.metBy(plan.From) {
		return false
	}
	edited, err := c.edited(plan.From, plan.From)
	return err == nil && !specdiff.AgreeWhereChanged(edited, plan.Goal(), plan.From, edited)
}

// metBy reports whether a spec needs no editing to meet the change.
func (c Change) metBy(spec *operv1.NetworkSpec) bool {
	if spec == nil {
		return false
	}
	edited, err := c.edited(spec, spec)
	return err == nil && config.Equivalent(spec, config.Defaulted(edited, spec, config.Cluster{}))
}
