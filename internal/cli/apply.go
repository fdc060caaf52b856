package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
)

const applyHelp = `The file may hold Network.operator.openshift.io, Network.config.openshift.io or
both, a merge patch, a JSON Patch, an ACM policy or an install-config. A whole
Network.operator.openshift.io replaces the one in the cluster. Anything less is
merged onto it, and a list in it replaces the whole list. Each field goes to the
object that owns it. Several files, or a folder, make one change.

A NetworkAddonsConfig, in a file of its own, replaces the one in the cluster.
A NetworkChange, as --out writes it, is refused if the cluster or the plan is no
longer the one that it was made for.`

func (a *app) applyCommand() *cobra.Command {
	var flags changeFlags
	var paths command.Paths
	cmd := &cobra.Command{
		Use:     "apply -f FILE",
		Short:   "Make the change that a file describes",
		Long:    "Plan the change that a file makes, ask, and follow it to its end.\n\n" + applyHelp,
		Example: "  cnoctl apply -f network.yaml\n  echo 'spec: {useMultiNetworkPolicy: true}' | cnoctl apply -f - --yes",
		Args:    cobra.NoArgs,
		RunE:    a.Run(func(ctx context.Context, _ []string) error { return a.apply(ctx, paths, &flags) }),
	}
	command.AddFileFlag(cmd, &paths)
	return flags.addTo(cmd)
}

func (a *app) planCommand() *cobra.Command {
	flags := changeFlags{dryRun: true}
	var paths command.Paths
	var exitCode bool
	cmd := &cobra.Command{
		Use:   "plan -f FILE",
		Short: "Show what applying a file would do",
		Long: "Show the steps, the fields and objects that would change, the pods that would\n" +
			"restart and the reboots. It is the same as apply --dry-run.\n\n" + applyHelp,
		Example: "  cnoctl plan -f network.yaml",
		Args:    cobra.NoArgs,
		RunE: a.Run(func(ctx context.Context, _ []string) error {
			err := a.apply(ctx, paths, &flags)
			if err == nil && exitCode && flags.pending {
				return &command.ReportedError{Code: command.ExitNeedsPerson}
			}
			return err
		}),
	}
	command.AddFileFlag(cmd, &paths)
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with status 5 if the file would change something")
	return flags.addPlanningTo(cmd)
}

func (a *app) apply(ctx context.Context, paths command.Paths, flags *changeFlags) error {
	file, err := a.ReadOneChange(ctx, paths...)
	if err != nil {
		return err
	}
	if file.Addons != nil {
		if err := cmp.Or(flags.schedule.refuseForAddons(), flags.refuseSavingAddons()); err != nil {
			return err
		}
		return a.applyAddons(ctx, file, flags)
	}
	change, err := control.FromFile(file)
	if err != nil {
		return err
	}
	if err := flags.adopt(change); err != nil {
		return err
	}
	return a.change(ctx, change, flags)
}
