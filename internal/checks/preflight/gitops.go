package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

func (g *gatherer) noteRivals() {
	if len(g.scope.Fields) == 0 {
		return
	}
	g.Rivals = g.view.Rivals(g.scope.Fields)
	transient := func(field string) bool { return strings.HasPrefix(field, "spec.migration") }
	g.RivalFields = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(g.scope.Fields))), transient)
}

// forRivalsOfPools is for every change that rolls the pools: even one that pauses none does so if it is aborted.
func (g *gatherer) forRivalsOfPools(ctx context.Context) error {
	var pools mcfgv1.MachineConfigPoolList
	err := g.list(ctx, "machineconfigpools."+mcfgv1.GroupName, &pools)
	for i := range pools.Items {
		g.SyncedPools = append(g.SyncedPools, syncedBy(&pools.Items[i], "spec.paused")...)
	}
	return err
}

func (g *gatherer) forRivalsOfMachineConfigs(ctx context.Context) error {
	for _, step := range g.scope.Plan.Steps {
		if step.Hosts == nil {
			continue
		}
		for _, role := range step.Hosts.Roles {
			config, err := kube.Find[mcfgv1.MachineConfig](ctx, g.cluster.Live, "", names.HostMTUMachineConfig(role))
			if err != nil {
				return fmt.Errorf("reading MachineConfig %s: %w", names.HostMTUMachineConfig(role), err)
			}
			if config != nil {
				g.SyncedMachineConfigs = append(g.SyncedMachineConfigs, syncedBy(config, "spec.config")...)
			}
		}
	}
	return nil
}

func syncedBy(obj metav1.Object, field string) (found []string) {
	for _, manager := range cluster.RivalOwners(obj, field) {
		if kube.IsGitOps(manager) {
			found = append(found, obj.GetName()+" by "+manager)
		}
	}
	return found
}

// gitOps only warns: the cluster shows who manages a field, but not whether that tool has been told to ignore it.
func gitOps(f Facts) (found []Finding) {
	const recipes = ", as in docs/tasks/gitops.md"
	const thenCommit = recipes + ", and commit what cnoctl prints at the end"
	if len(f.Rivals) > 0 {
		fields := "those fields"
		if len(f.RivalFields) > 0 {
			fields = names.Counted("field", f.RivalFields)
		}
		found = append(found, Finding{Warning, GitOpsOwner,
			"the fields to be written are also managed by " + strings.Join(f.Rivals, " and ") + ", and a sync of the old values would undo the change",
			"make sure that the sync ignores " + fields + thenCommit})
	}
	if len(f.SyncedPools) > 0 {
		found = append(found, Finding{Warning, GitOpsOwner,
			"a sync could lift a pause and reboot nodes out of turn: spec.paused is managed in " + names.Counted("pool", f.SyncedPools),
			"take spec.paused out of Git, or make sure that the sync ignores it" + recipes})
	}
	if len(f.SyncedMachineConfigs) > 0 {
		found = append(found, Finding{Warning, GitOpsOwner,
			"a sync could put the hosts' old MTU back: spec.config is managed in " + names.Counted("MachineConfig", f.SyncedMachineConfigs),
			"make sure that the sync ignores spec.config and the annotation cnoctl.io/uplink" + thenCommit})
	}
	return found
}
