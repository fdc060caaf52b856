package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cnoctl/cnoctl/internal/checks/plugincheck"
	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
)

func (a *app) checkPluginCommand() *cobra.Command {
	var path string
	var options plugincheck.Options
	failOn := command.Choice{
		Value:   string(plugincheck.OnAny),
		Options: []string{string(plugincheck.OnMust), string(plugincheck.OnAny), string(plugincheck.OnNotCheckable)},
	}
	cmd := &cobra.Command{
		Use:   "plugin [-f FOLDER]",
		Short: "Say whether a third-party network plugin meets OpenShift's 23 requirements",
		Long: `Judge a plugin's install manifests with no cluster (-f), or the cluster that runs it.
Nothing is written. Each check passes, fails with its fix, or is not checkable with the reason.
The checks of traffic read the results of pods that you create: see the probes command.

The exit status is 3 if a check fails or a file is broken; --fail-on moves that line.`,
		Example: `  cnoctl check plugin -f manifests/
  cnoctl check plugin -n example-plugin -o json | jq '.checks[] | select(.result == "fail")'`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unknown command %q; give a folder with -f", args[0])
			}
			// An unset variable in a script must not turn into a check of some cluster.
			if cmd.Flags().Changed("filename") && path == "" {
				return errors.New("-f is empty; give a folder")
			}
			for _, namespace := range options.Namespaces {
				if len(validation.IsDNS1123Label(namespace)) > 0 {
					return fmt.Errorf("%q is not the name of a namespace", namespace)
				}
			}
			return nil
		},
		RunE: a.Run(func(ctx context.Context, _ []string) error {
			facts, err := a.pluginFacts(ctx, path, options)
			if err != nil {
				return err
			}
			report := plugincheck.Judge(facts, plugincheck.Threshold(failOn.Value))
			return a.verdict(report, report.OK, func(w io.Writer) { ui.PrintPluginReport(w, report) })
		}),
	}
	flags := cmd.Flags()
	flags.StringVarP(&path, "filename", "f", "", `a folder or file of install manifests, or "-" for standard input; no cluster is contacted`)
	flags.StringSliceVarP(&options.Namespaces, "namespace", "n", nil, "the namespaces of the vendor's operator and DaemonSets")
	flags.StringVar(&options.Operator, "operator", "", "the name of the operator's Deployment, where there are several")
	flags.BoolVar(&options.OwnProxy, "own-proxy", false, "the plugin serves Services itself, in place of kube-proxy")
	flags.BoolVar(&options.Joined, "joined", false, "you have joined the probes' isolated namespaces by the vendor's means")
	flags.Var(&failOn, "fail-on", "exit with status 3 on a failed must, on any failure, or also on a check that could not run")
	cmd.AddCommand(a.probesCommand())
	return cmd
}

func (a *app) pluginFacts(ctx context.Context, path string, options plugincheck.Options) (*plugincheck.Facts, error) {
	if path == "" {
		session, err := a.open(ctx)
		if err != nil {
			return nil, err
		}
		return plugincheck.Gather(ctx, session.Cluster.Live, options, session.Cluster.Now())
	}
	info, statErr := os.Stat(path) // reading the file reports that error
	isFolder := path != "-" && statErr == nil && info.IsDir()
	if !isFolder {
		return command.ReadFile(ctx, a.Console, path, func(r io.Reader) (*plugincheck.Facts, error) {
			return plugincheck.ReadStream(path, r, options)
		})
	}
	facts, err := plugincheck.ReadFolder(path, options)
	if errors.Is(err, plugincheck.ErrTooLarge) {
		return nil, &control.Refused{Reason: err.Error()}
	}
	return facts, err
}
