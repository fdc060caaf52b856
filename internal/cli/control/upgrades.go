package control

import (
	"context"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver/stock"
	"github.com/cnoctl/cnoctl/internal/names"
)

// addUpgradeHold says whether cluster upgrades are held back, and names a hold that has outlived its workflow.
func (s *Session) addUpgradeHold(ctx context.Context, st *Status) error {
	held, err := stock.HoldsUpgrades(ctx, s.Cluster)
	if err != nil {
		return err
	}
	wanted := st.Workflow != nil && stock.WantsUpgradeHold(st.Workflow.Record)
	switch {
	case wanted && st.Operator == cluster.Stock:
		st.UpgradesHeld = &held
	case held && !wanted:
		st.Notes = append(st.Notes, "a workflow that has ended still holds cluster upgrades back; "+
			"lift that with: oc delete clusteroperator "+names.UpgradeHold)
	}
	return nil
}
