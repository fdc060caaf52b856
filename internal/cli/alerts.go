package cli

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/hook"
	"github.com/cnoctl/cnoctl/internal/terminal"
)

// interruptGrace is how long the --on-event command may go on after Ctrl-C.
const interruptGrace = time.Second

// alertFlags say how a command that follows a workflow calls for a person.
type alertFlags struct {
	onEvent       shellCommand
	exitOnBlocked bool
}

func (f *alertFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().Var(&f.onEvent, "on-event",
		"while following, run this shell command when the workflow is blocked, waits for you or ends, with the event as JSON on its input")
	cmd.Flags().BoolVar(&f.exitOnBlocked, "exit-on-blocked", false,
		"stop following, with exit status 5, once the workflow is blocked")
}

// shellCommand is a flag that may not be blank, as it would be from a variable that is not set.
type shellCommand string

func (c *shellCommand) String() string { return string(*c) }

func (*shellCommand) Type() string { return "command" }

func (c *shellCommand) Set(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("must be a shell command")
	}
	if *c != "" {
		return errors.New("may be given only once")
	}
	*c = shellCommand(text)
	return nil
}

// notifier passes a workflow's events to the --on-event command. It finds them in
// the readings that are shown, so it does not matter who advances the workflow.
type notifier struct {
	*progress
	command *hook.Command
	events  control.EventFinder
}

// watcher returns what a follower shows its readings to, and a function to call once it has stopped.
func (a *app) watcher(ctx context.Context, p *progress, flags *changeFlags) (control.Watcher, func()) {
	if flags.alerts.onEvent == "" {
		return p, func() {}
	}
	if !flags.wait {
		p.Say("Warning: --on-event ends with this command; for later events run: cnoctl status --watch --on-event COMMAND")
	}
	n := &notifier{progress: p, command: hook.Start(ctx, string(flags.alerts.onEvent))}
	return n, func() {
		patience, stop := context.WithTimeout(ctx, hook.Limit)
		if ctx.Err() != nil {
			stop()
			patience, stop = context.WithTimeout(context.WithoutCancel(ctx), interruptGrace)
		}
		defer stop()
		n.command.Close(patience)
		n.tellFailures(func(line string) { terminal.Line(a.Err, "%s", line) })
	}
}

func (n *notifier) Show(st *control.Status) {
	n.progress.Show(st)
	for _, event := range n.events.Since(st, time.Now()) {
		n.command.Send(event)
	}
	n.tellFailures(n.Say)
}

func (n *notifier) tellFailures(say func(string)) {
	for _, err := range n.command.Failures() {
		say("Warning: the --on-event command failed: " + err.Error())
	}
}
