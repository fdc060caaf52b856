package sandbox

import (
	"context"
	"fmt"
	"slices"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/mco"
	"github.com/cnoctl/cnoctl/internal/sandbox/seed"
)

// Layout is another cluster's nodes and pools.
type Layout = seed.Layout

// AddBudget creates a budget like another cluster's, with the counts that it had there.
func (c *Cluster) AddBudget(ctx context.Context, like *policyv1.PodDisruptionBudget) error {
	budget := like.DeepCopy()
	budget.ObjectMeta = metav1.ObjectMeta{Namespace: like.Namespace, Name: like.Name, Labels: budget.Labels}
	if err := c.createBudget(ctx, budget); client.IgnoreAlreadyExists(err) != nil {
		return fmt.Errorf("create PodDisruptionBudget %s/%s: %w", like.Namespace, like.Name, err)
	}
	return nil
}

// PausePool pauses a pool, as an administrator would.
func (c *Cluster) PausePool(ctx context.Context, name string) error {
	pool := &mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: name}}
	return c.Client.Patch(ctx, pool, client.RawPatch(types.MergePatchType, []byte(`{"spec":{"paused":true}}`)))
}

// PoolsAtRest reports whether every pool says that all its nodes run what was last rendered for it.
func (c *Cluster) PoolsAtRest(ctx context.Context) (bool, error) {
	pools, err := mco.Pools(ctx, c.Client)
	return err == nil && !slices.ContainsFunc(pools, func(pool mcfgv1.MachineConfigPool) bool {
		current := pool.Status.ObservedGeneration == pool.Generation && pool.Status.Configuration.Name == pool.Spec.Configuration.Name
		return !current || !mco.PoolIs(&pool, mcfgv1.MachineConfigPoolUpdated)
	}), err
}
