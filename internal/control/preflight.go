package control

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/specdiff"
	"github.com/cnoctl/cnoctl/migrations"
)

// preflight notes on a proposal what stands in its way.
func (s *Session) preflight(ctx context.Context, p *Proposal, machines *mco.Snapshot) error {
	var blocks []mco.Block
	marks, err := s.backend.Obstacles(ctx, s.Cluster, p.view, p.Plan)
	if err != nil {
		return err
	}
	for _, mark := range marks {
		blocks = append(blocks, mco.Block{Cause: mark.Cause, Message: mark.Message, Next: mark.Next})
	}
	if err := p.warnOfRivals(); err != nil {
		return err
	}
	if p.Plan.RebootsPerNode > 0 && !p.change.EvenIfMigrating {
		wait := mco.Wait{Since: s.Cluster.Now(), Now: s.Cluster.Now()}
		blocks = append(blocks, machines.Obstacles(wait)...)
		if windows := machines.WindowsNodes(); len(windows) > 0 {
			p.Plan.Warnings = append(p.Plan.Warnings, fmt.Sprintf("%d Windows nodes, such as %s, are not changed", len(windows), windows[0]))
		}
	}
	if slices.ContainsFunc(p.Plan.Steps, func(step migrations.Step) bool { return step.Machines.MTUMigration != nil }) {
		exempt, err := s.Cluster.RebootExemption(ctx)
		if err != nil {
			return err
		}
		if exempt != nil {
			blocks = append(blocks, *exempt)
		}
	}
	if len(blocks) > 0 {
		p.Obstacles = &Refused{Reason: "the cluster is not ready for this change:"}
		for _, block := range blocks {
			p.Obstacles.Details = append(p.Obstacles.Details, fmt.Sprintf("%s; next: %s", block.Message, block.Next))
		}
	}
	return nil
}

// warnOfRivals warns of a tool that would undo our edits.
func (p *Proposal) warnOfRivals() error {
	var fields []string
	for i, step := range p.Plan.Steps {
		changes, err := specdiff.Changes(p.Plan.SpecAfter(i), step.Spec)
		if err != nil {
			return err
		}
		for _, change := range changes {
			fields = append(fields, change.Field)
		}
	}
	if rivals := p.view.Rivals(fields); len(rivals) > 0 && len(p.Plan.Edit) > 0 {
		p.Plan.Warnings = append(p.Plan.Warnings, fmt.Sprintf(
			"%s also manages the fields that this change writes, and a GitOps sync would undo it halfway; suspend the sync until the workflow ends, then commit the new values",
			strings.Join(rivals, " and ")))
	}
	return nil
}
