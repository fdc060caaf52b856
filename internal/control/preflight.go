package control

import (
	"context"
	"slices"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/preflight"
	"github.com/cnoctl/cnoctl/internal/specdiff"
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
		Fields:      fields, IgnoreBudgets: p.change.IgnoreBudgets,
	})
	if err != nil {
		return err
	}
	report := preflight.Judge(facts)
	for _, warning := range report.Of(preflight.Warning) {
		// A stored plan may have been through here before.
		if !slices.Contains(p.Plan.Warnings, warning.String()) {
			p.Plan.Warnings = append(p.Plan.Warnings, warning.String())
		}
	}
	if !report.Ready {
		p.Obstacles = &Refused{Reason: "the cluster is not ready for this change:"}
		for _, blocker := range report.Of(preflight.Blocker) {
			p.Obstacles.Details = append(p.Obstacles.Details, blocker.String())
		}
	}
	return nil
}

// gather adds to a scope's facts what the operator has against a plan.
func (s *Session) gather(ctx context.Context, view *cluster.View, machines *mco.Snapshot, plan migrations.Plan, scope preflight.Scope) (preflight.Facts, error) {
	// Stock fails every pass over a missing namespace, so there it is one of the operator's obstacles.
	if s.Operator.Mode == cluster.Native {
		scope.Networks = plan.Goal().AdditionalNetworks
	}
	facts, err := preflight.Gather(ctx, s.Cluster, view, machines, scope)
	if err != nil {
		return facts, err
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
