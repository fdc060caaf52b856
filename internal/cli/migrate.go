package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/migrations"
)

func (a *app) migrateCommand() *cobra.Command {
	cmd := group("migrate", "Change the MTU, address ranges, gateway mode or network plugin",
		a.migrateMTUCommand(), a.dualStackCommand(), a.singleStackCommand(), withoutReboots(a.clusterNetworkCommand()),
		withoutReboots(a.subnetsCommand()), withoutReboots(a.gatewayCommand()), a.networkTypeCommand())
	cmd.Example = "  cnoctl migrate mtu --to 1354"
	return cmd
}

// editCommand completes a command that makes one change, which is worked out once the flags are read.
func (a *app) editCommand(cmd *cobra.Command, change func() control.Change) *cobra.Command {
	return a.editCommandWith(&changeFlags{}, cmd, change)
}

func (a *app) editCommandWith(flags *changeFlags, cmd *cobra.Command, change func() control.Change) *cobra.Command {
	cmd.Args = cobra.NoArgs
	cmd.RunE = a.Run(func(ctx context.Context, _ []string) error { return a.change(ctx, change(), flags) })
	return flags.addTo(cmd)
}

func (a *app) migrateMTUCommand() *cobra.Command {
	var to, machineMTU command.MTUFlag
	var interfaces interfaceFlag
	var checks mtuChecks
	flags := changeFlags{checks: &checks}
	cmd := a.editCommandWith(&flags, &cobra.Command{
		Use:   "mtu --to N",
		Short: "Change the pod MTU, and the hosts' if asked",
		Long: `Change the pod MTU in two rounds of reboots. In each round, every node reboots
once. After the first, every node accepts the larger MTU and sends the smaller,
so no two nodes ever disagree.

With --live the running pods are changed in the same order, and no node reboots
or is drained. ovnkube-node restarts twice on each node.

With --machine-mtu the hosts' MTU changes too, and must be made permanent
between the rounds. If you pass --interface, a MachineConfig does that in a
third round. Otherwise the workflow waits while you do it, through DHCP or the
hosts' NetworkManager profiles. Before the plan is made, a short-lived pod on
each node reads the devices under br-ex.`,
		Example: "  cnoctl migrate mtu --to 1354 --dry-run\n  cnoctl migrate mtu --to 1354 --check\n" +
			"  cnoctl migrate mtu --to 1354 --live\n" +
			"  cnoctl migrate mtu --to 8900 --machine-mtu 9000 --interface auto\n" +
			"  cnoctl migrate mtu --to 8900 --machine-mtu 9000 --interface bond0 --interface master=eno1",
		PreRunE: func(*cobra.Command, []string) error {
			if len(interfaces) > 0 && machineMTU == 0 {
				return errors.New("--interface needs --machine-mtu")
			}
			if checks.image != "" && !checks.wanted {
				return errors.New("--image needs --check")
			}
			return nil
		},
	}, func() control.Change {
		return control.Change{
			Edit: control.SetPodMTU(uint32(to)), Hosts: migrations.Uplink{MTU: uint32(machineMTU)}, Interfaces: interfaces.choices(),
		}
	})
	checks.addTo(cmd)
	flags.addLiveTo(cmd, "change the running pods, with no reboot")
	cmd.Flags().Var(&to, "to", "the new pod MTU")
	cmd.Flags().Var(&machineMTU, "machine-mtu", "the new MTU of the hosts")
	cmd.Flags().Var(&interfaces, "interface",
		"the device under br-ex, as NAME or POOL=NAME, or auto to find it on each node; may be repeated")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	return cmd
}

func (a *app) gatewayCommand() *cobra.Command {
	mode := command.Choice{Options: []string{"local", "shared"}}
	cmd := a.editCommand(&cobra.Command{
		Use:     "gateway --to local|shared",
		Short:   "Choose whether pods' outside traffic uses the host's routes",
		Example: "  cnoctl migrate gateway --to local",
	}, func() control.Change { return control.Change{Edit: control.SetGatewayMode(mode.Value == "local")} })
	cmd.Flags().Var(&mode, "to", "local goes through the host's routing table, and shared bypasses it")
	cobra.CheckErr(cmd.MarkFlagRequired("to"))
	return cmd
}

func (a *app) networkTypeCommand() *cobra.Command {
	return a.editCommand(&cobra.Command{
		Use:   "ovn-kubernetes",
		Short: "Replace OpenShiftSDN by OVN-Kubernetes, with an outage",
		Long: `Prepare the hosts in one round of reboots, switch the plugin, and wait for you to
reboot every node by hand. The cluster is down from the switch until you have.`,
		Example: "  cnoctl migrate ovn-kubernetes --dry-run",
	}, func() control.Change { return control.Change{Edit: control.UseOVNKubernetes()} })
}
