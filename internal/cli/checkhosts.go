package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
)

// The least that IPv4 allows a link to be of use, and the most that any IP packet can be.
const leastHostMTU, mostHostMTU = 576, 65535

func (a *app) checkHostsCommand() *cobra.Command {
	var flags probeFlags
	var mtu int
	cmd := &cobra.Command{
		Use:   "hosts",
		Short: "Show each node's uplink devices, and their MTU after a reboot",
		Long: `Run a short-lived pod on each node, which reads the host and changes nothing.
For br-ex, the uplink and every device under it, show the MTU now, the driver's maximum,
and the MTU after a boot with no migration under way, with its source. Nodes that are alike share a table.
The exit status is 3 if a finding is a blocker, and 0 with warnings alone.`,
		Example: "  cnoctl check hosts\n  cnoctl check hosts --mtu 9000\n  cnoctl check hosts -o json | jq '.groups[].host.uplinks'",
		Args:    cobra.NoArgs,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("mtu") && (mtu < leastHostMTU || mtu > mostHostMTU) {
				return fmt.Errorf("--mtu must be from %d to %d", leastHostMTU, mostHostMTU)
			}
			return flags.parse()
		},
		RunE: a.Run(func(ctx context.Context, _ []string) error {
			session, err := a.open(ctx)
			if err != nil {
				return err
			}
			survey := hostcheck.Survey{Options: flags.options, Selector: flags.selector, ProbeSize: mtu}
			measured, err := session.MeasureHosts(ctx, survey, a.probeProgress("Reading hosts"))
			if err != nil {
				return explainInterrupt(ctx, "host", err)
			}
			report := hostcheck.Judge(measured, hostcheck.Want{Now: mtu, Possible: mtu, Lasting: mtu, Paths: mtu})
			return a.verdict(report, report.OK, func(w io.Writer) { ui.PrintHosts(w, report) })
		}),
	}
	flags.addTo(cmd, "image for the probe pods, with bash, ip and python3 (default: the cluster's OVN-Kubernetes image)",
		"read only the nodes with these labels")
	cmd.Flags().IntVar(&mtu, "mtu", 0, "require that every host has this MTU, will boot with it, and gets packets of that size to others")
	return cmd
}
