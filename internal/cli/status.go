package cli

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
)

func (a *app) statusCommand() *cobra.Command {
	var watch, exitCode bool
	var contexts string
	flags := changeFlags{wait: true, watchOnly: true}
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the network's health, and any change that is under way",
		Example: "  cnoctl status\n  cnoctl status --watch\n  cnoctl status --contexts 'prod-*'",
		Args:    cobra.NoArgs,
	}
	cmd.RunE = a.Run(func(ctx context.Context, _ []string) error {
		if !watch && flags.alerts != (alertFlags{}) {
			return &command.UsageError{Err: errors.New("--on-event and --exit-on-blocked need --watch")}
		}
		if cmd.Flags().Changed("contexts") {
			if err := checkFleetFlags(cmd.Flags()); err != nil {
				return err
			}
			return a.showFleet(ctx, contexts, time.Duration(flags.timeout), exitCode)
		}
		flags.alerts.exitOnBlocked = flags.alerts.exitOnBlocked || exitCode
		st, err := a.showStatus(ctx, watch, &flags)
		if err == nil && exitCode && control.NeedsPerson(st) {
			return &command.ReportedError{Code: command.ExitNeedsPerson}
		}
		return err
	})
	flags.alerts.addTo(cmd)
	cmd.Flags().BoolVar(&exitCode, "exit-code", false, "exit with status 5 if the verdict is Blocked or Degraded")
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "follow the running workflow to its end")
	cmd.Flags().StringVar(&contexts, "contexts", "", "show a row for each context of the kubeconfig that matches this `glob`")
	cmd.Flags().Var(&flags.timeout, "timeout",
		"with --watch, stop after this long with exit status 4; with --contexts, how long a cluster may take ("+memberTimeout.String()+" unless given)")
	return cmd
}

// showStatus returns the last status that it has shown.
func (a *app) showStatus(ctx context.Context, watch bool, flags *changeFlags) (*control.Status, error) {
	session, err := a.open(ctx)
	if err != nil {
		return nil, err
	}
	st, err := session.Overview(ctx)
	if err != nil {
		return nil, err
	}
	networkUnderWay := st.Workflow != nil && st.Workflow.Resource == "" && !control.Ended(st)
	switch {
	case watch && networkUnderWay:
		err = a.follow(ctx, session, st.Workflow.ID, flags, func(last *control.Status) any {
			last.Cluster, st = st.Cluster, last
			return last
		})
	case watch && st.Addons.UnderWay():
		err = a.watchAddons(ctx, session, st, flags)
	default:
		err = a.Result(st, func(w io.Writer) { ui.PrintOverview(w, st, time.Now()) })
	}
	return st, err
}

// watchAddons follows the add-ons' workflow. Its result is the overview, with the add-ons brought up to date.
func (a *app) watchAddons(ctx context.Context, session *control.Session, overview *control.Status, flags *changeFlags) error {
	ref := control.WorkflowRef{ID: overview.Addons.Workflow.ID, Addons: true}
	return a.followRef(ctx, session, ref, flags, func(st *control.Status) any {
		overview.Addons = st.Addons
		if st.Addons.Plain {
			overview.Workflow = st.Workflow
		}
		overview.Judge()
		return overview
	})
}
