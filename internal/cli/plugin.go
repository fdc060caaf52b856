package cli

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/cnoctl/cnoctl/internal/checks/plugincheck"
	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
)

func (a *app) checkPluginCommand() *cobra.Command {
	var paths command.Paths
	var options plugincheck.Options
	failOn := command.Choice{
		Value:   string(plugincheck.OnAny),
		Options: []string{string(plugincheck.OnMust), string(plugincheck.OnAny), string(plugincheck.OnNotCheckable)},
	}
	cmd := &cobra.Command{
		Use:   "plugin [-f FOLDER]",
		Short: "Check a third-party plugin against OpenShift's 23 requirements",
		Long: `Check a plugin's install manifests with no cluster (-f), or the cluster that runs it.
Nothing is written. Each check passes, fails with its fix, or is not checkable with the reason.
The checks of traffic read the results of pods that you create: see the probes command.

The exit status is 3 if a check fails or a file is broken; --fail-on changes which count.`,
		Example: `  cnoctl check plugin -f manifests/
  cnoctl check plugin -n example-plugin -o json | jq '.checks[] | select(.result == "fail")'`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return fmt.Errorf("unknown command %q; give a folder with -f", args[0])
			}
			for _, namespace := range options.Namespaces {
				if len(validation.IsDNS1123Label(namespace)) > 0 {
					return fmt.Errorf("%q is not the name of a namespace", namespace)
				}
			}
			return nil
		},
		RunE: a.Run(func(ctx context.Context, _ []string) error {
			facts, err := a.pluginFacts(ctx, paths, options)
			if err != nil {
				return err
			}
			report := plugincheck.Judge(facts, plugincheck.Threshold(failOn.Value))
			return a.verdict(report, report.OK, func(w io.Writer) { ui.PrintPluginReport(w, report) })
		}),
	}
	flags := cmd.Flags()
	flags.VarP(&paths, "filename", "f", `a folder or file of install manifests, or "-" for standard input; may be repeated, and no cluster is contacted`)
	flags.StringSliceVarP(&options.Namespaces, "namespace", "n", nil, "the namespaces of the vendor's operator and DaemonSets")
	flags.StringVar(&options.Operator, "operator", "", "the name of the operator's Deployment, where there are several")
	flags.BoolVar(&options.OwnProxy, "own-proxy", false, "the plugin serves Services itself, in place of kube-proxy")
	flags.BoolVar(&options.Joined, "joined", false, "you have joined the probes' isolated namespaces by the vendor's means")
	flags.Var(&failOn, "fail-on", "exit with status 3 when a mandatory check fails, when any fails, or also on a check that could not run")
	cmd.AddCommand(a.probesCommand())
	return cmd
}

func (a *app) pluginFacts(ctx context.Context, paths command.Paths, options plugincheck.Options) (*plugincheck.Facts, error) {
	if len(paths) == 0 {
		session, err := a.open(ctx)
		if err != nil {
			return nil, err
		}
		return plugincheck.Gather(ctx, session.Cluster.Live, options, session.Cluster.Now())
	}
	manifests := plugincheck.NewManifests(options)
	for _, path := range paths {
		var err error
		if command.IsFolder(path) {
			err = manifests.AddFolder(path)
		} else {
			_, err = command.ReadFile(ctx, a.Console, path, func(r io.Reader) (any, error) { return nil, manifests.AddStream(path, r) })
		}
		if err != nil {
			return nil, err
		}
	}
	return manifests.Facts(), nil
}
