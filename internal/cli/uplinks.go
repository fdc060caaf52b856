package cli

import (
	"context"
	"strings"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/uplink"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// interfaceFlag is --interface, which repeats. An empty value adds nothing.
type interfaceFlag []string

func (*interfaceFlag) Type() string { return "string" }

func (f *interfaceFlag) String() string { return strings.Join(*f, " ") }

func (f *interfaceFlag) Set(text string) error {
	if text != "" {
		*f = append(*f, text)
	}
	return nil
}

func (f *interfaceFlag) choices() (choices []uplink.Choice) {
	for _, text := range *f {
		choices = append(choices, uplink.ParseChoice(text))
	}
	return choices
}

// surveyUplinks gives a change of the hosts' MTU each node's devices, if pods may be run to read them.
func (a *app) surveyUplinks(ctx context.Context, session *control.Session, change *control.Change, flags *changeFlags) error {
	change.DryRun = flags.dryRun
	if !change.MeasuresHosts() {
		return nil
	}
	// Someone who reattaches needs no new plan.
	busy, err := session.Busy(ctx)
	if err != nil {
		return err
	}
	if busy {
		return nil
	}
	if err := session.CheckFigures(ctx, *change); err != nil {
		return err
	}
	var options nodetask.Options
	if flags.checks != nil {
		options.Image = flags.checks.image
	}
	measured, whyNot, err := session.SurveyUplinks(ctx, options, func() {
		terminal.Line(a.Prose(), "Reading the devices under br-ex, with a short-lived pod on each node.")
	})
	if whyNot != "" {
		terminal.Line(a.Prose(), "The devices under br-ex are known only as far as NMState reports them: %s.", whyNot)
	}
	change.Survey = measured
	return err
}
