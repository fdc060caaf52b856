package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/rehearsal"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// onSandbox completes a command that acts on a running sandbox.
func (a *app) onSandbox(cmd *cobra.Command, body func(context.Context, rehearsal.Remote, []string) error) *cobra.Command {
	var remote rehearsal.Remote
	cmd.Flags().StringVar(&remote.Dir, "dir", "", "the folder that the running sandbox was given")
	cobra.CheckErr(cmd.MarkFlagRequired("dir"))
	cmd.RunE = a.Run(func(ctx context.Context, args []string) error {
		if remote.Dir == "" {
			return &command.UsageError{Err: errors.New("--dir must name a folder")}
		}
		return body(ctx, remote, args)
	})
	return cmd
}

func (a *app) sandboxFaultCommand() *cobra.Command {
	kinds := rehearsal.FaultKinds()
	return a.onSandbox(&cobra.Command{
		Use:   "fault " + strings.Join(kinds, "|") + " NODE --dir DIR",
		Short: "Break a node of a running sandbox",
		Long: `Break a node until "sandbox heal". With block-drain, a PodDisruptionBudget holds
its drain. With not-ready, its kubelet falls silent. With degrade, its Machine
Config Daemon fails.`,
		Example: "  cnoctl sandbox fault block-drain worker-1 --dir /tmp/sandbox",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 || !slices.Contains(kinds, args[0]) {
				return fmt.Errorf("name a fault (%s) and then a node", strings.Join(kinds, ", "))
			}
			return nil
		},
		ValidArgs: kinds,
	}, func(ctx context.Context, remote rehearsal.Remote, args []string) error {
		fault := rehearsal.Fault{Kind: args[0], Node: args[1]}
		if err := remote.Stage(ctx, fault); err != nil {
			return err
		}
		return a.Result(fault, func(w io.Writer) {
			terminal.Line(w, "Staged %s. End it with: cnoctl sandbox heal --dir %s", fault, remote.Dir)
		})
	})
}

func (a *app) sandboxHealCommand() *cobra.Command {
	return a.onSandbox(&cobra.Command{
		Use:     "heal --dir DIR",
		Short:   "End every fault of a running sandbox",
		Example: "  cnoctl sandbox heal --dir /tmp/sandbox",
		Args:    cobra.NoArgs,
	}, func(ctx context.Context, remote rehearsal.Remote, _ []string) error {
		result, err := remote.Heal(ctx)
		if err != nil {
			return err
		}
		return a.Result(result, func(w io.Writer) {
			for _, fault := range result.Healed {
				terminal.Line(w, "Ended %s.", fault)
			}
			if len(result.Healed) == 0 {
				terminal.Line(w, "No fault is in force.")
			}
		})
	})
}

func (a *app) sandboxReportCommand() *cobra.Command {
	return a.onSandbox(&cobra.Command{
		Use:     "report --dir DIR",
		Short:   "Show a running sandbox's reboots, unsafe states and faults",
		Example: "  cnoctl sandbox report --dir /tmp/sandbox",
		Args:    cobra.NoArgs,
	}, func(ctx context.Context, remote rehearsal.Remote, _ []string) error {
		report, err := remote.Report(ctx)
		if err != nil {
			return err
		}
		return a.Result(report, func(w io.Writer) { printSandboxReport(w, report) })
	})
}

func printSandboxReport(w io.Writer, report rehearsal.Report) {
	rows, total := [][]string{{"NODE", "REBOOTS"}}, 0
	for _, node := range slices.Sorted(maps.Keys(report.Reboots)) {
		rows = append(rows, []string{node, strconv.Itoa(report.Reboots[node])})
		total += report.Reboots[node]
	}
	terminal.Table(w, rows)
	terminal.Line(w, "So far: %s and %s.", terminal.Count(total, "reboot"), terminal.Count(len(report.Violations), "violation"))
	terminal.Lines(w, "Violation: ", report.Violations)
	for _, fault := range report.Faults {
		terminal.Line(w, "In force: %s", fault)
	}
}
