package control

import (
	"context"

	"k8s.io/client-go/util/retry"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
)

// OrphanedPools names the pools that stay paused because the record of their workflow was lost.
func (s *Session) OrphanedPools(ctx context.Context) ([]string, error) {
	view, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	return s.runner(view).OrphanedPools(ctx)
}

// ReleaseOrphanedPools lets those pools run, or refuses while their nodes would boot half of a change.
func (s *Session) ReleaseOrphanedPools(ctx context.Context) error {
	return retry.OnError(steerBackoff(), store.Raced, func() error {
		view, err := s.read(ctx)
		if err != nil {
			return err
		}
		if err := s.checkOrphansMayRun(ctx, view); err != nil {
			return err
		}
		run := s.runner(view)
		if err := run.CloseOrphan(ctx); err != nil {
			return err
		}
		return run.ReleaseOrphanedPools(ctx)
	})
}

// checkOrphansMayRun stands in for the lost workflow's own wait: pools that were paused for a merged round or
// an abort may run only once they target the MTU migration, or the end of it, that the operator is asked for.
func (s *Session) checkOrphansMayRun(ctx context.Context, view *cluster.View) error {
	if err := s.checkNoLiveMigrationStands(ctx, view); err != nil {
		return err
	}
	orphans, err := s.runner(view).OrphanedPools(ctx)
	if err != nil {
		return err
	}
	if len(orphans) == 0 {
		return nil
	}
	asked := view.Records.Applied
	if s.Operator.Mode == cluster.Stock {
		asked, _ = view.Desired()
	}
	if asked == nil {
		return refused("the pools stay paused until the network operator has accepted a configuration; see: cnoctl status")
	}
	machines, err := s.Cluster.FreshMachines(ctx)
	if err != nil {
		return err
	}
	verdict := machines.Targeted(mco.Carrying(config.MTUMigration(asked)), mco.Wait{Now: s.Cluster.Now(), Since: s.Cluster.Now()})
	if !verdict.Done {
		return refused("nodes would boot half of a change, so the pools stay paused; wait for %s, then run the command again",
			verdict.Message)
	}
	return nil
}
