// Package workflow moves a workflow forward: run the phase, make the move, save, repeat.
package workflow

import (
	"cmp"
	"context"
	"errors"
	"time"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/mco/machines"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/phases"
)

// Runner advances the workflow of one records. It keeps nothing of its own, so
// any process that holds the lease can take over at any instant.
type Runner struct {
	Cluster  *cluster.Cluster
	Records  *store.NetworkRecords
	Platform configv1.PlatformType
	// Moved is told of each transition once it is saved.
	Moved func(context.Context, *store.Workflow)
}

// Advance runs phases until the workflow waits or ends.
func (r Runner) Advance(ctx context.Context, driver phases.Driver) error {
	for w := r.Records.Running(); w != nil; w = r.Records.Running() {
		task := phases.Task{Workflow: w, Applied: r.Records.Applied, Platform: r.Platform, Now: r.Cluster.Now()}
		if err := r.tendPools(ctx, task); err != nil {
			return err
		}
		if w.Paused != nil {
			return r.Records.Sync(ctx)
		}
		result, err := phases.Run(ctx, driver, fleet{r.Cluster.MachineClient(), r}, task)
		if denial, denied := errors.AsType[deniedWrite](err); denied {
			return r.Hold(ctx, stepRefused(describeDenial(denial)))
		}
		switch {
		case err != nil:
			return err
		case result.Done:
			err = r.move(ctx, w.Advance)
		case result.Failed && w.CanReject() && !r.Records.SetAside():
			err = r.move(ctx, func(now time.Time) error { return w.Reject(result.Message, now) })
		case result.Failed:
			return r.Hold(ctx, stepRefused(result.Message))
		default:
			return r.Hold(ctx, result)
		}
		if err != nil {
			return err
		}
	}
	if err := r.Records.Sync(ctx); err != nil {
		return err
	}
	return r.releasePools(ctx)
}

// tendPools keeps pools paused for exactly as long as the record says. It runs before
// every phase and after the last, so no way out of a workflow can forget them.
func (r Runner) tendPools(ctx context.Context, task phases.Task) error {
	switch w := task.Workflow; {
	case w.Paused != nil && w.Plan.RebootsPerNode > 0:
		return r.Cluster.MachineClient().PausePools(ctx, w.ID)
	case task.HoldsPools():
		return nil
	}
	return r.releasePools(ctx)
}

func (r Runner) releasePools(ctx context.Context) error {
	if held, err := r.Cluster.MachineClient().PausedPools(ctx); err != nil || len(held) == 0 {
		return err
	}
	// cnoctl pause, or a later step, may have paused them since the record was read.
	return r.Cluster.MachineClient().ReleasePoolsIf(ctx, r.Records.CheckFresh)
}

// fleet is the cluster as phases reach it: one that has judged by an outdated record releases no pool.
type fleet struct {
	machines.Client
	runner Runner
}

func (f fleet) ReleasePools(ctx context.Context) error { return f.runner.releasePools(ctx) }

// TendPools pauses or releases the pools as the record says, and runs no phase.
func (r Runner) TendPools(ctx context.Context) error {
	if w := r.Records.Running(); w != nil {
		return r.tendPools(ctx, phases.Task{Workflow: w})
	}
	return r.releasePools(ctx)
}

// Hold notes what the running workflow waits for.
func (r Runner) Hold(ctx context.Context, result phases.Result) error {
	progress := cmp.Or(result.Progress, result.Message)
	if r.Records.Current.Wait("waiting for "+result.Message, progress, result.Blocked, r.Cluster.Now()) {
		return r.Records.Save(ctx)
	}
	return r.Records.Sync(ctx)
}

// CloseOrphan ends a workflow whose applied-cluster was deleted by hand.
func (r Runner) CloseOrphan(ctx context.Context) error {
	if !r.Records.Orphaned() {
		return nil
	}
	if err := r.Cluster.MachineClient().ReleasePools(ctx); err != nil {
		return err
	}
	return r.move(ctx, func(now time.Time) error {
		return r.Records.Current.Supersede("applied-cluster was deleted by hand", now)
	})
}

// Replace records a new workflow, and supersedes the running one if there is one.
func (r Runner) Replace(ctx context.Context, w *store.Workflow) error {
	old := r.Records.Running()
	if old != nil {
		if err := old.Supersede("workflow "+w.ID+" replaced it", r.Cluster.Now()); err != nil {
			return err
		}
		if err := r.Records.SaveSuperseded(ctx); err != nil {
			return err
		}
	}
	if err := r.Records.Begin(ctx, w); err != nil {
		return err
	}
	if old != nil {
		r.Moved(ctx, old)
	}
	r.Moved(ctx, w)
	return nil
}

func (r Runner) move(ctx context.Context, move func(time.Time) error) error {
	if err := move(r.Cluster.Now()); err != nil {
		return err
	}
	if err := r.Records.Save(ctx); err != nil {
		return err
	}
	r.Moved(ctx, r.Records.Current)
	return nil
}
