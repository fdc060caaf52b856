package control

import (
	"context"
	"errors"
	"slices"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/uplink"
	"github.com/cnoctl/cnoctl/migrations"
)

// MeasuresHosts reports whether pods are to read the hosts' devices before the change is planned.
func (c Change) MeasuresHosts() bool {
	return c.Hosts.MTU != 0 && !c.DryRun && !slices.Contains(c.SkipProofs, string(migrations.ProveHosts))
}

// SurveyUplinks reads each node's devices with probe pods, for a change of the hosts' MTU. It calls announce before
// the first pod. Where pods cannot run it returns no measurement, and says why.
func (s *Session) SurveyUplinks(
	ctx context.Context, options nodetask.Options, announce func(),
) (measured *hostcheck.Measurement, whyNot string, err error) {
	if _, err = s.prepareProbes(ctx, &options); err == nil {
		announce()
		run := hostcheck.Survey{Options: options}.Start(s.Cluster.Live)
		if err = nodetask.Wait(ctx, run, func(nodetask.Progress) {}); err == nil {
			return new(run.Measurement()), "", nil
		}
	}
	if _, is := errors.AsType[*Refused](err); is {
		return nil, "you may not run probe pods, or there is no image for them", nil
	}
	if unavailable, is := errors.AsType[*nodetask.UnavailableError](err); is {
		return nil, unavailable.Error(), nil
	}
	return nil, "", err
}

// CheckFigures returns the planner's refusal of a change, if it has one, so that no pod is started in vain.
// Any other fault is left to the proposal that follows, since a survey may clear it.
func (s *Session) CheckFigures(ctx context.Context, change Change) error {
	change.DryRun = true
	_, err := s.Propose(ctx, change)
	return beyondSurvey(change, err)
}

// CheckBeforeSurvey is CheckFigures for a caller that tries again and again, and so must not measure while the preflight objects.
func (s *Session) CheckBeforeSurvey(ctx context.Context, change Change) error {
	change.DryRun = true
	p, err := s.Propose(ctx, change)
	refusal, isRefusal := errors.AsType[*Refused](err)
	switch {
	case err == nil && p.Obstacles != nil:
		return p.Obstacles
	case isRefusal && refusal.Cause == "":
		return beyondSurvey(change, err)
	}
	return err
}

// beyondSurvey returns the error of a dry run if no survey could clear it.
func beyondSurvey(change Change, err error) error {
	if _, is := errors.AsType[*migrations.Refusal](err); is {
		return err
	}
	// A saved change has passed a dry run, so what refuses it now is drift.
	if _, is := errors.AsType[*Refused](err); is && change.MadeFor != nil {
		return err
	}
	return nil
}

// interfaces returns the devices that a change names, in either of its two ways.
func (c Change) interfaces() []uplink.Choice {
	if len(c.Interfaces) == 0 && c.Hosts.Interface != "" {
		return []uplink.Choice{{Device: c.Hosts.Interface}}
	}
	return c.Interfaces
}

// planWithHosts plans a request, after working out which devices a change of the hosts' MTU sets.
func (s *Session) planWithHosts(ctx context.Context, change Change, request migrations.Request) (migrations.Plan, error) {
	choices := change.interfaces()
	staysAsItIs := len(choices) == 0 && change.Hosts.MTU == request.Facts.HostMTU.Value
	if change.Hosts.MTU == 0 || staysAsItIs || request.Facts.NoMachineConfigOperator {
		return s.planWithProofs(ctx, request, change.SkipProofs)
	}
	machines, err := s.Cluster.Machines(ctx)
	if err != nil {
		return migrations.Plan{}, err
	}
	facts := uplink.Facts{Platform: request.Facts.Platform, Pools: machines.HostPools(), Earlier: request.Facts.Devices}
	if err := facts.Gather(ctx, s.Cluster.Live, change.Survey); err != nil {
		return migrations.Plan{}, err
	}
	decision := uplink.Decide(uplink.Request{MTU: change.Hosts.MTU, Choices: choices, DryRun: change.DryRun}, facts)
	if len(decision.Obstacles) > 0 {
		return migrations.Plan{}, &Refused{Reason: "the hosts' MTU cannot be changed this way:", Details: decision.Obstacles}
	}
	request.Hosts.Interface, request.Devices = "", decision.Devices
	plan, err := s.planWithProofs(ctx, request, change.SkipProofs)
	if plan.Len() > 0 {
		plan.Warnings = append(plan.Warnings, decision.Warnings...)
	}
	return plan, err
}
