package offline

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/config"
)

// ValidateCommand is cnoctl validate.
func ValidateCommand(c *command.Console) *cobra.Command {
	var flags inputFlags
	cmd := &cobra.Command{
		Use:   "validate -f FILE",
		Short: "Judge a configuration file, with no cluster",
		Long: `Judge a file offline: ok, invalid, unsafe (as a change from --applied) or
incomplete (a fragment with nothing to merge it onto). Anything but ok exits with status 3.`,
		Example: `  cnoctl validate -f network.yaml --host-mtu 1500
  oc -n openshift-network-operator get configmap applied-cluster -o yaml |
    cnoctl validate -f patch.yaml --applied -`,
		Args: cobra.NoArgs,
		RunE: c.Run(func(ctx context.Context, _ []string) error {
			in, err := readInput(ctx, c, &flags)
			if err != nil {
				return err
			}
			result := in.judge()
			text := func(w io.Writer) { printVerdict(w, result) }
			if err := c.Result(in.withAddons(result), text); err != nil {
				return err
			}
			if result.Verdict == config.OK {
				return nil
			}
			return &command.ReportedError{Code: command.ExitRefused}
		}),
	}
	command.AddFileFlag(cmd, &flags.file)
	return flags.addTo(cmd)
}
