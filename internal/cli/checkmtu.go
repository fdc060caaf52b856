package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/checks/mtucheck"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

const imageUsage = "image for the probe pods, with bash, ip and ping (default: the cluster's OVN-Kubernetes image)"

func (a *app) checkMTUCommand() *cobra.Command {
	var flags probeFlags
	cmd := &cobra.Command{
		Use:   "mtu",
		Short: "Measure the MTU of hosts and pods, and name any node that differs",
		Long: `Run two short-lived pods on each node, one on the host's network and one on the pods'.
Each reads its interface and route MTU, and pings up to three other nodes to find the
largest packet that gets through. The figures are compared with the configuration and
with each other. The exit status is 3 if a finding is a blocker, and 0 with warnings alone.`,
		Example: "  cnoctl check mtu\n  cnoctl check mtu -l topology.kubernetes.io/zone=b\n  cnoctl check mtu -o json | jq .hostMTU",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return flags.parse() },
		RunE: a.Run(func(ctx context.Context, _ []string) error {
			session, err := a.open(ctx)
			if err != nil {
				return err
			}
			report, err := a.measure(ctx, session, mtucheck.Survey{Options: flags.options, Selector: flags.selector})
			if err != nil {
				return err
			}
			return a.verdict(report, report.OK, func(w io.Writer) { ui.PrintMTUs(w, *report) })
		}),
	}
	flags.addTo(cmd, imageUsage, "measure only the nodes with these labels, and the three that they ping")
	return cmd
}

func (a *app) measure(ctx context.Context, session *control.Session, survey mtucheck.Survey) (*mtucheck.Report, error) {
	report, err := session.CheckMTU(ctx, survey, a.probeProgress("Measuring MTUs"))
	return &report, explainInterrupt(ctx, "MTU", err)
}

// mtuChecks makes check mtu the first and the last step of a migration. A nil one does nothing.
type mtuChecks struct {
	Before *mtucheck.Report `json:"before,omitempty"`
	After  *mtucheck.Report `json:"after,omitempty"`

	wanted bool
	image  string
}

func (c *mtuChecks) addTo(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&c.wanted, "check", false, "run check mtu before the first step and after the last")
	cmd.Flags().StringVar(&c.image, "image", "", "with --check, the "+imageUsage)
}

// reports returns the checks, if any has run.
func (c *mtuChecks) reports() *mtuChecks {
	if c == nil || c.Before == nil && c.After == nil {
		return nil
	}
	return c
}

func (c *mtuChecks) survey() mtucheck.Survey {
	return mtucheck.Survey{Options: nodetask.Options{Image: c.image}}
}

// checkBefore refuses a migration on a cluster with a blocker, and otherwise gives the planner the measured host MTU.
func (a *app) checkBefore(ctx context.Context, session *control.Session, change *control.Change, flags *changeFlags) error {
	c := flags.checks
	if c == nil || !c.wanted {
		return nil
	}
	if flags.dryRun {
		terminal.Line(a.Prose(), "A dry run starts no probe pods. To measure now: cnoctl check mtu")
		return nil
	}
	// Someone who reattaches finds nodes rebooting, and gets the last check alone.
	if busy, err := session.Busy(ctx); busy || err != nil {
		return cmp.Or(err, session.AuthorizeCheckMTU(ctx))
	}
	report, err := a.measure(ctx, session, c.survey())
	if err != nil {
		return err
	}
	c.Before = report
	ui.PrintMTUs(a.Prose(), *report)
	if !report.OK {
		refusal := &control.Refused{Reason: "the MTU check failed, and nothing was changed; if this migration is the cure, run it without --check"}
		// As text, the findings stand just above.
		if a.WantsData() {
			for _, f := range report.Findings {
				refusal.Details = append(refusal.Details, f.String())
			}
		}
		return refusal
	}
	// While a migration caps their routes, hosts send less than they can.
	if measured := uint32(report.HostMTU); measured != 0 && change.HostMTU > measured && !report.Expected.Changing {
		return &control.Refused{Reason: fmt.Sprintf("--host-mtu says %d, but the probes measured %d; to raise the hosts' MTU, pass --machine-mtu", change.HostMTU, measured)}
	}
	if change.HostMTU == 0 {
		change.HostMTU, change.HostMTUSource = uint32(report.HostMTU), "the probes on every node"
	}
	return nil
}

// offerCheck follows the plan of a migration that will lack a check.
func (a *app) offerCheck(flags *changeFlags) {
	switch c := flags.checks; {
	case c == nil:
	case !c.wanted:
		terminal.Line(a.Prose(), "Hint: --check also shows every node's MTU before the first step and after the last.")
	case !flags.wait:
		terminal.Line(a.Prose(), "With --wait=false the last check is yours to run: cnoctl check mtu")
	}
}

// checkAfter follows a migration that succeeded. Its error is no refusal, since the change is made.
func (a *app) checkAfter(ctx context.Context, session *control.Session, c *mtuChecks) error {
	if c == nil || !c.wanted {
		return nil
	}
	report, err := a.measure(ctx, session, c.survey())
	if err != nil {
		return errors.New("the migration succeeded, but the check after it did not finish: " + err.Error())
	}
	c.After = report
	if ui.PrintMTUs(a.Prose(), *report); !report.OK {
		return errors.New("the migration succeeded, but the MTU check after it failed")
	}
	return nil
}
