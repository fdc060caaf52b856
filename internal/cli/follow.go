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
	"github.com/cnoctl/cnoctl/internal/driver/stock"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/machine"
)

const (
	carryOnHint = "carry on with: cnoctl resume"
	watchHint   = "follow it with: cnoctl status --watch"
)

// presenter makes a command's JSON result of the last status.
type presenter func(*control.Status) any

func planAndWorkflow(plan ui.Plan) presenter {
	return func(st *control.Status) any { return changeResult{Plan: plan, Workflow: st.Workflow} }
}

// bounded ends the context after --timeout, if that was given.
func (f *changeFlags) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	if f.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Duration(f.timeout))
}

// follow is followRef for a workflow of the network.
func (a *app) follow(ctx context.Context, session *control.Session, id string, flags *changeFlags, present presenter) error {
	return a.followRef(ctx, session, control.WorkflowRef{ID: id}, flags, present)
}

// followRef shows a workflow's progress, then prints the result, and returns the error that decides the exit code.
func (a *app) followRef(
	ctx context.Context, session *control.Session, ref control.WorkflowRef, flags *changeFlags, present presenter,
) error {
	waiting, stop := flags.bounded(ctx)
	defer stop()
	until := control.Ended
	if !flags.wait {
		until = control.UnderWay
	}
	progress := a.newProgress(ref)
	watcher, finishEvents := a.watcher(ctx, progress, flags)
	defer finishEvents()
	st, err := session.Follow(waiting, control.Following{
		Workflow: ref, Until: until, UntilBlocked: flags.alerts.exitOnBlocked, Drive: !flags.watchOnly, Watcher: watcher,
	})
	progress.Close()
	if err != nil && waiting.Err() == nil {
		return progress.stoppedBy(err)
	}
	if err != nil {
		return a.stoppedWaiting(ctx, session, ref, st, present)
	}
	var lastCheck error
	if control.Ended(st) && st.Workflow.Phase == machine.Succeeded {
		lastCheck = a.checkAfter(ctx, session, flags.checks)
	}
	if err := st.Workflow.AddCommit(flags.direct); err != nil {
		return err
	}
	if err := a.Result(present(st), func(w io.Writer) { ui.PrintOutcome(w, st, time.Now()) }); err != nil {
		return err
	}
	if err := outcomeError(st, flags); err != nil {
		return err
	}
	switch {
	case !control.Ended(st):
		terminal.Line(a.Err, "%s", carryOn(ctx, session, st))
	case st.Degraded != "":
		// A broken additional network holds no workflow up, so the outcome does not show it.
		terminal.Line(a.Err, "Warning: the operator is degraded: %s", st.Degraded)
	case st.Addons != nil && st.Addons.Degraded != "":
		terminal.Line(a.Err, "Warning: the add-ons are degraded: %s", st.Addons.Degraded)
	}
	return lastCheck
}

// outcomeError maps where a followed workflow stands to the error that gives the exit code; nil for 0.
func outcomeError(st *control.Status, flags *changeFlags) error {
	wf := st.Workflow
	switch {
	case wf == nil:
		return nil
	case flags.alerts.exitOnBlocked && control.Blocked(st):
		return &command.BlockedError{Err: fmt.Errorf("%s; next: %s", wf.Blocked.Message, wf.Blocked.Next)}
	case control.Stuck(st):
		return fmt.Errorf("%s; next: %s", wf.Blocked.Message, wf.Blocked.Next)
	case flags.wait && control.AwaitsResume(wf.Record):
		return &command.UnderWayError{Err: fmt.Errorf("%s; next: %s", wf.Blocked.Message, wf.Blocked.Next)}
	case !wf.Phase.Ended():
		return nil
	case wf.Phase == machine.Rejected:
		return &control.Refused{Reason: "workflow " + wf.ID + " was rejected, and nothing was changed"}
	case wf.Phase != cmp.Or(flags.wanted, machine.Succeeded):
		return fmt.Errorf("workflow %s ended as %s; see where the cluster stands with: cnoctl status", wf.ID, wf.Phase)
	}
	return nil
}

// stoppedWaiting prints the last status after a timeout or an interrupt.
func (a *app) stoppedWaiting(
	ctx context.Context, session *control.Session, ref control.WorkflowRef, st *control.Status, present presenter,
) error {
	why := "timed out."
	if ctx.Err() != nil {
		why = "interrupted."
	} else if st == nil {
		st, _ = session.StatusOf(ctx, ref) // there is no other status to show
	}
	if st == nil {
		return &command.UnderWayError{Err: errors.New(why + " The workflow is on record, and nodes may go on rebooting; see: cnoctl status")}
	}
	// The last reading was made while this process still advanced the workflow.
	if stock.IsThisProcess(st.Runner) {
		st.Runner = ""
	}
	st.Cluster = cmp.Or(st.Cluster, a.cluster)
	if err := a.Result(present(st), func(w io.Writer) { ui.PrintFollowed(w, st, time.Now()) }); err != nil {
		return err
	}
	return &command.UnderWayError{Err: errors.New(why + " " + carryOn(ctx, session, st))}
}

// carryOn says what becomes of a followed workflow now that this process has let go of it.
func carryOn(ctx context.Context, session *control.Session, st *control.Status) string {
	if st.Addons != nil {
		if st.Workflow != nil && st.Workflow.Paused != nil {
			return "The workflow is paused; next: " + st.Workflow.Paused.Next
		}
		return "The operator carries on; " + watchHint
	}
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer stop()
	runner, err := session.Runner(ctx)
	if err != nil {
		return "The workflow is on record, and the cluster does not say who advances it; " + carryOnHint
	}
	if runner != "" {
		return "The workflow goes on, advanced by " + runner + "; " + watchHint
	}
	return unattended(st.Workflow)
}
