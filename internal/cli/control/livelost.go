package control

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/checks/podagent"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/driver"
)

// LiveUnfinishedNote tells of a live change that has lost its workflow.
const LiveUnfinishedNote = "a live change of the MTU was cut short, and pods may still be held to the lower MTU; bring it to an end with: cnoctl resume"

// LiveUnfinished reports whether a live change has lost its workflow, and no other has been started to end it.
func (s *Session) LiveUnfinished(ctx context.Context) (bool, error) {
	view, err := s.read(ctx)
	if err != nil {
		return false, err
	}
	return s.liveUnfinished(ctx, view)
}

func (s *Session) liveUnfinished(ctx context.Context, view *cluster.View) (bool, error) {
	if view.Records.Running() != nil && !view.Records.Orphaned() {
		return false, nil
	}
	return s.Cluster.LiveUnfinished(ctx, view)
}

// checkNoLiveMigrationStands refuses to let the pools go while they would boot the migration of a live change.
func (s *Session) checkNoLiveMigrationStands(ctx context.Context, view *cluster.View) error {
	written, _ := view.Desired()
	if config.MTUMigration(view.Records.Applied) == nil && config.MTUMigration(written) == nil {
		return nil
	}
	unfinished, err := s.liveUnfinished(ctx, view)
	if unfinished {
		return refused("%s, or undo it with: cnoctl abort", LiveUnfinishedNote)
	}
	return err
}

// checkNoCapsLeft is for an abort that finds nothing to undo. With no migration, nothing shows which way the change went.
func (s *Session) checkNoCapsLeft(ctx context.Context, view *cluster.View) error {
	unfinished, err := s.liveUnfinished(ctx, view)
	if unfinished {
		return refused("%s", LiveUnfinishedNote)
	}
	return err
}

// watcherTraces lists what such a change has left. A user who may not see it could not have made one.
func (s *Session) watcherTraces(ctx context.Context) ([]driver.Trace, error) {
	left, err := podagent.WatchersLeft(ctx, s.Cluster.Live)
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, fmt.Errorf("looking for what a live change has left: %w", err)
	}
	if !left {
		return nil, nil
	}
	remove := func(ctx context.Context) error { return podagent.RemoveWatchers(ctx, s.Cluster.Live) }
	return []driver.Trace{{What: "the pods with which a live change watches for new pods", Remove: remove}}, nil
}
