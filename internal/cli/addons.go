package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/machine"
)

// applyAddons shows the plan for a NetworkAddonsConfig, asks, writes it, and follows the operator's workflow.
func (a *app) applyAddons(ctx context.Context, file *configfile.File, flags *changeFlags) error {
	if file.HasNetwork() {
		return &control.Refused{Reason: "the file holds both a network configuration and a NetworkAddonsConfig; each has a workflow of its own, so give each its own file"}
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
		return a.Result(changeResult{Plan: plan, Workflow: change.Running}, printDryRun)
	case !change.Written:
		if err = change.Authorize(ctx); err == nil {
			err = a.confirm(ctx, flags)
		}
		if err != nil {
			return err
		}
	}
	awaited, err := change.Submit(ctx)
	if err != nil {
		return err
	}
	if change.Plan.Len() == 0 {
		return say("Written. This change needs no workflow.")
	}
	return a.followAddons(ctx, session, awaited, flags, func(now *control.Addons) any { return changeResult{Plan: plan, Workflow: now.Workflow} })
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
	for _, warning := range plan.Warnings {
		terminal.Line(a.Prose(), "Warning: %s", warning)
	}
}

func (a *app) watchAddons(ctx context.Context, session *control.Session, st *control.Status, flags *changeFlags) error {
	return a.followAddons(ctx, session, control.AddonsWorkflowRef{ID: st.Addons.Workflow.ID}, flags, func(now *control.Addons) any {
		if st.Addons = now; now.Plain {
			st.Workflow = now.Workflow
		}
		return st
	})
}

// followAddons is follow for a workflow that only the operator ever advances.
func (a *app) followAddons(ctx context.Context, session *control.Session, awaited control.AddonsWorkflowRef, flags *changeFlags, present func(*control.Addons) any) error {
	waiting, stop := flags.bounded(ctx)
	defer stop()
	progress := a.newProgress(awaited.ID, "follow it with: cnoctl status --watch")
	last, err := session.FollowAddons(waiting, awaited, flags.wait, progress)
	progress.Close()
	stopped := err != nil && waiting.Err() != nil
	if err != nil && !stopped {
		return progress.stoppedBy(err)
	}
	last = cmp.Or(last, &control.Addons{})
	if err := a.Result(present(last), func(w io.Writer) { terminal.Line(w, "%s", ui.AddonsOutcome(last, time.Now())) }); err != nil {
		return err
	}
	const goesOn = "The operator carries on; follow it with: cnoctl status --watch"
	switch wf := last.Workflow; {
	case stopped && ctx.Err() != nil:
		return &command.UnderWayError{Err: errors.New("interrupted. " + goesOn)}
	case stopped:
		return &command.UnderWayError{Err: errors.New("timed out. " + goesOn)}
	case wf == nil || !wf.Phase.Ended():
		terminal.Line(a.Err, goesOn)
	case wf.Phase == machine.Rejected:
		return &control.Refused{Reason: "workflow " + wf.ID + " was rejected, and nothing was applied"}
	case wf.Phase != machine.Succeeded:
		return fmt.Errorf("workflow %s ended as %s", wf.ID, wf.Phase)
	case last.Degraded != "":
		terminal.Line(a.Err, "Warning: the add-ons are degraded: %s", last.Degraded)
	}
	return nil
}
