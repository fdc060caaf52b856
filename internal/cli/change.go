package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/internal/workflow/commit"
	"github.com/cnoctl/cnoctl/machine"
)

// changeFlags are the flags of every command that changes something.
type changeFlags struct {
	dryRun, yes, wait             bool
	timeout                       command.DurationFlag
	hostMTU                       command.MTUFlag
	pauseAfterStep, fewestReboots bool
	ignoreBudgets                 bool
	// offersLive is set for a command that has the flag --live.
	live, offersLive bool
	skipProofs       proofNames
	schedule         scheduleFlags
	alerts           alertFlags
	// pending is set once a plan has turned out to change something.
	pending bool
	ticket  ticketFlag
	// out is the file that the change is saved to, in place of being made.
	out string
	// wanted is the ending that counts as done, if that is not Succeeded.
	wanted machine.Phase
	// releases is set for resume, the one command that lifts a pause.
	releases bool
	// watchOnly keeps a command from ever advancing the workflow that it follows.
	watchOnly bool
	// checks is set for migrate mtu.
	checks *mtuChecks
	// direct are the edits that the command has written beside its workflow.
	direct commit.Direct
}

func (f *changeFlags) addConsentTo(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "show the plan and write nothing")
	cmd.Flags().BoolVarP(&f.yes, "yes", "y", false, "do not ask; required without a terminal")
	return cmd
}

func (f *changeFlags) addTo(cmd *cobra.Command) *cobra.Command {
	f.addStepwiseTo(cmd)
	return f.addPlanningTo(f.addFollowingTo(cmd))
}

func (f *changeFlags) addStepwiseTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.pauseAfterStep, "pause-after-step", false, "pause between steps until you run cnoctl resume")
	cmd.Flags().Var(&f.skipProofs, "skip-proof",
		"skip this check of the nodes, which is recorded with your name; may be repeated; one of "+strings.Join(configfile.KnownProofs(), ", "))
}

func (f *changeFlags) addLiveTo(cmd *cobra.Command, usage string) {
	f.offersLive = true
	cmd.Flags().BoolVar(&f.live, "live", false, usage+", which OpenShift does not document")
}

// into returns the change with what the flags add to it.
func (f *changeFlags) into(change control.Change) control.Change {
	change.Schedule, change.Ticket = f.schedule.over(change.Schedule), string(f.ticket)
	change.IgnoreBudgets, change.SkipProofs, change.Live = f.ignoreBudgets, f.skipProofs, f.live
	change.HostMTU, change.PauseAfterStep, change.FewestReboots = uint32(f.hostMTU), f.pauseAfterStep, f.fewestReboots
	return change
}

func (f *changeFlags) addFollowingTo(cmd *cobra.Command) *cobra.Command {
	f.addConsentTo(cmd)
	f.alerts.addTo(cmd)
	cmd.Flags().BoolVar(&f.wait, "wait", true, "follow the workflow to its end")
	cmd.Flags().Var(&f.timeout, "timeout", "stop following after this long, with exit status 4; nodes may go on rebooting")
	return cmd
}

func (f *changeFlags) addPlanningTo(cmd *cobra.Command) *cobra.Command {
	f.schedule.addTo(cmd)
	f.addTicketTo(cmd)
	f.addOutTo(cmd)
	cmd.Flags().BoolVar(&f.fewestReboots, "fewest-reboots", false,
		"merge rounds of reboots where that is safe, by pausing the pools")
	cmd.Flags().BoolVar(&f.ignoreBudgets, "ignore-budgets", false, ignoreBudgetsUsage)
	cmd.Flags().Var(&f.hostMTU, "host-mtu",
		"the smallest MTU that the hosts have now, if the cluster's record of it is missing or old")
	return cmd
}

// changeResult is the JSON result of a change: its plan and, once submitted, its workflow.
type changeResult struct {
	ui.Plan
	Workflow *control.Workflow `json:"workflow,omitempty"`
	Checks   *mtuChecks        `json:"checks,omitempty"`
	// Commit is set for a change that needed no workflow. Any other has it in Workflow.
	Commit commit.Objects `json:"commit,omitempty"`
}

// change shows a change's plan, asks, submits it and follows it.
func (a *app) change(ctx context.Context, change control.Change, flags *changeFlags) error {
	change = flags.into(change)
	if err := change.CheckLive(); err != nil {
		return err
	}
	session, err := a.openFor(ctx, change, flags)
	if err != nil {
		return err
	}
	if err := a.checkBefore(ctx, session, &change, flags); err != nil {
		return err
	}
	if err := a.surveyUplinks(ctx, session, &change, flags); err != nil {
		return err
	}
	proposal, err := session.Propose(ctx, change)
	if err != nil {
		return err
	}
	return a.carryOut(ctx, session, proposal, flags)
}

// openFor connects, and prepares for a change.
func (a *app) openFor(ctx context.Context, change control.Change, flags *changeFlags) (*control.Session, error) {
	session, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	if err := session.CheckMadeFor(ctx, change); err != nil {
		return nil, err
	}
	return session, prepareFor(ctx, session, change, flags)
}

// prepareFor makes sure that the user may carry a change through, and settles the last one. A dry run needs neither.
func prepareFor(ctx context.Context, session *control.Session, change control.Change, flags *changeFlags) error {
	if flags.dryRun {
		return nil
	}
	if err := session.Authorize(ctx, change); err != nil {
		return err
	}
	return session.Settle(ctx)
}

func (a *app) carryOut(ctx context.Context, session *control.Session, proposal *control.Proposal, flags *changeFlags) error {
	plan, err := a.present(ctx, session, proposal, flags)
	if err != nil {
		return err
	}
	plan.Changes, plan.Objects = append(plan.Changes, proposal.Direct...), proposal.Effects
	if proposal.Empty() {
		if flags.out != "" {
			terminal.Line(a.Err, "Warning: %s was not written, since there is no change to save", flags.out)
		}
		return a.Result(changeResult{Plan: plan, Checks: flags.checks.reports()}, printNothingToDo)
	}
	flags.pending = true
	plan.MarkPlace(control.WorkflowOf(proposal.Running))
	plan.Skip(slices.Concat(flags.skipProofs, control.SkippedProofs(proposal.Running)))
	plan.Schedule = proposal.Timetable
	plan.Print(a.Prose(), proposal.Nodes, time.Now())
	if proposal.Obstacles != nil {
		return proposal.Obstacles
	}
	workflow := proposal.Running
	if workflow != nil {
		a.sayJoining(workflow.ID, flags)
	}
	if flags.out != "" {
		return a.save(ctx, session, proposal, plan, flags.out)
	}
	a.offerCheck(flags)
	if flags.dryRun {
		return a.Result(changeResult{Plan: plan, Workflow: control.WorkflowOf(workflow)}, printDryRun)
	}
	if err := session.AuthorizeLive(ctx, proposal.Plan); err != nil {
		return err
	}
	if workflow == nil {
		if err := a.confirm(ctx, flags); err != nil {
			return err
		}
		if flags.direct, err = proposal.DirectEdits(); err != nil {
			return err
		}
		if workflow, err = session.Submit(ctx, proposal); err != nil {
			return err
		}
		a.recordTicket(ctx, session, workflow, flags)
		if workflow == nil {
			return a.writtenDirectly(plan, flags.direct)
		}
		// Someone else may have submitted the same change while the question stood.
		if workflow.Phase != machine.Pending {
			if err := session.Reschedule(ctx, workflow.ID, flags.schedule.asked()); err != nil {
				return err
			}
			if err := session.SkipProofs(ctx, workflow.ID, flags.skipProofs); err != nil {
				return err
			}
		}
		if flags.pauseAfterStep && !workflow.PauseAfterStep {
			if err := session.PauseAfterStep(ctx, workflow.ID); err != nil {
				return err
			}
		}
	} else if err := a.unblock(ctx, session, workflow, flags); err != nil {
		return err
	}
	return a.follow(ctx, session, workflow.ID, flags, func(st *control.Status) any {
		return changeResult{Plan: plan, Workflow: st.Workflow, Checks: flags.checks.reports()}
	})
}

// sayJoining tells why a plan is shown and no question follows.
func (a *app) sayJoining(id string, flags *changeFlags) {
	if flags.releases {
		terminal.Line(a.Prose(), "Workflow %s has not ended. This is its plan, with the warnings that held when it began.", id)
		return
	}
	terminal.Line(a.Prose(), "Workflow %s is already making this change.", id)
}

func (a *app) writtenDirectly(plan ui.Plan, direct commit.Direct) error {
	objects, err := commit.Of(nil, direct)
	if err != nil {
		return err
	}
	return a.Result(changeResult{Plan: plan, Commit: objects}, func(w io.Writer) {
		terminal.Line(w, "Written. This change needs no workflow.")
		ui.PrintCommit(w, objects)
	})
}

func printNothingToDo(w io.Writer) {
	terminal.Line(w, "Nothing to do: the cluster already runs this configuration.")
}

func printDryRun(w io.Writer) { terminal.Line(w, "Dry run: nothing was written.") }

func (a *app) confirm(ctx context.Context, flags *changeFlags) error {
	if flags.yes {
		return nil
	}
	if in, ok := a.In.(*os.File); !ok || !term.IsTerminal(int(in.Fd())) {
		return &control.Refused{Reason: "there is no terminal to ask on; pass --yes to go ahead, or --dry-run to see the plan alone"}
	}
	// The question names the cluster, since the plan may have scrolled away.
	cluster, err := a.session.Identify(ctx)
	if err != nil {
		return err
	}
	if err := terminal.Prompt(a.Err, fmt.Sprintf("This is %s.", cluster), "Go ahead? [y/N]"); err != nil {
		return err
	}
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.In).ReadString('\n') // no answer is a no
		answer <- line
	}()
	var line string
	select {
	case line = <-answer:
	case <-ctx.Done():
	}
	if !strings.HasSuffix(line, "\n") {
		terminal.Line(a.Err, "")
	}
	if !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(line))) {
		return &control.Refused{Reason: "not confirmed; nothing was written"}
	}
	return nil
}
