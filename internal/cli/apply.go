package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
)

const applyHelp = `The file may be either Network object, both, a patch or an install-config. A whole
operator config replaces the one in the cluster; anything less is merged onto it,
and a list in it replaces the whole list. Each field goes to the object that owns it.

A NetworkAddonsConfig, in a file of its own, replaces the one in the cluster.
A NetworkChange, as --out writes it, is refused if the cluster or the plan is no
longer the one that it was made for.`

func (a *app) applyCommand() *cobra.Command {
	var flags changeFlags
	var path string
	cmd := &cobra.Command{
		Use:     "apply -f FILE",
		Short:   "Make any change, from a whole object or a fragment",
		Long:    "Plan the change that a file makes, ask, and follow it to its end.\n\n" + applyHelp,
		Example: "  cnoctl apply -f network.yaml\n  echo 'spec: {useMultiNetworkPolicy: true}' | cnoctl apply -f - --yes",
		Args:    cobra.NoArgs,
		RunE:    a.Run(func(ctx context.Context, _ []string) error { return a.apply(ctx, path, &flags) }),
	}
	command.AddFileFlag(cmd, &path)
	return flags.addTo(cmd)
}

func (a *app) planCommand() *cobra.Command {
	flags := changeFlags{dryRun: true}
	var path string
	var exitCode bool
	cmd := &cobra.Command{
		Use:   "plan -f FILE",
		Short: "Show what applying a file would do",
		Long: "Show the steps, the spec diff, the objects touched, the pods restarted and the\n" +
			"reboots. It is apply --dry-run.\n\n" + applyHelp,
		Example: "  cnoctl plan -f network.yaml",
		Args:    cobra.NoArgs,
		RunE: a.Run(func(ctx context.Context, _ []string) error {
			err := a.apply(ctx, path, &flags)
			if err == nil && exitCode && flags.pending {
				return &command.ReportedError{Code: command.ExitNeedsPerson}
			}
			return err
		}),
	}
	command.AddFileFlag(cmd, &path)
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with status 5 if the file would change something")
	return flags.addPlanningTo(cmd)
}

func (a *app) apply(ctx context.Context, path string, flags *changeFlags) error {
	file, err := a.ReadConfigFile(ctx, path)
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
