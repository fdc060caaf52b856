package cli

import (
	"context"

	operv1 "github.com/openshift/api/operator/v1"
	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/control"
)

func (a *app) ipsecCommand() *cobra.Command {
	cmd := group("ipsec", "Turn IPsec on or off", a.ipsecEnableCommand(), a.ipsecDisableCommand())
	cmd.Example = "  cnoctl ipsec enable --dry-run"
	return cmd
}

func (a *app) ipsecEnableCommand() *cobra.Command {
	var flags changeFlags
	mode := choice{value: "full", options: []string{"full", "external"}}
	cmd := &cobra.Command{
		Use:   "enable",
		Short: "Encrypt traffic between pods",
		Long: `Install IPsec support on every host, and only then turn encryption on. If the
MTU has no room for IPsec's 46 bytes, it is lowered first.`,
		Example: "  cnoctl ipsec enable --dry-run\n  cnoctl ipsec enable --mode external",
		Args:    cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			wanted := operv1.IPsecModeFull
			if mode.value == "external" {
				wanted = operv1.IPsecModeExternal
			}
			return a.change(ctx, control.Change{Edit: control.SetIPsec(wanted)}, &flags)
		}),
	}
	cmd.Flags().Var(&mode, "mode", "full encrypts pod traffic; external only lets hosts run tunnels of their own")
	return flags.addTo(cmd)
}

func (a *app) ipsecDisableCommand() *cobra.Command {
	var flags changeFlags
	return flags.addTo(&cobra.Command{
		Use:     "disable",
		Short:   "Stop encrypting, and remove IPsec from the hosts",
		Long:    "Turn encryption off on every node, then remove the daemons, then host support.\nThe MTU stays as it is.",
		Example: "  cnoctl ipsec disable",
		Args:    cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			return a.change(ctx, control.Change{Edit: control.SetIPsec(operv1.IPsecModeDisabled)}, &flags)
		}),
	})
}
