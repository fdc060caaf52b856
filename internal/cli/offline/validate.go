package offline

import (
	"context"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/config"
)

// ValidateCommand is cnoctl validate.
func ValidateCommand(c *command.Console) *cobra.Command {
	var flags inputFlags
	var strict bool
	var target releaseFlag
	cmd := &cobra.Command{
		Use:   "validate FILE...",
		Short: "Check a configuration file for mistakes and unsafe changes",
		Long: `Check files and folders as one configuration, with no cluster. The verdict is
ok, invalid, unsafe (as a change from --applied) or incomplete (a fragment with
nothing to merge it onto). Anything but ok exits with status 3. An argument is
the same as -f.

If apply can make an unsafe change safely, by a migration, its steps are shown.
A NetworkChange is always made that way, so its verdict is then ok.`,
		Example: `  cnoctl validate network.yaml --host-mtu 1500
  cnoctl validate clusters/prod/ --strict --release 4.18 --platform AWS --host-mtu 9001
  oc -n openshift-network-operator get configmap applied-cluster -o yaml |
    cnoctl validate -f patch.yaml --applied -`,
		Args: func(_ *cobra.Command, args []string) error {
			for _, path := range args {
				if err := flags.files.Set(path); err != nil {
					return err
				}
			}
			if len(flags.files) == 0 {
				return errors.New("give a file or a folder, as an argument or with -f")
			}
			return nil
		},
		RunE: c.Run(func(ctx context.Context, _ []string) error {
			in, err := readInput(ctx, c, &flags)
			if err != nil {
				return err
			}
			result, err := in.verdictWithAsides(string(target))
			if err != nil {
				return err
			}
			failsStrictly := strict && result.Verdict == config.OK && len(result.Warnings) > 0
			if err := c.Result(result, func(w io.Writer) { printVerdict(w, result, failsStrictly) }); err != nil {
				return err
			}
			if result.Verdict == config.OK && !failsStrictly {
				return nil
			}
			return &command.ReportedError{Code: command.ExitRefused}
		}),
	}
	cmd.Flags().VarP(&flags.files, "filename", "f", command.PathsHelp)
	cmd.Flags().BoolVar(&strict, "strict", false, "exit with status 3 on any warning too")
	cmd.Flags().Var(&target, "release", "the cluster's OpenShift release, to refuse the fields and the changes that it lacks")
	return flags.addTo(cmd)
}
