package machines

import (
	"context"
	"fmt"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// A pool that we pause is marked in the same write. So whose pause it is can never
// be lost in a crash, and a pool that someone else paused is never unpaused.

// PausedByUs reports whether a pool carries our mark.
func PausedByUs(pool *mcfgv1.MachineConfigPool) bool {
	return PausedBy(pool) != ""
}

// PausedBy returns the ID of the workflow that paused a pool; empty if none did.
func PausedBy(pool *mcfgv1.MachineConfigPool) string {
	return pool.Annotations[names.PausedByAnnotation]
}

// Pools lists the pools from the cache.
func (c Client) Pools(ctx context.Context) ([]mcfgv1.MachineConfigPool, error) {
	return listPools(ctx, c.Cached)
}

// FreshPools lists the pools from the API server.
func (c Client) FreshPools(ctx context.Context) ([]mcfgv1.MachineConfigPool, error) {
	return listPools(ctx, c.Live)
}

func listPools(ctx context.Context, reader client.Reader) ([]mcfgv1.MachineConfigPool, error) {
	var list mcfgv1.MachineConfigPoolList
	if err := reader.List(ctx, &list); err != nil && !kube.Absent(err) {
		return nil, fmt.Errorf("listing machine config pools: %w", err)
	}
	return list.Items, nil
}

// PausedPools asks the API server which pools carry our mark.
func (c Client) PausedPools(ctx context.Context) (paused []string, err error) {
	pools, err := c.FreshPools(ctx)
	for i := range pools {
		if PausedByUs(&pools[i]) {
			paused = append(paused, pools[i].Name)
		}
	}
	return paused, err
}

// Pause pauses a pool, as it was read, on behalf of a workflow.
func (c Client) Pause(ctx context.Context, read *mcfgv1.MachineConfigPool, workflow string) error {
	pool := read.DeepCopy()
	pool.Spec.Paused = true
	metav1.SetMetaDataAnnotation(&pool.ObjectMeta, names.PausedByAnnotation, workflow)
	return c.patchPool(ctx, read, pool)
}

// Unpause lifts our pause of a pool, as it was read.
func (c Client) Unpause(ctx context.Context, read *mcfgv1.MachineConfigPool) error {
	pool := read.DeepCopy()
	pool.Spec.Paused = false
	delete(pool.Annotations, names.PausedByAnnotation)
	return c.patchPool(ctx, read, pool)
}

func (c Client) patchPool(ctx context.Context, read, pool *mcfgv1.MachineConfigPool) error {
	patch := client.MergeFromWithOptions(read, client.MergeFromWithOptimisticLock{})
	if err := c.Live.Patch(ctx, pool, patch, client.FieldOwner(names.FieldManager)); err != nil {
		return fmt.Errorf("pausing or unpausing pool %s: %w", pool.Name, err)
	}
	return nil
}
