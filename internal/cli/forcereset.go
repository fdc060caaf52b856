package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/control"
)

func (a *app) forceResetCommand() *cobra.Command {
	var flags changeFlags
	change := control.Change{Force: true}
	cmd := &cobra.Command{
		Use:   "force-reset",
		Short: "Force through an edit that was refused as unsafe",
		Long: `Apply the configuration as it now stands in the cluster, although the operator
has refused it as unsafe. Expect an outage. An invalid configuration is still
refused.

This deletes the ConfigMap applied-cluster, in which the operator keeps the
configuration that it last accepted. You can still see that in cnoctl history.`,
		Example: "  cnoctl force-reset --dry-run\n  cnoctl force-reset",
		Args:    cobra.NoArgs,
		RunE:    a.Run(func(ctx context.Context, _ []string) error { return a.change(ctx, change, &flags) }),
	}
	cmd.Flags().BoolVar(&change.EvenIfMigrating, "even-if-migrating", false,
		"go ahead although a migration is half done; nodes will lose packets")
	return flags.addTo(cmd)
}
