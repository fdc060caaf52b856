package cli

import (
	"context"
	"io"
	"time"

	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/machine"
)

const noAddonsWorkflow = "no workflow of the add-ons is under way"

func (a *app) pauseAddons(ctx context.Context, session *control.Session, flags *changeFlags) error {
	running, err := session.RunningAddons(ctx)
	if err != nil {
		return err
	}
	if running == nil {
		return a.nothingToDo(noAddonsWorkflow)
	}
	if !flags.dryRun {
		if err := running.AuthorizePause(ctx); err != nil {
			return err
		}
		if err := running.Pause(ctx); err != nil {
			return err
		}
	}
	st, err := session.StatusOf(ctx, running.Ref())
	if err != nil {
		return err
	}
	if flags.dryRun {
		terminal.Line(a.Prose(), "Plan: pause workflow %s (%s)", st.Workflow.ID, st.Workflow.Message)
		return a.Result(st, printDryRun)
	}
	return a.Result(st, func(w io.Writer) { ui.PrintFollowed(w, st, time.Now()) })
}

func (a *app) resumeAddons(ctx context.Context, session *control.Session, flags *changeFlags) error {
	running, err := session.RunningAddons(ctx)
	if err != nil {
		return err
	}
	if running == nil {
		return a.nothingToDo(noAddonsWorkflow)
	}
	return a.joinAddons(ctx, session, running, flags)
}

// joinAddons shows the running workflow's plan and follows it. For resume, it first lifts a pause.
func (a *app) joinAddons(ctx context.Context, session *control.Session, running *control.RunningAddons, flags *changeFlags) error {
	wf := running.Workflow
	plan, err := a.showAddonsPlan(ctx, session, *wf.AddonsPlan)
	if err != nil {
		return err
	}
	a.sayJoining(wf.ID, flags)
	if flags.dryRun {
		return a.Result(changeResult{Plan: plan, Workflow: wf}, printDryRun)
	}
	if flags.releases && wf.Paused != nil {
		if err := running.AuthorizePause(ctx); err != nil {
			return err
		}
		if err := running.Resume(ctx); err != nil {
			return err
		}
	}
	if wf.Record.Aborting() {
		flags.wanted = machine.Aborted
	}
	return a.followRef(ctx, session, running.Ref(), flags, planAndWorkflow(plan))
}

func (a *app) abortAddons(ctx context.Context, session *control.Session, flags *changeFlags) error {
	running, err := session.RunningAddons(ctx)
	if err != nil {
		return err
	}
	if running == nil {
		return a.nothingToDo(noAddonsWorkflow)
	}
	if running.Workflow.Record.Aborting() {
		return a.joinAddons(ctx, session, running, flags)
	}
	back, err := running.WayBack()
	if err != nil {
		return err
	}
	terminal.Line(a.Prose(), "This aborts workflow %s of the add-ons (%s).", running.Workflow.ID, running.Workflow.Summary)
	plan, err := a.showAddonsPlan(ctx, session, back.Plan)
	if err != nil {
		return err
	}
	if flags.dryRun {
		return a.Result(changeResult{Plan: plan}, printDryRun)
	}
	if err := running.AuthorizeAbort(ctx); err != nil {
		return err
	}
	if err := a.confirm(ctx, flags); err != nil {
		return err
	}
	if err := running.Abort(ctx, back); err != nil {
		return err
	}
	return a.followRef(ctx, session, running.Ref(), flags, planAndWorkflow(plan))
}

func (a *app) showAddonsPlan(ctx context.Context, session *control.Session, plan addons.Plan) (ui.Plan, error) {
	shown, err := ui.AddonsPlanOf(plan)
	if err != nil {
		return ui.Plan{}, err
	}
	if shown.Cluster, err = session.Identify(ctx); err != nil {
		return ui.Plan{}, err
	}
	shown.Print(a.Prose(), 0, time.Now())
	return shown, nil
}
