package control

import (
	"context"
	"errors"
	"fmt"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/driver/stock"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/migrations"
)

// restoreWait covers two passes of the stock operator, and one that was already running.
const restoreWait = 2 * time.Minute

// Restore puts the step of an interrupted workflow back, and waits until the operator has accepted it.
// It needs no Lease, since a runner writes nothing while its step is out.
func (s *Session) Restore(ctx context.Context, id string) error {
	first, err := s.read(ctx)
	if err != nil {
		return err
	}
	interrupted := first.Records.Running()
	if interrupted == nil || interrupted.ID != id {
		return nil
	}
	complaint := first.DegradedMessage()
	err = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, restoreWait, true, func(ctx context.Context) (bool, error) {
		view, err := s.read(ctx)
		if err != nil {
			return false, err
		}
		complaint = view.DegradedMessage()
		w := view.Records.Running()
		// A step that has yet to take effect, such as the first of a way back, is for the runner and its gate.
		if w == nil || w.ID != id || view.Records.Orphaned() || !w.Phase.StepTookEffect() {
			return true, nil
		}
		if err := s.checkRestorable(ctx, view, w); err != nil {
			return false, err
		}
		// A complaint about the interrupting edit outlives it, and is no answer to ours. This copy is never saved.
		w.Standing = first.DegradedMessage()
		restored, err := s.backend.Restore(ctx, s.Cluster, view)
		if store.Raced(err) {
			return false, nil
		}
		return restored, err
	})
	switch {
	case err == nil:
		return nil
	case wait.Interrupted(err) && complaint != "":
		return fmt.Errorf("the step is written again, but the network operator has not accepted it (%w), and reports: %s", err,
			complaint)
	}
	return fmt.Errorf("putting the step back: %w", err)
}

// checkRestorable is the gate for a step that is put back. Any other step's nodes are on their way
// from its start to its end, which may stand side by side, so the sooner it is back the better.
func (s *Session) checkRestorable(ctx context.Context, view *cluster.View, w *store.Workflow) error {
	if err := s.refuseDuringLiveMigration(view); err != nil {
		return err
	}
	if config.IPsecMode(w.Plan.SpecAfter(w.Step)) != operv1.IPsecModeFull || w.Plan.Steps[w.Step-1].Requires.IPsec == "" {
		return nil
	}
	machines, err := s.Cluster.FreshMachines(ctx)
	if err != nil {
		return err
	}
	support := migrations.Machines{IPsec: migrations.HostSupportPresent}
	if machines.AnyLacks(support) || !machines.Targeted(support, mco.Wait{}).Done {
		return refused("IPsec host support has been removed meanwhile, so encryption must not go on; run cnoctl abort, " +
			"then enable IPsec again")
	}
	return nil
}

// Settle finishes the records of a workflow whose runner died just as it ended. Otherwise it writes nothing.
func (s *Session) Settle(ctx context.Context) error {
	err := retry.OnError(retry.DefaultBackoff, store.Raced, func() error {
		view, err := s.read(ctx)
		if err != nil {
			return err
		}
		return s.backend.Settle(ctx, s.Cluster, view)
	})
	// Conditions that the cluster refuses to store must not stand in the way of every later command.
	if errors.Is(err, stock.ErrUnpublished) && !store.Raced(err) && !kube.Unreachable(err) {
		return nil
	}
	return err
}

// Runner names who advances workflows just now; empty if nobody does.
func (s *Session) Runner(ctx context.Context) (string, error) {
	return s.backend.Runner(ctx, s.Cluster)
}
