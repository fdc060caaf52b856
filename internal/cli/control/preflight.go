package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/release/support"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// preflight notes on a proposal what stands in its way, and what its reader should know.
func (s *Session) preflight(ctx context.Context, p *Proposal, machines *mco.Snapshot) error {
	fields, err := writtenFields(p.Plan)
	if err != nil {
		return err
	}
	facts, err := s.gather(ctx, p.view, machines, p.Plan, preflight.Scope{
		Reboots:     p.Plan.RebootsPerNode > 0 && !p.change.EvenIfMigrating,
		MigratesMTU: slices.ContainsFunc(p.Plan.Steps, func(step migrations.Step) bool { return step.Machines.MTUMigration != nil }),
		Fields:      fields, IgnoreBudgets: p.change.IgnoreBudgets, Left: p.Schedule.Left,
	})
	if err != nil {
		return err
	}
	if err := s.askCluster(ctx, p, &facts); err != nil {
		return err
	}
	if err := s.checkFormat(ctx, p, &facts); err != nil {
		return err
	}
	if workflow.Migrates(p.Plan) && !p.change.EvenIfMigrating && !preflight.EndsLostLiveChange(p.Plan) {
		if err := s.noteOrphanedPause(ctx, p.view, &facts); err != nil {
			return err
		}
	}
	// An object's controller is no user of oc login.
	if s.User == "" {
		s.warnOfToken(&p.Plan)
	}
	if err := s.caution(ctx, p); err != nil {
		return err
	}
	p.passed = preflight.Passed(facts, p.Plan, p.Plan.RebootsPerNode > 0 && !p.change.EvenIfMigrating)
	report := preflight.Judge(facts)
	for _, warning := range report.Of(preflight.Warning) {
		p.warn(warning.String())
	}
	if !report.Ready {
		p.Obstacles = &Refused{Reason: "the cluster is not ready for this change:", Cause: lastingCause(report.Of(preflight.Blocker))}
		for _, blocker := range report.Of(preflight.Blocker) {
			p.Obstacles.Details = append(p.Obstacles.Details, blocker.String())
		}
		if p.Plan.RebootsPerNode > 0 && !p.Schedule.Paces() && len(pausedByOthers(machines)) > 0 {
			p.Obstacles.Details = append(p.Obstacles.Details,
				"to leave a paused pool to whoever paused it, and have each round wait for it, pass --pool-order or --window")
		}
	}
	return nil
}

// lastingCause is that of the first blocker that needs a person or, if none does, of the first.
func lastingCause(blockers []preflight.Finding) string {
	lasting := slices.IndexFunc(blockers, func(f preflight.Finding) bool { return !names.Passes(f.Cause) })
	return blockers[max(lasting, 0)].Cause
}

// warn adds a warning once: a stored plan may have been through the preflight before.
func (p *Proposal) warn(warning string) {
	if warning != "" && !slices.Contains(p.Plan.Warnings, warning) {
		p.Plan.Warnings = append(p.Plan.Warnings, warning)
	}
}

// askCluster tries the plan's edits on the API server, unless the table of releases has refused them in better words.
func (s *Session) askCluster(ctx context.Context, p *Proposal, facts *preflight.Facts) error {
	kind, err := s.kindOfCluster(ctx, p.view)
	if err != nil {
		return err
	}
	p.warn(support.Warning(kind))
	if support.Check(p.Plan, kind) != nil {
		return nil
	}
	tried, err := s.tryWrites(ctx, p)
	if err != nil {
		return err
	}
	p.warn(tried.warning)
	if tried.blocker != nil {
		facts.Operator = append(facts.Operator, *tried.blocker)
	}
	return nil
}

// checkFormat makes an obstacle of a runner that could not read the plan. The store would refuse it too, but only on writing.
func (s *Session) checkFormat(ctx context.Context, p *Proposal, facts *preflight.Facts) error {
	w := machine.New("", "", p.Plan, time.Time{})
	w.Reschedule(p.Schedule)
	err := s.Cluster.Store.CheckFormat(ctx, store.FormatOf(w))
	tooOld, is := errors.AsType[*store.OldReaderError](err)
	if !is {
		return err
	}
	facts.Operator = append(facts.Operator, machine.Mark{
		Cause: names.CauseUnsupported,
		Message: fmt.Sprintf("this needs format %d of the workflow record, and %s reads only format %d",
			tooOld.Format, tooOld.Reader.Name, tooOld.Reader.Format),
		Next: "upgrade that to the release of this cnoctl first",
	})
	return nil
}

func (s *Session) kindOfCluster(ctx context.Context, view *cluster.View) (support.Cluster, error) {
	release, err := s.Cluster.Release(ctx)
	return support.Cluster{
		Release: release, Platform: view.Platform(), Native: s.Operator.Mode == cluster.Native,
		Hosted: view.Infrastructure.ControlPlaneTopology == configv1.ExternalTopologyMode,
	}, err
}

// gather adds to a scope's facts what the operator has against a plan.
func (s *Session) gather(
	ctx context.Context, view *cluster.View, machines *mco.Snapshot, plan migrations.Plan, scope preflight.Scope,
) (preflight.Facts, error) {
	// Stock fails every pass over a missing namespace, so there it is one of the operator's obstacles.
	if s.Operator.Mode == cluster.Native {
		scope.Networks = plan.Goal().AdditionalNetworks
	}
	scope.Plan = plan
	facts, err := preflight.Gather(ctx, s.Cluster, view, machines, scope)
	if err != nil {
		return facts, err
	}
	kind, err := s.kindOfCluster(ctx, view)
	if err != nil {
		return facts, err
	}
	// The operator's other obstacles would mislead: on 4.10, a healthy one holds no Lease.
	if refusal := support.Check(plan, kind); refusal != nil {
		facts.Operator = []machine.Mark{{Cause: names.CauseUnsupported, Message: refusal.Reason, Next: refusal.Next}}
		return facts, nil
	}
	facts.Operator, err = s.backend.Obstacles(ctx, s.Cluster, view, plan)
	return facts, err
}

// writtenFields are those that a GitOps sync could put back.
func writtenFields(plan migrations.Plan) (fields []string, err error) {
	if len(plan.Edit) == 0 {
		return nil, nil
	}
	for i, step := range plan.Steps {
		changes, err := specdiff.Changes(plan.SpecAfter(i), step.Spec)
		if err != nil {
			return nil, err
		}
		for _, change := range changes {
			fields = append(fields, change.Field)
		}
	}
	return fields, nil
}

// noteOrphanedPause makes a blocker of pools that a lost workflow has left paused.
func (s *Session) noteOrphanedPause(ctx context.Context, view *cluster.View, facts *preflight.Facts) error {
	mark, err := s.runner(view).OrphanedPause(ctx)
	if mark != nil {
		facts.Machines = append(facts.Machines, mco.Block{Cause: mark.Cause, Message: mark.Message, Next: mark.Next})
	}
	return err
}

// IgnoreBudgets lets a running workflow start although a disruption budget never allows an eviction.
func (s *Session) IgnoreBudgets(ctx context.Context, id string) error {
	return s.steer(ctx, id, func(_ *cluster.View, w *store.Workflow) (bool, error) {
		return preflight.IgnoreBudgets(&w.Plan), nil
	})
}
