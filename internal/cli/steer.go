package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/machine"
)

// steerFunc is pause, resume or abort for one sort of workflow.
type steerFunc func(context.Context, *control.Session, *changeFlags) error

// steerEither gives a command the flag --addons, and runs it on the workflow that the user means.
func (a *app) steerEither(cmd *cobra.Command, flags *changeFlags, network, addons steerFunc) *cobra.Command {
	chosen := cmd.Flags().Bool("addons", false,
		"act on the add-ons' workflow (default: the network's, unless only the add-ons have one under way)")
	cmd.RunE = a.Run(func(ctx context.Context, _ []string) error {
		session, err := a.open(ctx)
		if err != nil {
			return err
		}
		onAddons := *chosen
		if !cmd.Flags().Changed("addons") {
			if onAddons, err = session.SteersAddons(ctx); err != nil {
				return err
			}
		}
		if onAddons {
			if err := flags.refuseSavingAddons(); err != nil {
				return err
			}
			if err := flags.schedule.refuseForAddons(); err != nil {
				return err
			}
			return addons(ctx, session, flags)
		}
		session.Reason = string(flags.schedule.reason)
		return network(ctx, session, flags)
	})
	return cmd
}

func (a *app) nothingToDo(why string) error {
	empty := changeResult{Plan: ui.Plan{Steps: []ui.Step{}}}
	return a.Result(empty, func(w io.Writer) { terminal.Line(w, "Nothing to do: %s.", why) })
}

func (a *app) approveCommand() *cobra.Command {
	var flags changeFlags
	cmd := &cobra.Command{
		Use:   "approve [ID]",
		Short: "Approve a plan that the operator is waiting to run",
		Long: `If someone edits a Network object in a way that needs reboots, such as changing
mtu directly, cnoctl's own operator makes a plan and waits for approval. This
shows that plan, asks, and follows it. With an ID, only that plan is approved.`,
		Example: "  cnoctl approve --dry-run\n  cnoctl approve 4-9e687e --yes",
		Args:    cobra.MaximumNArgs(1),
		RunE:    a.Run(func(ctx context.Context, args []string) error { return a.approve(ctx, strings.Join(args, ""), &flags) }),
	}
	flags.addStepwiseTo(cmd)
	flags.addTicketTo(cmd)
	flags.schedule.addTo(cmd)
	cmd.Flags().BoolVar(&flags.ignoreBudgets, "ignore-budgets", false, ignoreBudgetsUsage)
	return flags.addFollowingTo(cmd)
}

func (a *app) approve(ctx context.Context, id string, flags *changeFlags) error {
	session, err := a.openFor(ctx, control.Change{}, flags)
	if err != nil {
		return err
	}
	proposal, err := session.ProposeApproval(ctx, flags.into(control.Change{}))
	switch {
	case err != nil:
		return err
	case id != "" && (proposal == nil || proposal.Running.ID != id):
		return &control.Refused{Reason: fmt.Sprintf("workflow %q is not awaiting approval; see: cnoctl status", id)}
	case proposal == nil:
		return a.nothingToDo("no plan awaits approval")
	case proposal.Running.Approved:
		return a.carryOut(ctx, session, proposal, flags)
	}
	return a.steer(ctx, session, proposal, flags, func() (string, error) {
		if err := session.SkipProofs(ctx, proposal.Running.ID, flags.skipProofs); err != nil {
			return "", err
		}
		if err := session.Reschedule(ctx, proposal.Running.ID, flags.schedule.asked()); err != nil {
			return "", err
		}
		a.recordTicket(ctx, session, proposal.Running, flags)
		return proposal.Running.ID, session.Approve(ctx, proposal.Running.ID, flags.pauseAfterStep)
	})
}

// steer shows a plan, asks, acts, and follows the workflow that act names.
func (a *app) steer(
	ctx context.Context, session *control.Session, proposal *control.Proposal, flags *changeFlags, act func() (string, error),
) error {
	plan, err := a.present(ctx, session, proposal, flags)
	if err != nil {
		return err
	}
	plan.Skip(flags.skipProofs)
	plan.Schedule = proposal.Timetable
	plan.Print(a.Prose(), proposal.Nodes, time.Now())
	if proposal.Obstacles != nil {
		return proposal.Obstacles
	}
	if flags.dryRun {
		return a.Result(changeResult{Plan: plan, Workflow: control.WorkflowOf(proposal.Running)}, printDryRun)
	}
	if err := session.AuthorizeLive(ctx, proposal.Plan); err != nil {
		return err
	}
	if err := a.confirm(ctx, flags); err != nil {
		return err
	}
	id, err := act()
	if err != nil {
		return err
	}
	return a.follow(ctx, session, id, flags, planAndWorkflow(plan))
}

func (a *app) abortCommand() *cobra.Command {
	flags := changeFlags{wanted: machine.Aborted}
	cmd := flags.addFollowingTo(&cobra.Command{
		Use:   "abort",
		Short: "Undo the change that is under way",
		Long: `Undo the change that is under way: plan the way back, ask, and follow it. Nodes
that had not yet taken the change do not reboot. Past the plan's point of no
return this is refused, and cnoctl says how to finish instead.

It also undoes an MTU migration that was begun by hand. If the API server
refuses to store a workflow's edit, that workflow is simply closed.`,
		Example: "  cnoctl abort --dry-run\n  cnoctl abort",
		Args:    cobra.NoArgs,
	})
	cmd.Flags().BoolVar(&flags.schedule.now, "now", false, "ignore --pool-order, --hold-after and --window, and go back at once")
	flags.schedule.addReasonTo(cmd)
	return a.steerEither(cmd, &flags, a.abort, a.abortAddons)
}

func (a *app) abort(ctx context.Context, session *control.Session, flags *changeFlags) error {
	if err := prepareFor(ctx, session, control.Change{Steers: true}, flags); err != nil {
		return err
	}
	proposal, err := session.ProposeAbort(ctx)
	switch {
	case err != nil:
		return err
	case proposal == nil:
		return a.nothingToDo("no workflow is under way")
	}
	if err := session.ScheduleAbort(ctx, proposal, flags.schedule.now); err != nil {
		return err
	}
	if proposal.Running != nil {
		return a.carryOut(ctx, session, proposal, flags)
	}
	return a.steer(ctx, session, proposal, flags, func() (string, error) {
		id, err := session.Abort(ctx, proposal)
		if err != nil {
			return id, err
		}
		if proposal.Plan.Len() > 0 {
			return id, nil
		}
		// A workflow that is closed with steps in effect ends as Superseded, which is what was confirmed.
		st, err := session.Status(ctx)
		if err == nil && st.Workflow.ID == id {
			flags.wanted = st.Workflow.Phase
		}
		return id, err
	})
}

func (a *app) pauseCommand() *cobra.Command {
	var flags changeFlags
	cmd := flags.addConsentTo(&cobra.Command{
		Use:   "pause",
		Short: "Pause the change that is under way",
		Long: `Pause the change that is under way, and the machine config pools that are not
paused already. A node that is being updated finishes. In a change with --live,
no further ovnkube-node restarts, and the pods keep their lowered route MTU.
Pausing is always safe, so this does not ask.`,
		Example: "  cnoctl pause\n  cnoctl pause --pool gpu --reason 'training run'\n  cnoctl resume",
		Args:    cobra.NoArgs,
	})
	cmd.Flag("yes").Usage = "accepted for the sake of scripts; pause never asks"
	flags.schedule.addSteeringTo(cmd, "pause only this machine config pool, until cnoctl resume --pool")
	return a.steerEither(cmd, &flags, a.pause, a.pauseAddons)
}

func (a *app) pause(ctx context.Context, session *control.Session, flags *changeFlags) error {
	if err := prepareFor(ctx, session, control.Change{Steers: true}, flags); err != nil {
		return err
	}
	st, err := session.Status(ctx)
	switch {
	case err != nil:
		return err
	case st.Workflow == nil || control.Ended(st) || !st.Workflow.Record.Approved:
		return a.nothingToDo("no workflow is under way")
	case flags.schedule.pool != "":
		return a.pausePool(ctx, session, st, flags)
	case flags.dryRun:
		terminal.Line(a.Prose(), "Plan: pause workflow %s (%s)", st.Workflow.ID, st.Workflow.Message)
		return a.Result(st, printDryRun)
	}
	if err := session.Pause(ctx, st.Workflow.ID); err != nil {
		return err
	}
	if st, err = session.Status(ctx); err != nil {
		return err
	}
	return a.Result(st, func(w io.Writer) { ui.PrintStatus(w, st, time.Now()) })
}
