package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
)

const ignoreBudgetsUsage = "only warn of PodDisruptionBudgets that can never allow an eviction, such as KubeVirt's"

func (a *app) checkCommand() *cobra.Command {
	return group("check", "Examine the cluster, its hosts, its MTU, IPsec or a plugin",
		a.checkClusterCommand(), a.checkHostsCommand(), a.checkMTUCommand(), a.checkIPsecCommand(), a.checkPluginCommand())
}

func (a *app) checkClusterCommand() *cobra.Command {
	var ignoreBudgets bool
	cmd := &cobra.Command{
		Use:   "cluster",
		Short: "Say whether the cluster is ready for a change that reboots nodes",
		Long: `Run the checks that come before every change that reboots nodes, and write nothing.
Each finding says what to do. The exit status is 3 if one is a blocker, and 0 with warnings alone.`,
		Example: "  cnoctl check cluster\n  cnoctl check cluster -o json | jq -r '.findings[].cause'",
		Args:    cobra.NoArgs,
		RunE: a.Run(func(ctx context.Context, _ []string) error {
			session, err := a.open(ctx)
			if err != nil {
				return err
			}
			report, err := session.CheckCluster(ctx, ignoreBudgets)
			if err != nil {
				return err
			}
			return a.verdict(report, report.Ready, func(w io.Writer) { ui.PrintReport(w, report) })
		}),
	}
	cmd.Flags().BoolVar(&ignoreBudgets, "ignore-budgets", false, ignoreBudgetsUsage)
	return cmd
}

// verdict prints a check's report, and ends as a refusal unless it passed.
func (a *app) verdict(report any, passed bool, text func(io.Writer)) error {
	if err := a.Result(report, text); err != nil || passed {
		return err
	}
	return &command.ReportedError{Code: command.ExitRefused}
}
