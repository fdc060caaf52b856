package workflow

import (
	"context"
	"time"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/gate"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// CloseOrphan ends a workflow whose applied-cluster was deleted by hand. The pools that it paused stay paused.
func (n *Network) CloseOrphan(ctx context.Context) error {
	records := n.view.Records
	if !records.Orphaned() {
		return nil
	}
	return n.Move(ctx, func(now time.Time) error { return records.Current.Supersede(store.DeletedByHand, now) })
}

// OrphanedPools names the pools that stay paused because the record of their workflow was lost.
func (n *Network) OrphanedPools(ctx context.Context) ([]string, error) {
	pools, err := n.cluster.MachineClient().Pools(ctx)
	return gate.Orphans(gate.Input{Lost: n.view.Records.Lost}, pools), err
}

// OrphanedPause is the mark for such pools; nil if there are none.
func (n *Network) OrphanedPause(ctx context.Context) (*machine.Mark, error) {
	pools, err := n.OrphanedPools(ctx)
	if len(pools) == 0 {
		return nil, err
	}
	return &machine.Mark{
		Cause:   names.CausePoolPaused,
		Message: "cnoctl paused " + names.Counted("pool", pools) + " for a workflow whose record was deleted, and leaves that to you to lift",
		Next:    "cnoctl resume",
	}, err
}

// ReleaseOrphanedPools lets the gate treat those pools as any other. It is for a person to ask.
func (n *Network) ReleaseOrphanedPools(ctx context.Context) error {
	records := n.view.Records
	input := gate.Input{Workflow: records.Running(), Now: n.Now()}
	return gate.Enforce(ctx, n.cluster.MachineClient(), input, records.CheckFresh)
}
