package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/gather"
	"github.com/cnoctl/cnoctl/internal/cli/rehearsal"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// originalFlags name the cluster that a sandbox is to copy.
type originalFlags struct{ folder, context string }

func (f *originalFlags) addTo(flags *pflag.FlagSet) {
	flags.StringVar(&f.folder, "from", "", "copy the cluster in this `folder`, from cnoctl gather or must-gather")
	flags.StringVar(&f.context, "from-context", "", "copy the cluster of the context with this `name`, which is only read")
}

func (f *originalFlags) given() bool { return f.folder != "" || f.context != "" }

func (f *originalFlags) check(flags *pflag.FlagSet) error {
	switch {
	case flags.Changed("from") && flags.Changed("from-context"):
		return &command.UsageError{Err: errors.New("give either --from or --from-context")}
	case !f.given() && (flags.Changed("from") || flags.Changed("from-context")):
		return &command.UsageError{Err: errors.New("--from needs a folder, and --from-context a context's name")}
	case !f.given():
		return nil
	}
	for _, name := range []string{"masters", "workers", "pool", "release", "platform", "config"} {
		if flags.Changed(name) {
			return &command.UsageError{Err: fmt.Errorf("a copy takes that from its original, so it cannot have --%s", name)}
		}
	}
	if f.context != "" {
		return refuseOtherConnections(flags, "from-context")
	}
	return nil
}

func (a *app) copyOriginal(ctx context.Context, from originalFlags, opts *rehearsal.Options) error {
	original, err := a.readOriginal(ctx, from)
	if err != nil {
		return err
	}
	if opts.Copy, err = rehearsal.CopyOf(original, opts.Cluster); err != nil {
		return fmt.Errorf("copying %s: %w", cmp.Or(from.folder, from.context), err)
	}
	opts.Cluster, opts.Operator = opts.Copy.Cluster, cmp.Or(opts.Operator, opts.Copy.Operator)
	return nil
}

func (a *app) readOriginal(ctx context.Context, from originalFlags) (*gather.Outline, error) {
	if from.folder != "" {
		return gather.OutlineOfFolder(ctx, from.folder)
	}
	config, err := a.contextConfig(from.context)
	if err != nil {
		return nil, err
	}
	c, err := cluster.ConnectUntil(ctx, config)
	if err != nil {
		return nil, err
	}
	return gather.OutlineOfCluster(ctx, c.Live)
}

func (a *app) describeCopy(opts rehearsal.Options) {
	if opts.Copy == nil {
		return
	}
	layout := opts.Cluster.Layout
	terminal.Line(a.Err, "copying OpenShift %s on platform %s, with %s and %s", opts.Cluster.Version, opts.Cluster.Platform,
		terminal.Count(len(layout.Nodes), "node"), terminal.Count(len(layout.Pools), "pool"))
	for _, what := range opts.Copy.LeftOut {
		terminal.Line(a.Err, "left out: %s", what)
	}
	if opts.RebootsToInstall() {
		terminal.Line(a.Err, "the nodes reboot once, for IPsec, before the copy is ready")
	}
}
