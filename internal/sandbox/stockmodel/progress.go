package stockmodel

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// followWorkloads refreshes the conditions when a tracked workload has changed. It starts no pass.
func (p *process) followWorkloads(ctx context.Context) error {
	var daemonSets appsv1.DaemonSetList
	var deployments appsv1.DeploymentList
	tracked := client.HasLabels{trackedLabel}
	if err := errors.Join(p.env.Client.List(ctx, &daemonSets, tracked), p.env.Client.List(ctx, &deployments, tracked)); err != nil {
		return err
	}
	versions := map[string]string{}
	var waits faults
	note := func(kind string, obj client.Object, pods, updated, available int32) {
		name := fmt.Sprintf("%s %q", kind, "/"+client.ObjectKeyFromObject(obj).String())
		versions[name] = obj.GetResourceVersion()
		wait := rolloutWait(pods, updated, available, p.report.installed)
		waits.addIf(wait != "", "%s %s", name, wait)
	}
	for _, ds := range daemonSets.Items {
		note("DaemonSet", &ds, ds.Status.CurrentNumberScheduled, ds.Status.UpdatedNumberScheduled, ds.Status.NumberAvailable)
	}
	for _, d := range deployments.Items {
		note("Deployment", &d, d.Status.Replicas, d.Status.UpdatedReplicas, d.Status.AvailableReplicas)
	}
	if p.seen.workloads != nil && maps.Equal(versions, p.seen.workloads) {
		return nil
	}
	p.seen.workloads = versions
	waits.addIf(len(versions) == 0, "Deploying")
	slices.Sort(waits)
	p.report.installed = p.report.installed || len(waits) == 0
	p.report.setProgressing(workloadLevel, cause{"Deploying", strings.Join(waits, "\n")})
	return nil
}

// rolloutWait ignores generations, and after the install also pods that are not available.
func rolloutWait(pods, updated, available int32, installed bool) string {
	switch {
	case updated < pods:
		return fmt.Sprintf("update is rolling out (%d out of %d updated)", updated, pods)
	case installed:
		return ""
	case available < pods:
		return fmt.Sprintf("is not available (awaiting %d nodes)", pods-available)
	case available == 0:
		return "is not yet scheduled on any nodes"
	}
	return ""
}

// followPools refreshes the conditions when a pool has changed. It ignores
// machine counts, and paused pools.
func (p *process) followPools(ctx context.Context) error {
	var pools mcfgv1.MachineConfigPoolList
	if err := p.env.Client.List(ctx, &pools); err != nil {
		return err
	}
	versions := map[string]string{}
	for _, pool := range pools.Items {
		versions[pool.Name] = pool.ResourceVersion
	}
	if p.seen.pools != nil && maps.Equal(versions, p.seen.pools) {
		return nil
	}
	p.seen.pools = versions
	slices.SortFunc(pools.Items, func(a, b mcfgv1.MachineConfigPool) int { return cmp.Compare(a.Name, b.Name) })
	var degraded, waits faults
	for _, role := range slices.Sorted(maps.Keys(p.report.machineConfigs)) {
		wanted, name := p.report.machineConfigs[role], machineConfigName(role)
		before, moving := len(waits), false
		for _, pool := range poolsOf(role, pools.Items) {
			degraded.addIf(isDegraded(&pool), "%s machine config pool in degraded state", pool.Name)
			waits.addIf(!pool.Spec.Paused && lists(&pool, name) != wanted, "%s machine config pool is still processing %s machine config", pool.Name, name)
			moving = moving || !pool.Spec.Paused
		}
		if !wanted && moving && len(waits) == before {
			delete(p.report.machineConfigs, role)
		}
	}
	p.report.setDegraded(poolLevel, cause{"MachineConfig", cmp.Or(degraded...)})
	p.report.setProgressing(poolLevel, cause{"MachineConfig", cmp.Or(waits...)})
	return nil
}

func isDegraded(pool *mcfgv1.MachineConfigPool) bool {
	return slices.ContainsFunc(pool.Status.Conditions, func(c mcfgv1.MachineConfigPoolCondition) bool {
		return c.Type == mcfgv1.MachineConfigPoolDegraded && c.Status == corev1.ConditionTrue
	})
}
