package cli

import (
	"errors"

	operv1 "github.com/openshift/api/operator/v1"
	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
)

func (a *app) ipsecCommand() *cobra.Command {
	cmd := group("ipsec", "Turn IPsec on or off", a.ipsecEnableCommand(), a.ipsecDisableCommand())
	cmd.Example = "  cnoctl ipsec enable --dry-run"
	return cmd
}

func (a *app) ipsecEnableCommand() *cobra.Command {
	mode := command.Choice{Value: "full", Options: []string{"full", "external"}}
	var flags changeFlags
	cmd := a.editCommandWith(&flags, &cobra.Command{
		Use:   "enable",
		Short: "Encrypt traffic between pods",
		Long: `Install IPsec support on every host, and only then turn encryption on. If the
MTU has no room for IPsec's 46 bytes, it is lowered first. That reboots every
node twice more, unless you pass --live.

--mode external only installs IPsec on the hosts, for tunnels that you set up
yourself. Those also need the NMState operator, and local gateway mode (see
cnoctl migrate gateway). This mode never turns encryption off; for that, run:
cnoctl ipsec disable --keep-host-support`,
		Example: "  cnoctl ipsec enable --dry-run\n  cnoctl ipsec enable --live\n  cnoctl ipsec enable --mode external",
		PreRunE: func(*cobra.Command, []string) error {
			if flags.live && mode.Value == "external" {
				return errors.New("--live is for the MTU, which --mode external leaves as it is; host support always takes a reboot")
			}
			return nil
		},
	}, func() control.Change {
		wanted := operv1.IPsecModeFull
		if mode.Value == "external" {
			wanted = operv1.IPsecModeExternal
		}
		return control.Change{Edit: control.EnableIPsec(wanted)}
	})
	cmd.Flags().Var(&mode, "mode", "full encrypts pod traffic; external only lets hosts run tunnels of their own")
	flags.addLiveTo(cmd, "lower the MTU of the running pods, with no reboot for that")
	return cmd
}

func (a *app) ipsecDisableCommand() *cobra.Command {
	var restoreMTU, keepHostSupport bool
	var flags changeFlags
	cmd := a.editCommandWith(&flags, &cobra.Command{
		Use:   "disable",
		Short: "Stop encrypting, and remove IPsec from the hosts",
		Long: `Turn encryption off on every node, then remove the IPsec pods, and then remove
IPsec from the hosts.
The MTU stays as it is unless you ask. --restore-mtu acts only while encryption is
on; later, raise the MTU with cnoctl migrate mtu.`,
		Example: "  cnoctl ipsec disable\n  cnoctl ipsec disable --restore-mtu\n  cnoctl ipsec disable --restore-mtu --live\n" +
			"  cnoctl ipsec disable --keep-host-support",
		PreRunE: func(*cobra.Command, []string) error {
			if flags.live && !restoreMTU {
				return errors.New("--live needs --restore-mtu; to stop encrypting with no reboot, pass --keep-host-support")
			}
			return nil
		},
	}, func() control.Change {
		wanted := operv1.IPsecModeDisabled
		if keepHostSupport {
			wanted = operv1.IPsecModeExternal
		}
		return control.Change{Edit: control.DisableIPsec(wanted, restoreMTU)}
	})
	cmd.Flags().BoolVar(&keepHostSupport, "keep-host-support", false,
		"only stop encrypting pod traffic, with no reboot; hosts can still run tunnels of their own")
	cmd.Flags().BoolVar(&restoreMTU, "restore-mtu", false,
		"also raise the pod MTU by the 46 bytes that encryption took, in two more rounds of reboots unless --live")
	flags.addLiveTo(cmd, "with --restore-mtu, raise the MTU of the running pods, with no reboot for that")
	return cmd
}
