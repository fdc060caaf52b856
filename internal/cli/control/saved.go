package control

import (
	"context"
	"slices"

	"github.com/cnoctl/cnoctl/internal/checks/uplink"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// with returns the change with all that a NetworkChange asks for beside its edit. The spec may be nil.
func (c Change) with(spec *networkchange.Spec) Change {
	if spec == nil {
		return c
	}
	c.Ticket, c.MadeFor, c.Hosts.MTU = spec.Ticket, spec.MadeFor, spec.Hosts.MTU
	for _, text := range spec.Hosts.Interfaces {
		c.Interfaces = append(c.Interfaces, uplink.ParseChoice(text))
	}
	c.Schedule = ScheduleOf(spec.Schedule)
	options := spec.Options
	c.PauseAfterStep, c.FewestReboots, c.IgnoreBudgets = options.PauseAfterStep, options.FewestReboots, options.IgnoreBudgets
	c.HostMTU, c.SkipProofs, c.Live = options.HostMTU, options.SkipProofs, options.Live
	c.Force, c.EvenIfMigrating = options.Force, options.EvenIfMigrating
	return c
}

// Propose plans a change, and refuses a saved one whose cluster or plan is not the one approved. It writes nothing.
func (s *Session) Propose(ctx context.Context, change Change) (*Proposal, error) {
	if change.MadeFor == nil {
		return s.propose(ctx, change)
	}
	if err := s.CheckMadeFor(ctx, change); err != nil {
		return nil, err
	}
	made, err := s.hostChangeMade(ctx, change)
	if err != nil {
		return nil, err
	}
	if made {
		change.Hosts, change.Interfaces, change.HostMTU = migrations.Uplink{}, nil, 0
	}
	p, err := s.propose(ctx, change)
	if err != nil {
		return p, err
	}
	return p, s.checkDrift(ctx, p)
}

// hostChangeMade reports whether the last change of the hosts' MTU was this saved one, and succeeded.
// The planner cannot always tell: the file may state the old MTU, and a dry run reads no devices.
func (s *Session) hostChangeMade(ctx context.Context, change Change) (bool, error) {
	if change.Hosts.MTU == 0 {
		return false, nil
	}
	view, err := s.read(ctx)
	if err != nil {
		return false, err
	}
	history, err := view.Records.History()
	if err != nil {
		return false, err
	}
	specs, err := specsOf(change.MadeFor.Plan)
	if err != nil {
		return false, err
	}
	start, goal := specs[0], specs[len(specs)-1]
	for _, w := range history {
		if !slices.ContainsFunc(w.Plan.Steps, func(step migrations.Step) bool { return step.HostMTU != 0 }) {
			continue
		}
		digest, err := digestOfSteps(w.Plan)
		inEffect := view.Records.Applied != nil && specdiff.AgreeWhereChanged(config.Recorded(view.Records.Applied), goal, start, goal)
		return w.Phase == machine.Succeeded && digest == change.MadeFor.Plan.Digest && inEffect, err
	}
	return false, nil
}
