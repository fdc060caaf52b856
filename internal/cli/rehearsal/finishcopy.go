package rehearsal

import (
	"context"
	"errors"
	"maps"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// FinishCopy waits for the reboots that installing takes, and then adds the original's budgets and pauses.
func (r *Rehearsal) FinishCopy(ctx context.Context) error {
	copied := r.options.Copy
	if copied == nil {
		return nil
	}
	if r.options.RebootsToInstall() {
		if err := r.awaitHostSupport(ctx); err != nil {
			return err
		}
		r.installReboots = r.Cluster.Reboots()
	}
	for i := range copied.budgets {
		if err := r.Cluster.AddBudget(ctx, &copied.budgets[i]); err != nil {
			return err
		}
	}
	for _, pool := range copied.paused {
		if err := r.Cluster.PausePool(ctx, pool); err != nil {
			return err
		}
	}
	return nil
}

// Reboots counts each node's reboots, but for those that made a copy like its original.
func (r *Rehearsal) Reboots() map[string]int {
	reboots := r.Cluster.Reboots()
	for node := range reboots {
		reboots[node] -= r.installReboots[node]
	}
	return reboots
}

// TotalReboots is the sum of Reboots, and of those of nodes that have been deleted.
func (r *Rehearsal) TotalReboots() int {
	total := len(r.Cluster.Boots())
	for _, count := range r.installReboots {
		total -= count
	}
	return total
}

// RebootsToInstall reports whether the operator will give the hosts their support for IPsec.
func (o Options) RebootsToInstall() bool {
	release, err := o.Cluster.Release()
	hasMCO := !o.Cluster.Hosted && !o.Cluster.NoMachineControllers
	return err == nil && release.HasIPsecModes() && hasMCO && o.Operator != None &&
		config.IPsecMode(o.Cluster.OperatorConfig) != operv1.IPsecModeDisabled
}

// awaitHostSupport needs one machine to have rebooted, since the pools are also at rest before any has.
func (r *Rehearsal) awaitHostSupport(ctx context.Context) error {
	hasIPsec := func(machine sandbox.Machine) bool { return machine.IPsec }
	var failure error
	err := r.Await(ctx, func(view *cluster.View) (done bool) {
		if Installed(view) && slices.ContainsFunc(slices.Collect(maps.Values(r.Cluster.Machines())), hasIPsec) {
			done, failure = r.Cluster.PoolsAtRest(ctx)
		}
		return done || failure != nil
	})
	return errors.Join(err, failure)
}
