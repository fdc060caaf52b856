package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/record"
	"github.com/cnoctl/cnoctl/internal/stock"
)

// restoreWait covers two passes of the stock operator, and one that was already running.
const restoreWait = 2 * time.Minute

// Restore puts the step of an interrupted workflow back, and waits until the operator has accepted it.
func (s *Session) Restore(ctx context.Context, id string) error {
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, restoreWait, true, func(ctx context.Context) (bool, error) {
		view, err := s.read(ctx)
		if err != nil {
			return false, err
		}
		if w := view.Ledger.Running(); w == nil || w.ID != id || view.Ledger.Orphaned() {
			return true, nil
		}
		restored, err := s.backend.Restore(ctx, s.Cluster, view)
		if record.Raced(err) {
			return false, nil
		}
		return restored, err
	})
	if err != nil {
		return fmt.Errorf("putting the step back: %w", err)
	}
	return nil
}

// Settle finishes the records of a workflow whose runner died just as it ended. Otherwise it writes nothing.
func (s *Session) Settle(ctx context.Context) error {
	err := retry.OnError(retry.DefaultBackoff, record.Raced, func() error {
		view, err := s.read(ctx)
		if err != nil {
			return err
		}
		return s.backend.Settle(ctx, s.Cluster, view)
	})
	// Conditions that the cluster refuses to store must not stand in the way of every later command.
	if errors.Is(err, stock.ErrUnpublished) && !record.Raced(err) && !cluster.Unreachable(err) {
		return nil
	}
	return err
}

// Runner names who advances workflows just now; empty if nobody does.
func (s *Session) Runner(ctx context.Context) (string, error) {
	return s.backend.Runner(ctx, s.Cluster)
}
