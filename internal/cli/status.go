package cli

import (
	"context"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
)

func (a *app) statusCommand() *cobra.Command {
	var watch bool
	flags := changeFlags{wait: true, watchOnly: true}
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show where the network, its add-ons and their workflows stand",
		Example: "  cnoctl status\n  cnoctl status --watch",
		Args:    cobra.NoArgs,
		RunE: a.Run(func(ctx context.Context, _ []string) error {
			session, err := a.open(ctx)
			if err != nil {
				return err
			}
			st, err := session.Overview(ctx)
			if err != nil {
				return err
			}
			networkUnderWay := st.Workflow != nil && st.Workflow.Resource == "" && !control.Ended(st)
			if watch && networkUnderWay {
				return a.follow(ctx, session, st.Workflow.ID, &flags, func(st *control.Status) any { return st })
			}
			if watch && st.Addons.UnderWay() {
				return a.watchAddons(ctx, session, st, &flags)
			}
			return a.Result(st, func(w io.Writer) { ui.PrintOverview(w, st, time.Now()) })
		}),
	}
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "follow the running workflow to its end")
	cmd.Flags().Var(&flags.timeout, "timeout", "with --watch, stop after this long with exit status 4")
	return cmd
}

// watchAddons follows the add-ons' workflow. Its result is the overview, with the add-ons brought up to date.
func (a *app) watchAddons(ctx context.Context, session *control.Session, overview *control.Status, flags *changeFlags) error {
	ref := control.WorkflowRef{ID: overview.Addons.Workflow.ID, Addons: true}
	return a.followRef(ctx, session, ref, flags, func(st *control.Status) any {
		overview.Addons = st.Addons
		if st.Addons.Plain {
			overview.Workflow = st.Workflow
		}
		return overview
	})
}
