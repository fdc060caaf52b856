package cli

import (
	"context"
	"io"
	"time"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/machine"
)

// applyAddons shows the plan for a NetworkAddonsConfig, asks, writes it, and follows the operator's workflow.
func (a *app) applyAddons(ctx context.Context, file *configfile.File, flags *changeFlags) error {
	if file.HasNetwork() {
		return &control.Refused{Reason: "the file holds both a network configuration and a NetworkAddonsConfig; " +
			"each has a workflow of its own, so give each its own file"}
	}
	session, err := a.open(ctx)
	if err != nil {
		return err
	}
	change, err := session.ProposeAddons(ctx, file)
	if err != nil {
		return err
	}
	plan, err := ui.AddonsPlanOf(change.Plan)
	if err != nil {
		return err
	}
	if plan.Cluster, err = session.Identify(ctx); err != nil {
		return err
	}
	a.printAddonsPlan(change, plan)
	if !change.OperatorRunning && change.Obstacle == nil {
		terminal.Line(a.Err, "Warning: the add-ons' operator is not running, and nothing moves until it is back")
	}
	say := func(text string) error {
		return a.Result(changeResult{Plan: plan}, func(w io.Writer) { terminal.Line(w, "%s", text) })
	}
	switch {
	case change.Obstacle != nil:
		return change.Obstacle
	case change.Written && change.Plan.Len() == 0:
		return say("Nothing to do: the cluster already runs these add-ons.")
	case flags.dryRun:
		flags.pending = true
		return a.Result(changeResult{Plan: plan, Workflow: change.Running}, printDryRun)
	case !change.Written:
		if err := change.Authorize(ctx); err != nil {
			return err
		}
		if err := a.confirm(ctx, flags); err != nil {
			return err
		}
	}
	ref, err := change.Submit(ctx)
	if err != nil {
		return err
	}
	if change.Plan.Len() == 0 {
		return say("Written. This change needs no workflow.")
	}
	if change.Running != nil && change.Running.Record.Aborting() {
		flags.wanted = machine.Aborted
	}
	return a.followRef(ctx, session, ref, flags, planAndWorkflow(plan))
}

func (a *app) printAddonsPlan(change *control.AddonsChange, plan ui.Plan) {
	if change.Plan.Len() > 0 {
		plan.Print(a.Prose(), 0, time.Now())
		if change.Running != nil {
			terminal.Line(a.Prose(), "Workflow %s is already making this change.", change.Running.ID)
		}
		return
	}
	if !change.Written {
		terminal.Line(a.Prose(), "Plan: write the %s, which changes nothing that is deployed", api.Kind)
	}
	ui.PrintWarnings(a.Prose(), plan.Warnings)
}
