package gate

import (
	"context"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/mco/machines"
)

// Enforce makes the pools agree with the gate. It calls checkFresh after reading the pools
// and before writing each, so that a decision from a stale record is never carried out.
func Enforce(ctx context.Context, client machines.Client, in Input, checkFresh func(context.Context) error) error {
	cached, err := client.Pools(ctx)
	if err != nil {
		return err
	}
	// A step that is about to be written cannot wait for the cache to catch up.
	read := client.Machines
	if in.Step == StepReady {
		read = client.FreshMachines
	}
	if in, err = withWork(ctx, in, read); err != nil {
		return err
	}
	// The cache may delay an unpause until the next pass, but must never delay a pause.
	if allRunFreely(in, cached) {
		return nil
	}
	// A rolling pool's status changes all the time, so conflicts are common.
	return retry.OnError(retry.DefaultBackoff, apierrors.IsConflict, func() error {
		pools, err := client.FreshPools(ctx)
		if err != nil {
			return err
		}
		agreeing := func(pool mcfgv1.MachineConfigPool) bool { return agrees(in, &pool) }
		if len(slices.DeleteFunc(slices.Clone(pools), agreeing)) == 0 {
			return nil
		}
		// No turn is given on the word of a cache.
		if in, err = withWork(ctx, in, client.FreshMachines); err != nil {
			return err
		}
		pools = slices.DeleteFunc(pools, agreeing)
		for i := range pools {
			if err := checkFresh(ctx); err != nil {
				return err
			}
			if err := write(ctx, client, in, &pools[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// withWork adds what the pools have left to do, if the decision rests on that.
func withWork(ctx context.Context, in Input, read func(context.Context) (*mco.Snapshot, error)) (Input, error) {
	if !scheduled(in.Workflow) || in.Asker == LeavingRunner {
		return in, nil
	}
	snapshot, err := read(ctx)
	if err != nil {
		return in, err
	}
	in.Work = snapshot.Work(roundGoal(in.Workflow))
	return in, nil
}

func poolOf(in Input, object *mcfgv1.MachineConfigPool) Pool {
	pool := Pool{Name: object.Name, Paused: object.Spec.Paused, Marked: machines.PausedByUs(object)}
	pool.Orphaned = pool.Marked && in.Lost != nil && in.Lost(machines.PausedBy(object))
	return pool
}

func agrees(in Input, object *mcfgv1.MachineConfigPool) bool {
	pool := poolOf(in, object)
	return actionFor(Decide(in, pool), pool) == leave && !takesBack(in, pool) && !retakesForLive(in, pool)
}

// allRunFreely reports whether no pool carries our mark, and none would be paused whatever its state.
func allRunFreely(in Input, pools []mcfgv1.MachineConfigPool) bool {
	return !slices.ContainsFunc(pools, func(pool mcfgv1.MachineConfigPool) bool {
		return machines.PausedByUs(&pool) || Decide(in, Pool{Name: pool.Name}) != MayRun
	})
}

func write(ctx context.Context, client machines.Client, in Input, object *mcfgv1.MachineConfigPool) error {
	reason := Decide(in, poolOf(in, object))
	if reason == MayRun {
		if err := client.Unpause(ctx, object); err != nil {
			return err
		}
		log.FromContext(ctx).Info("unpaused pool", "pool", object.Name)
		return nil
	}
	if err := client.Pause(ctx, object, in.Workflow.ID); err != nil {
		return err
	}
	log.FromContext(ctx).Info("paused pool", "pool", object.Name, "workflow", in.Workflow.ID, "reason", reason)
	return nil
}

// Orphans names the pools that stay paused because a record was lost.
func Orphans(in Input, pools []mcfgv1.MachineConfigPool) (orphans []string) {
	for i := range pools {
		if Decide(in, poolOf(in, &pools[i])) == RecordLost {
			orphans = append(orphans, pools[i].Name)
		}
	}
	return orphans
}
