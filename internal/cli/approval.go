package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
)

// ticketFlag is --ticket.
type ticketFlag string

func (t *ticketFlag) String() string { return string(*t) }

func (*ticketFlag) Type() string { return "ID" }

func (t *ticketFlag) Set(text string) error {
	*t = ticketFlag(strings.TrimSpace(text))
	return networkchange.CheckTicket(string(*t))
}

func (f *changeFlags) addTicketTo(cmd *cobra.Command) {
	cmd.Flags().Var(&f.ticket, "ticket", "your ticket or change number, which is kept in the history")
}

func (f *changeFlags) addOutTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.out, "out", "", "save the change to this `file` for cnoctl apply -f, and change nothing")
}

// checkOutputs makes a dry run of a command with --out, and refuses Markdown where there is no document to write.
func (a *app) checkOutputs(cmd *cobra.Command, _ []string) error {
	dryRun := cmd.Flag("dry-run")
	if out := cmd.Flag("out"); out != nil && out.Changed && cmd.Flag("ticket") != nil {
		if path := out.Value.String(); path == "" || path == "-" {
			return errors.New("--out needs the name of a file")
		}
		if dryRun != nil && dryRun.Changed && dryRun.Value.String() == "false" {
			return errors.New("--out changes nothing, so it cannot go with --dry-run=false")
		}
		if dryRun != nil {
			cobra.CheckErr(dryRun.Value.Set("true"))
		}
	}
	if !a.WantsMarkdown() || slices.Contains([]string{"plan", "history"}, cmd.Name()) {
		return nil
	}
	if showsPlan := dryRun != nil && cmd.Flag("wait") != nil; !showsPlan {
		return errors.New("-o markdown is only for history, plan, and the dry run of a change")
	}
	if dryRun.Value.String() == "false" {
		return errors.New("-o markdown shows a plan, so it needs --dry-run or --out")
	}
	return nil
}

// present returns a proposal's plan as people see it.
func (a *app) present(ctx context.Context, session *control.Session, proposal *control.Proposal, flags *changeFlags) (ui.Plan, error) {
	plan, err := ui.PlanOf(proposal.Plan)
	if err != nil {
		return plan, err
	}
	if plan.Cluster, err = session.Identify(ctx); err != nil {
		return plan, err
	}
	a.cluster, plan.Ticket = plan.Cluster, string(flags.ticket)
	if proposal.Running != nil {
		plan.Ticket = cmp.Or(plan.Ticket, proposal.Running.Ticket)
	}
	plan.Pace(proposal)
	if plan.Live, err = session.LivePace(ctx, proposal); err != nil {
		return plan, err
	}
	if flags.offersLive {
		plan.IfLive = session.IfLive(ctx, proposal)
	}
	if a.WantsMarkdown() {
		plan.Briefing, err = session.Brief(ctx, proposal)
	}
	return plan, err
}

// save writes a proposal to the file that --out names.
func (a *app) save(ctx context.Context, session *control.Session, proposal *control.Proposal, plan ui.Plan, path string) error {
	change, err := session.Save(ctx, proposal)
	if err != nil {
		return err
	}
	text, err := change.YAML()
	if err != nil {
		return err
	}
	// It is better to learn now than in the maintenance window that the file passes one of the reader's limits.
	file, err := configfile.Read(bytes.NewReader(text))
	if err == nil {
		err = file.Err()
	}
	if err != nil {
		return fmt.Errorf("the change cannot be saved, since it would not read back: %w", err)
	}
	if err := os.WriteFile(path, text, 0o600); err != nil {
		return fmt.Errorf("saving the change: %w", err)
	}
	return a.Result(changeResult{Plan: plan}, func(w io.Writer) {
		terminal.Line(w, "Saved to %s, for cnoctl apply -f. Nothing was written to the cluster.", path)
	})
}

// adopt takes what a NetworkChange asks for as if it had been given by flags. A flag that was given wins.
func (f *changeFlags) adopt(change control.Change) error {
	loosens := len(f.skipProofs) > 0 || f.ignoreBudgets || f.fewestReboots
	reschedules := f.schedule.order != nil || f.schedule.holdAfter != nil || f.schedule.windows != nil
	if change.MadeFor != nil && (loosens || reschedules) {
		return &control.Refused{Reason: "the file holds a change as it was approved, which --pool-order, --hold-after, --window, " +
			"--fewest-reboots, --ignore-budgets and --skip-proof would alter; make it again with --out, " +
			"or steer the workflow with cnoctl resume"}
	}
	for _, name := range change.SkipProofs {
		if err := f.skipProofs.Set(name); err != nil {
			return err
		}
	}
	f.pauseAfterStep = f.pauseAfterStep || change.PauseAfterStep
	f.fewestReboots = f.fewestReboots || change.FewestReboots
	f.ignoreBudgets = f.ignoreBudgets || change.IgnoreBudgets
	f.live = change.Live
	f.hostMTU, f.ticket = cmp.Or(f.hostMTU, command.MTUFlag(change.HostMTU)), cmp.Or(f.ticket, ticketFlag(change.Ticket))
	asked := f.schedule.over(change.Schedule)
	f.schedule.order, f.schedule.holdAfter, f.schedule.windows = asked.Order, asked.HoldAfter, asked.Windows
	f.schedule.nodeTime = command.DurationFlag(asked.NodeTime)
	return nil
}

// recordTicket sees that a workflow has the ticket, and warns if it cannot. A ticket is no reason to fail a change.
func (a *app) recordTicket(ctx context.Context, session *control.Session, w *store.Workflow, flags *changeFlags) {
	ticket := string(flags.ticket)
	switch {
	case ticket == "":
	case w == nil:
		terminal.Line(a.Err, "Warning: ticket %s is not on record, because only a workflow keeps one", ticket)
	case w.Ticket != ticket:
		if err := session.SetTicket(ctx, w.ID, ticket); err != nil {
			terminal.Line(a.Err, "Warning: ticket %s is not on record: %v", ticket, err)
		}
	}
}

// refuseSavingAddons refuses the flags that only a change of the network has a use for.
func (f *changeFlags) refuseSavingAddons() error {
	if f.out == "" && f.ticket == "" {
		return nil
	}
	return &control.Refused{Reason: "--out and --ticket are for changes of the network, and not of its add-ons"}
}
