package control

import (
	"context"
	"fmt"
	"slices"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/migrations"
)

// preflight notes on a proposal what stands in its way.
func (s *Session) preflight(ctx context.Context, p *Proposal, machines *mco.Snapshot) error {
	var blocks []mco.Block
	if p.view.Unmanaged() {
		mark := cluster.UnmanagedMark()
		blocks = append(blocks, mco.Block{Message: mark.Message, Next: mark.Next})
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
