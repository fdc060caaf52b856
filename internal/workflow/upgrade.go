package workflow

import (
	"context"

	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
)

// upgradeInTheWay returns the cluster upgrade that a later step must wait for; nil if it need not.
// The first step is the preflight's to hold.
func (n *Network) upgradeInTheWay(ctx context.Context, driver phases.Driver, w *store.Workflow) (*machine.Mark, error) {
	// Our own operator upgrades only once the workflow has ended, so the two would wait for each other.
	_, besideStock := driver.(remoteDriver)
	// No upgrade can finish while the cluster is between two network plugins.
	changesPlugin := ChangesPlugin(w.Plan)
	// Nor can one while a live change has the pools paused.
	step := w.Plan.Steps[w.Step-1]
	holdsPools := step.Takes(migrations.HoldPools) && !step.Quiet
	if !besideStock || changesPlugin || holdsPools || w.Step == 1 || !Migrates(w.Plan) {
		return nil, nil
	}
	return preflight.Upgrade(ctx, n.cluster)
}
