package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/checks/ipseccheck"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
)

func (a *app) checkIPsecCommand() *cobra.Command {
	var flags probeFlags
	cmd := &cobra.Command{
		Use:   "ipsec",
		Short: "Show whether the traffic between nodes is really encrypted",
		Long: `Run a short-lived pod on each node. It counts the security associations that are up of those
expected, watches the ESP counters and the wire for a few seconds, and reads when the node's
certificate expires. It reads no key. The exit status is 3 if a finding is a blocker or if
IPsec is not in mode Full, and 0 with warnings alone.`,
		Example: "  cnoctl check ipsec\n  cnoctl check ipsec -o json | jq -r '.nodes[].state.certificateExpires'",
		Args:    cobra.NoArgs,
		PreRunE: func(*cobra.Command, []string) error { return flags.parse() },
		RunE: a.Run(func(ctx context.Context, _ []string) error {
			session, err := a.open(ctx)
			if err != nil {
				return err
			}
			survey := ipseccheck.Survey{Options: flags.options, Selector: flags.selector}
			report, err := session.CheckIPsec(ctx, survey, a.probeProgress("Checking IPsec"))
			if err != nil {
				return explainInterrupt(ctx, "IPsec", err)
			}
			return a.verdict(report, report.OK, func(w io.Writer) { ui.PrintIPsec(w, report) })
		}),
	}
	flags.addTo(cmd, "image for the probe pods, with bash, ip, ping, tcpdump and openssl (default: the cluster's OVN-Kubernetes image)",
		"ask only the nodes with these labels")
	return cmd
}
