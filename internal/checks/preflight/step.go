package preflight

import (
	"context"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/release/support"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// GatherForStep reads the facts that can block the step which a workflow is about to start, and no others.
//
// The first step answers for the whole plan. A later one is held only by what would make that very step go
// wrong unseen. A budget or a sick node is then no reason to leave the cluster halfway.
func GatherForStep(ctx context.Context, c *cluster.Cluster, view *cluster.View, w *store.Workflow, native bool) (Facts, error) {
	first, plan := w.Step == 1, w.Plan
	if !first {
		plan = migrations.Plan{From: w.Plan.SpecAfter(w.Step - 1), Steps: w.Plan.Steps[w.Step-1 : w.Step]}
	}
	g := &gatherer{
		Facts: Facts{Now: c.Now(), IgnoreBudgets: ignoresBudgets(w), Live: liveChangeOf(w.Plan)},
		scope: Scope{Plan: plan, Left: w.Schedule.Left}, doings: doingsOf(plan), cluster: c, view: view,
	}
	startsReboots := first && plan.RebootsPerNode > 0
	// Reboots may come first, and take so long that a guest or a network has appeared since the first step.
	answersForLive := first && g.Live.made() && !EndsLostLiveChange(plan)
	startsLive := answersForLive || beginsLiveChange(w.Plan.Steps[w.Step-1])
	if startsReboots || answersForLive || g.doings.needsIPsec() {
		var err error
		if g.machines, err = c.Machines(ctx); err != nil {
			return Facts{}, err
		}
	}
	err := readWanted(ctx, []part{
		{first, func(ctx context.Context) error { return g.forSupport(ctx, native) }},
		{startsReboots && !g.rebootsHaveBegun(), g.forReboots},
		{answersForLive && !startsReboots, g.forPausing},
		{startsLive, g.forReach},
		{slices.ContainsFunc(plan.Steps, changesMigration), g.rebootExemption},
		{g.doings.needsIPsec(), g.forIPsec},
		{first, g.forRanges},
	})
	// Our operator finishes no upgrade while a migration stands, so the two would wait for each other.
	if config.Migrating(plan.From) {
		g.Version = configv1.ClusterVersionStatus{}
	}
	return g.Facts, err
}

func changesMigration(step migrations.Step) bool {
	return step.Machines.MTUMigration != nil || step.Machines.NoMTUMigration
}

// rebootsHaveBegun is for a stack conversion by an edit of the cluster config, which the MCO follows without waiting for us.
func (g *gatherer) rebootsHaveBegun() bool {
	dualStack := g.scope.Plan.Steps[0].Machines.DualStack
	return dualStack != nil && *dualStack == g.machines.ToldDualStack()
}

func (g *gatherer) forSupport(ctx context.Context, native bool) error {
	release, err := g.cluster.Release(ctx)
	if err != nil {
		return err
	}
	// Ranges that are in a hosted cluster's config already have come from its HostedCluster.
	hosted := g.view.Infrastructure.ControlPlaneTopology == configv1.ExternalTopologyMode
	kind := support.Cluster{Release: release, Platform: g.view.Platform(), Native: native, Hosted: hosted && len(g.scope.Plan.Edit) > 0}
	if refusal := support.Check(g.scope.Plan, kind); refusal != nil {
		g.Operator = append(g.Operator, machine.Mark{Cause: names.CauseUnsupported, Message: refusal.Reason, Next: refusal.Next})
	}
	return nil
}

// These words are in stored plans, so they are never changed.
const (
	budgetsIgnored   = "disruption budgets that never allow an eviction are ignored, as --ignore-budgets asks"
	budgetNeverWords = "can never allow an eviction"
)

// IgnoreBudgets notes --ignore-budgets among a plan's warnings, which every format stores. It reports whether that is new.
func IgnoreBudgets(plan *migrations.Plan) bool {
	if slices.Contains(plan.Warnings, budgetsIgnored) {
		return false
	}
	plan.Warnings = append(plan.Warnings, budgetsIgnored)
	return true
}

// ignoresBudgets also knows the traces that the first release left of the flag: the blocker
// as a warning of the plan, and none at all after cnoctl approve, which checks the budgets itself.
func ignoresBudgets(w *store.Workflow) bool {
	approvedByCommand := strings.HasSuffix(w.ApprovedBy, "cnoctl")
	return approvedByCommand || slices.ContainsFunc(w.Plan.Warnings, func(warning string) bool {
		return warning == budgetsIgnored || strings.Contains(warning, budgetNeverWords)
	})
}
