package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/phases"
)

// scheduleFlags say when pools may run. A list is nil unless its flag was given.
type scheduleFlags struct {
	order, holdAfter, windows []string
	nodeTime                  command.DurationFlag
	// These belong to pause, resume and abort.
	pool, reason shortText
	now          bool
}

func (f *scheduleFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&f.order, "pool-order", nil,
		"in each round of reboots, take these machine config `pools` one after the other; the others go last, together")
	cmd.Flags().StringSliceVar(&f.holdAfter, "hold-after", nil,
		"in each round, pause after these `pools` of --pool-order until you run cnoctl resume")
	cmd.Flags().StringArrayVar(&f.windows, "window", nil,
		"reboot only in this `window`, written '[POOL=]DAYS HH:MM-HH:MM [ZONE]'; may be repeated")
	cmd.Flags().Var(&f.nodeTime, "node-time",
		"how long one node takes to drain and reboot (default: as in the last rollout, else "+
			schedule.Length(schedule.DefaultNodeTime)+")")
}

func (f *scheduleFlags) addSteeringTo(cmd *cobra.Command, poolUsage string) {
	cmd.Flags().Var(&f.pool, "pool", poolUsage)
	f.addReasonTo(cmd)
}

func (f *scheduleFlags) addReasonTo(cmd *cobra.Command) {
	cmd.Flags().Var(&f.reason, "reason", "say why, for the record")
}

// asked is the part of a schedule that the flags give.
func (f *scheduleFlags) asked() machine.Schedule { return f.over(machine.Schedule{}) }

// over lays the flags over a schedule that a change has already.
func (f *scheduleFlags) over(s machine.Schedule) machine.Schedule {
	if f.now {
		return control.NoSchedule()
	}
	if f.order != nil {
		s.Order = f.order
	}
	if f.holdAfter != nil {
		s.HoldAfter = f.holdAfter
	}
	if f.windows != nil {
		s.Windows = f.windows
	}
	s.NodeTime = cmp.Or(time.Duration(f.nodeTime), s.NodeTime)
	return s
}

func (f *scheduleFlags) refuseForAddons() error {
	if reflect.ValueOf(*f).IsZero() {
		return nil
	}
	return &control.Refused{Reason: "a change of add-ons reboots no node, so it takes none of " +
		"--pool-order, --hold-after, --window, --node-time, --pool, --reason and --now"}
}

// shortText is a flag whose value is stored in the workflow. An empty one, as from an unset variable, is a mistake.
type shortText string

func (t *shortText) String() string { return string(*t) }

func (*shortText) Type() string { return "string" }

func (t *shortText) Set(text string) error {
	const longest = 253
	text = strings.TrimSpace(text)
	if text == "" || len(text) > longest || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		return fmt.Errorf("must be one line of 1 to %d bytes", longest)
	}
	*t = shortText(text)
	return nil
}

func (a *app) pausePool(ctx context.Context, session *control.Session, st *control.Status, flags *changeFlags) error {
	w, pool := st.Workflow.Record, string(flags.schedule.pool)
	if err := session.CheckPool(ctx, w, pool); err != nil {
		return err
	}
	if flags.dryRun {
		terminal.Line(a.Prose(), "Plan: pause pool %s in workflow %s (%s)", pool, w.ID, st.Workflow.Message)
		return a.Result(st, printDryRun)
	}
	if err := session.PausePool(ctx, w.ID, pool); err != nil {
		return err
	}
	st, err := session.Status(ctx)
	if err != nil {
		return err
	}
	return a.Result(st, func(w io.Writer) { ui.PrintStatus(w, st, time.Now()) })
}

// resumeRunning checks what resume is asked to change in a workflow, and then picks it up.
func (a *app) resumeRunning(ctx context.Context, session *control.Session, w *store.Workflow, flags *changeFlags) error {
	if pool := flags.schedule.pool; pool != "" {
		if err := session.CheckPool(ctx, w, string(pool)); err != nil {
			return err
		}
	}
	proposal, err := session.ProposeResume(ctx, w, flags.into(control.Change{}))
	if err != nil {
		return err
	}
	return a.carryOut(ctx, session, proposal, flags)
}

// unattended says what goes on in a workflow that nobody advances. The MCO needs no runner to finish a round.
func unattended(wf *control.Workflow) string {
	const noStep = "no further step starts until you run: cnoctl resume"
	if wf == nil {
		return "The workflow holds its place, and " + noStep
	}
	w := wf.Record
	step := w.Plan.Steps[w.Step-1]
	inRound := step.Reboots && !step.ManualReboot && w.Phase.StepBegun()
	switch {
	case control.InLiveStep(w):
		return "The pods and the pools stay as they are, and nothing goes on until you run: cnoctl resume"
	case !inRound || w.Paused != nil:
		return "The workflow holds its place, and " + noStep
	case w.Blocked != nil && names.RequestedHold(w.Blocked.Cause):
		return "No node is rebooting, and none starts until you run: " + w.Blocked.Next
	case len(w.Schedule.Windows) > 0:
		return "Nodes that have begun will finish, and a pool without a window goes on if it is running. " +
			"No window opens, and " + noStep
	case (phases.Task{Workflow: w}).HoldsPools():
		return "Nodes that have begun will finish. The pools may stay paused, and " + noStep
	case w.Schedule.Paces():
		return "The pool whose turn it is goes on rebooting; to stop that, run: cnoctl pause. No further pool and " + noStep
	}
	return "Nodes go on rebooting until this round is over; to stop that, run: cnoctl pause. After the round, " + noStep
}
