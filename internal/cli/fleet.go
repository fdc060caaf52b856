package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/spf13/pflag"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
)

// memberTimeout is how long one cluster of a fleet may take by default.
const memberTimeout = 20 * time.Second

func checkFleetFlags(flags *pflag.FlagSet) error {
	if flags.Changed("watch") {
		return &command.UsageError{Err: errors.New("--watch follows one cluster, so it cannot go with --contexts")}
	}
	return refuseOtherConnections(flags, "contexts")
}

func (a *app) showFleet(ctx context.Context, glob string, timeout time.Duration, exitCode bool) error {
	contexts, err := a.contextsMatching(glob)
	if err != nil {
		return err
	}
	fleet, err := control.ReadFleet(ctx, contexts, cmp.Or(timeout, memberTimeout), a.statusOfContext)
	if err != nil {
		return err
	}
	if err := a.Result(fleet, func(w io.Writer) { ui.PrintFleet(w, fleet) }); err != nil {
		return err
	}
	switch {
	case fleet.Unread() == len(contexts):
		return errors.New("no cluster could be read")
	case exitCode && fleet.NeedsPerson():
		return &command.ReportedError{Code: command.ExitNeedsPerson}
	}
	return nil
}

func (a *app) statusOfContext(ctx context.Context, name string) (*control.Status, error) {
	config, err := a.contextConfig(name)
	if err != nil {
		return nil, err
	}
	if plugin := config.ExecProvider; plugin != nil {
		plugin.StdinUnavailable, plugin.StdinUnavailableMessage = true, "several clusters are being read at once"
	}
	session, err := control.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	return session.Overview(ctx)
}
