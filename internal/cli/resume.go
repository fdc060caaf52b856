package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

func (a *app) resumeCommand() *cobra.Command {
	flags := changeFlags{releases: true}
	cmd := flags.addTo(&cobra.Command{
		Use:   "resume",
		Short: "Carry on with a change that was paused or interrupted",
		Long: `Carry on with the change that is under way, and follow it to its end. Use this
after a pause, when the workflow waits for your confirmation, or when the cnoctl
that ran it has ended. A check of the nodes that has failed is run again.

If an MTU migration was started by hand, or the record of a change with --live
was lost, this offers to finish it.

--pool-order, --hold-after and --window replace that part of the workflow's
schedule, and an empty value clears it.`,
		Example: "  cnoctl resume\n  cnoctl resume --pool gpu\n  cnoctl resume --window 'Sat-Sun 08:00-20:00 Europe/Berlin'",
		Args:    cobra.NoArgs,
	})
	flags.schedule.addSteeringTo(cmd, "lift only the pause of this machine config pool")
	return a.steerEither(cmd, &flags, a.resume, a.resumeAddons)
}

func (a *app) resume(ctx context.Context, session *control.Session, flags *changeFlags) error {
	if err := prepareFor(ctx, session, control.Change{}, flags); err != nil {
		return err
	}
	st, err := session.Status(ctx)
	if err != nil {
		return err
	}
	// The plan that ends such a change takes its paused pools over.
	if st.LiveUnfinished && st.Network.MTU != 0 {
		return a.change(ctx, control.Change{Edit: control.SetPodMTU(st.Network.MTU)}, flags)
	}
	if err := a.releaseOrphanedPools(ctx, session, flags); err != nil {
		return err
	}
	if st, err = session.Status(ctx); err != nil {
		return err
	}
	running := st.Workflow != nil && !control.Ended(st)
	switch {
	case running && !st.Workflow.Record.Approved:
		return &control.Refused{Reason: st.Workflow.Message}
	case running:
		if st.Workflow.Record.Aborting() {
			flags.wanted = machine.Aborted
		}
		return a.resumeRunning(ctx, session, st.Workflow.Record, flags)
	case st.Network.MigratingFrom == 0 || flags.schedule.pool != "":
		return a.Result(changeResult{Plan: ui.Plan{Steps: []ui.Step{}}, Workflow: st.Workflow},
			func(w io.Writer) { terminal.Line(w, "Nothing to do: no workflow is under way.") })
	}
	return a.change(ctx, control.Change{Edit: control.SetPodMTU(st.Network.MTU)}, flags)
}

// releaseOrphanedPools lifts a pause whose workflow has lost its record. Its purpose is unknown, so it asks first.
func (a *app) releaseOrphanedPools(ctx context.Context, session *control.Session, flags *changeFlags) error {
	pools, err := session.OrphanedPools(ctx)
	if err != nil {
		return err
	}
	if len(pools) == 0 {
		return nil
	}
	terminal.Line(a.Prose(), "A workflow whose record was deleted has left %s paused. Going ahead lifts that pause, and nodes may reboot.",
		names.Counted("pool", pools))
	if flags.dryRun {
		return nil
	}
	if err := a.confirm(ctx, flags); err != nil {
		return err
	}
	return session.ReleaseOrphanedPools(ctx)
}

// unblock deals with whatever holds up a workflow that a command has come back to.
func (a *app) unblock(ctx context.Context, session *control.Session, w *store.Workflow, flags *changeFlags) error {
	a.recordTicket(ctx, session, w, flags)
	// This comes first, since whatever follows may let the next step start.
	if flags.pauseAfterStep && !w.PauseAfterStep {
		if err := session.PauseAfterStep(ctx, w.ID); err != nil {
			return err
		}
	}
	if err := session.Reschedule(ctx, w.ID, flags.schedule.asked()); err != nil {
		return err
	}
	if flags.ignoreBudgets {
		if err := session.IgnoreBudgets(ctx, w.ID); err != nil {
			return err
		}
	}
	if err := session.SkipProofs(ctx, w.ID, flags.skipProofs); err != nil {
		return err
	}
	if err := a.restore(ctx, session, w, flags); err != nil {
		return err
	}
	if pool := flags.schedule.pool; pool != "" {
		return session.ResumePool(ctx, w.ID, string(pool))
	}
	waitsForPerson := w.Paused != nil || control.AwaitsResume(w) || control.ProofFailed(w)
	if !flags.releases || !waitsForPerson {
		return nil
	}
	if !control.AwaitsResume(w) {
		return session.Release(ctx, w.ID, 0)
	}
	if control.HeldAfterPool(w) {
		return session.ReleasePool(ctx, w)
	}
	if duty := w.Plan.Steps[w.Step-1].Confirm; duty != "" {
		terminal.Line(a.Prose(), "Step %d needs you to %s. Going ahead confirms that you have.", w.Step, duty)
		if err := a.confirm(ctx, flags); err != nil {
			return err
		}
	}
	rolling, err := session.PoolsThatWouldRoll(ctx, w)
	if err != nil {
		return err
	}
	if len(rolling) > 0 {
		terminal.Line(a.Prose(), "A config that is no part of this change is waiting for %s.", names.Counted("pool", rolling))
		terminal.Line(a.Prose(), "Going ahead unpauses the pools, and nodes may be drained and reboot.")
		if err := a.confirm(ctx, flags); err != nil {
			return err
		}
	}
	return session.Release(ctx, w.ID, w.Step)
}

// restore puts an interrupted step back. That overrides someone's edit, so it asks first.
func (a *app) restore(ctx context.Context, session *control.Session, w *store.Workflow, flags *changeFlags) error {
	if w.Blocked == nil || w.Blocked.Cause != names.CauseInterrupted {
		return nil
	}
	terminal.Line(a.Prose(), "Step %d is blocked: %s.", w.Step, w.Blocked.Message)
	terminal.Line(a.Prose(), "Going ahead puts the step back.")
	if err := a.confirm(ctx, flags); err != nil {
		return err
	}
	return session.Restore(ctx, w.ID)
}
