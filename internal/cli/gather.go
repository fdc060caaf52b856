package cli

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/gather"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

func (a *app) gatherCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use:   "gather --dir DIR",
		Short: "Save the network's state for a support case",
		Long: `Save the network's configuration, workflows, pools, nodes, workloads and events
in must-gather's layout. It reads no Secret and no log, redacts the credentials
that other objects hold, and writes nothing to the cluster. What you may not
read is listed and left out.`,
		Example: "  cnoctl gather --dir case-1234",
		Args:    cobra.NoArgs,
		RunE:    a.Run(func(ctx context.Context, _ []string) error { return a.gather(ctx, dir) }),
	}
	cmd.Flags().StringVar(&dir, "dir", "", "the folder to write, which must be new or empty")
	cobra.CheckErr(cmd.MarkFlagRequired("dir"))
	return cmd
}

func (a *app) gather(ctx context.Context, dir string) error {
	if dir == "" {
		return &command.UsageError{Err: errors.New("--dir must name a folder")}
	}
	folder, err := gather.NewFolder(dir)
	if errors.Is(err, gather.ErrNotEmpty) {
		return &control.Refused{Reason: err.Error()}
	}
	if err != nil {
		return err
	}
	config, err := a.restConfig()
	if err != nil {
		return err
	}
	result, err := gatherInto(ctx, config, folder)
	if err != nil {
		return err
	}
	return a.Result(result, func(w io.Writer) {
		for _, unread := range result.Unread {
			terminal.Line(w, "Not read: %s: %s", unread.What, unread.Error)
		}
		terminal.Line(w, "Saved %s in %s. It holds addresses and names, so look through it before you send it.",
			terminal.Count(result.Objects, "object"), dir)
	})
}

func gatherInto(ctx context.Context, config *rest.Config, folder *gather.Folder) (*gather.Result, error) {
	began := time.Now()
	c, err := cluster.ConnectUntil(ctx, config)
	if err != nil {
		return nil, err
	}
	// A cluster that is too broken for a session is the one that support most needs to see.
	session, attachErr := control.Attach(ctx, c, config)
	if kube.Unreachable(attachErr) || apierrors.IsUnauthorized(attachErr) {
		return nil, attachErr
	}
	result, err := gather.Objects(ctx, c.Live, folder)
	if err != nil {
		return nil, err
	}
	report := func(name string, value any, readErr error) error {
		if readErr == nil {
			return folder.Report(name, value)
		}
		result.Miss("cnoctl "+name, readErr)
		return nil
	}
	if attachErr != nil {
		result.Miss("cnoctl status and history", attachErr)
	} else {
		st, statusErr := session.Overview(ctx)
		history, historyErr := session.History(ctx)
		err = errors.Join(report("status", st, statusErr), report("history", history, historyErr))
	}
	return result, errors.Join(err, folder.Report("gather", result), folder.Stamp(began, time.Now()))
}
