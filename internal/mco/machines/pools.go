package machines

import (
	"context"
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// A pool that we pause is marked in the same write. So whose pause it is can never
// be lost in a crash, and a pool that someone else paused is never unpaused.

func held(pool *mcfgv1.MachineConfigPool) bool {
	return pool.Annotations[names.PausedByAnnotation] != ""
}

// PausePools pauses every pool that is running. One that an administrator has unpaused again is left so.
func (c Client) PausePools(ctx context.Context, workflow string) error {
	return c.editPools(ctx, nil, func(pool *mcfgv1.MachineConfigPool) bool {
		if pool.Spec.Paused || held(pool) {
			return false
		}
		pool.Spec.Paused = true
		metav1.SetMetaDataAnnotation(&pool.ObjectMeta, names.PausedByAnnotation, workflow)
		return true
	})
}

// ReleasePools unpauses the pools that we paused.
func (c Client) ReleasePools(ctx context.Context) error { return c.ReleasePoolsIf(ctx, nil) }

// ReleasePoolsIf asks allowed after each reading of the pools, so that it lifts no pause that was made for a later reason.
func (c Client) ReleasePoolsIf(ctx context.Context, allowed func(context.Context) error) error {
	return c.editPools(ctx, allowed, func(pool *mcfgv1.MachineConfigPool) bool {
		if !held(pool) {
			return false
		}
		pool.Spec.Paused = false
		delete(pool.Annotations, names.PausedByAnnotation)
		return true
	})
}

// PausedPools names the pools that we paused, as far as the cache knows.
func (c Client) PausedPools(ctx context.Context) ([]string, error) { return pausedPools(ctx, c.Cached) }

// HasPausedPool asks the API server whether a pool is paused by us.
func (c Client) HasPausedPool(ctx context.Context) (bool, error) {
	pools, err := pausedPools(ctx, c.Live)
	return len(pools) > 0, err
}

func pausedPools(ctx context.Context, reader client.Reader) (pools []string, err error) {
	var list mcfgv1.MachineConfigPoolList
	if err := reader.List(ctx, &list); err != nil && !kube.Absent(err) {
		return nil, fmt.Errorf("listing machine config pools: %w", err)
	}
	for i := range list.Items {
		if held(&list.Items[i]) {
			pools = append(pools, list.Items[i].Name)
		}
	}
	return pools, nil
}

func (c Client) editPools(ctx context.Context, allowed func(context.Context) error, edit func(*mcfgv1.MachineConfigPool) bool) error {
	// A rolling pool's status changes all the time, so conflicts are common.
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		var list mcfgv1.MachineConfigPoolList
		if err := c.Live.List(ctx, &list); err != nil && !kube.Absent(err) {
			return fmt.Errorf("listing machine config pools: %w", err)
		}
		if allowed != nil {
			if err := allowed(ctx); err != nil {
				return err
			}
		}
		for i := range list.Items {
			read := &list.Items[i]
			pool := read.DeepCopy()
			if !edit(pool) {
				continue
			}
			if err := c.Live.Patch(ctx, pool, client.MergeFromWithOptions(read, client.MergeFromWithOptimisticLock{}), client.FieldOwner(names.FieldManager)); err != nil {
				return fmt.Errorf("pausing or unpausing pool %s: %w", pool.Name, err)
			}
		}
		return nil
	})
}
