package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// probeFlags are those of every check that runs pods on the nodes.
type probeFlags struct {
	options  nodetask.Options
	selector labels.Selector

	selectorText string
	nodeTimeout  command.DurationFlag
}

func (f *probeFlags) addTo(cmd *cobra.Command, imageUsage, selectorUsage string) {
	f.nodeTimeout = command.DurationFlag(nodetask.DefaultNodeTimeout)
	cmd.Flags().StringVar(&f.options.Image, "image", "", imageUsage)
	cmd.Flags().StringVarP(&f.selectorText, "selector", "l", "", selectorUsage)
	cmd.Flags().Var(&f.nodeTimeout, "node-timeout", "how long each probe pod has to answer")
}

func (f *probeFlags) parse() (err error) {
	if f.nodeTimeout == 0 {
		return errors.New("--node-timeout must be above zero")
	}
	f.options.NodeTimeout = time.Duration(f.nodeTimeout)
	f.selector, err = labels.Parse(f.selectorText)
	if err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	return nil
}

// probeProgress says at most every ten seconds how far a check has come.
func (a *app) probeProgress(doing string) func(nodetask.Progress) {
	var said time.Time
	return func(p nodetask.Progress) {
		if time.Since(said) > 10*time.Second {
			said = time.Now()
			terminal.Line(a.Err, "%s %s: answers from %d of %s", said.Format(time.DateTime), doing, p.Done, terminal.Count(p.Total, "pod"))
		}
	}
}

func explainInterrupt(ctx context.Context, check string, err error) error {
	interrupted := ctx.Err() != nil && errors.Is(err, context.Canceled)
	if interrupted && !errors.Is(err, nodetask.ErrPodsLeft) {
		return fmt.Errorf("the %s check was interrupted; its pods are removed", check)
	}
	return err
}
