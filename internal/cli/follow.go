package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cnoctl/cnoctl/internal/cli/command"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/machine"
)

const carryOnHint = "carry on with: cnoctl resume"

// bounded ends the context after --timeout, if that was given.
func (f *changeFlags) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if f.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Duration(f.timeout))
}

// follow shows a workflow's progress, then prints the result that present makes of its last status.
func (a *app) follow(ctx context.Context, session *control.Session, id string, flags *changeFlags, present func(*control.Status) any) error {
	waiting, stop := flags.bounded(ctx)
	defer stop()
	until := control.Ended
	if !flags.wait {
		until = control.UnderWay
	}
	progress := a.newProgress(id, carryOnHint)
	st, err := session.Follow(waiting, control.Following{ID: id, Until: until, Drive: !flags.watchOnly, Watcher: progress})
	progress.Close()
	if err != nil && waiting.Err() == nil {
		return progress.stoppedBy(err)
	}
	if err != nil {
		return a.stoppedWaiting(ctx, session, st, present)
	}
	var lastCheck error
	if st.Workflow.Phase == machine.Succeeded {
		lastCheck = a.checkAfter(ctx, session, flags.checks)
	}
	if err := a.Result(present(st), func(w io.Writer) { terminal.Line(w, "%s", ui.Outcome(st, time.Now())) }); err != nil {
		return err
	}
	switch phase := st.Workflow.Phase; {
	case control.Stuck(st):
		return fmt.Errorf("%s; next: %s", st.Workflow.Blocked.Message, st.Workflow.Blocked.Next)
	case flags.wait && control.AwaitsResume(st.Workflow.Record):
		return &command.UnderWayError{Err: fmt.Errorf("%s; next: %s", st.Workflow.Blocked.Message, st.Workflow.Blocked.Next)}
	case !phase.Ended():
		terminal.Line(a.Err, "%s", carryOn(ctx, session))
	case phase == machine.Rejected:
		return &control.Refused{Reason: "workflow " + id + " was rejected, and nothing was applied"}
	case phase != cmp.Or(flags.wanted, machine.Succeeded):
		return fmt.Errorf("workflow %s ended as %s; see where the cluster stands with: cnoctl status", id, phase)
	case st.Degraded != "":
		// A broken additional network holds no workflow up, so the outcome does not show it.
		terminal.Line(a.Err, "Warning: the operator is degraded: %s", st.Degraded)
	}
	return lastCheck
}

// stoppedWaiting prints the last status after a timeout or an interrupt.
func (a *app) stoppedWaiting(ctx context.Context, session *control.Session, st *control.Status, present func(*control.Status) any) error {
	why := "timed out."
	if ctx.Err() != nil {
		why = "interrupted."
	} else if st == nil {
		st, _ = session.Status(ctx) // there is no other status to show
	}
	if st == nil {
		return &command.UnderWayError{Err: errors.New(why + " The workflow keeps its place; see: cnoctl status")}
	}
	if err := a.Result(present(st), func(w io.Writer) { ui.PrintStatus(w, st, time.Now()) }); err != nil {
		return err
	}
	return &command.UnderWayError{Err: errors.New(why + " " + carryOn(ctx, session))}
}

// carryOn says what becomes of the workflow now that this process has let go of it.
func carryOn(ctx context.Context, session *control.Session) string {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer stop()
	runner, err := session.Runner(ctx)
	if err != nil {
		return "The workflow is on record, and the cluster does not say who advances it; " + carryOnHint
	}
	if runner != "" {
		return "The workflow goes on, advanced by " + runner + "; follow it with: cnoctl status --watch"
	}
	return "The workflow holds its place, and no further step starts until you run: cnoctl resume"
}
