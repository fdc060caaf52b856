package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/control"
)

func (a *app) migrateCommand() *cobra.Command {
	cmd := group("migrate", "Change a setting that needs a migration", a.migrateMTUCommand())
	cmd.Example = "  cnoctl migrate mtu --to 1354"
	return cmd
}

func (a *app) migrateMTUCommand() *cobra.Command {
	var flags changeFlags
	var to mtuFlag
	cmd := &cobra.Command{
		Use:   "mtu --to N",
		Short: "Change the pod MTU",
		Long: `Change the pod MTU in two rounds of reboots. After the first, every node accepts
the larger MTU and sends the smaller, so no two nodes ever disagree.`,
		Example: "  cnoctl migrate mtu --to 1354 --dry-run\n  cnoctl migrate mtu --to 1354",
		Args:    cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			return a.change(ctx, control.Change{Edit: control.SetPodMTU(uint32(to))}, &flags)
		}),
	}
	cmd.Flags().Var(&to, "to", "the new pod MTU")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	return flags.addTo(cmd)
}
