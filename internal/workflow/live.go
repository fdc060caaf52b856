package workflow

import (
	"context"
	"time"

	"github.com/cnoctl/cnoctl/internal/workflow/live"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/phases"
)

// Replace dates a live change by the cluster's clock. Nodes order its stages by that date, and a laptop may be minutes off.
func (n *Network) Replace(ctx context.Context, w *store.Workflow) error {
	if w.Plan.Live() {
		w.CreatedAt = n.cluster.ServerNow().UTC().Truncate(time.Millisecond)
	}
	return n.Runner.Replace(ctx, w)
}

func (n *Network) liveAccess() live.Access {
	return live.Access{Acting: n.cluster.ActingOn(n.view).Live, Cached: n.cluster.Cached}
}

func (m machineAccess) AdmitAgent(ctx context.Context) (phases.Result, error) {
	return m.runner.cluster.Changer.Admit(ctx)
}

func (m machineAccess) SetPods(ctx context.Context, w *store.Workflow) (phases.Result, error) {
	// The prover removes what an earlier runner has left, and would otherwise take this one's sweeps for that.
	if err := m.runner.cluster.Prover.EndPass(ctx, w); err != nil {
		return phases.Result{}, err
	}
	result, err := m.runner.cluster.Changer.Reach(ctx, m.runner.liveAccess(), w)
	return result, markDenial(err)
}
