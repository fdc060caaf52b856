package safety_test

import (
	"context"
	"errors"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/migrations"
)

// command makes the calls that one of cnoctl's makes with --yes.
type command func(context.Context, *control.Session) error

func nothing(context.Context, *control.Session) error { return nil }

func change(c control.Change) command {
	return func(ctx context.Context, s *control.Session) error {
		p, err := s.Propose(ctx, c)
		switch {
		case err != nil || p.Empty() || p.Running != nil:
			return err
		case p.Obstacles != nil:
			return errors.Join(p.Obstacles, errors.New(p.Obstacles.Details[0]))
		}
		_, err = s.Submit(ctx, p)
		return err
	}
}

func edit(e control.Edit) command { return change(control.Change{Edit: e}) }

func migrateMTU(to uint32) command { return edit(control.SetPodMTU(to)) }

func setIPsec(to operv1.IPsecMode) command { return edit(control.SetIPsec(to, false)) }

// jumboFrames raises the hosts' MTU to 9000: by MachineConfig if there is an interface, else by the administrator's hand.
func jumboFrames(device string) control.Change {
	return control.Change{Edit: control.SetPodMTU(8900), Hosts: migrations.Uplink{Interface: device, MTU: 9000}}
}

func fewestReboots(c control.Change) control.Change {
	c.FewestReboots = true
	return c
}

func approve(ctx context.Context, s *control.Session) error {
	p, err := s.ProposeApproval(ctx, control.Change{})
	switch {
	case err != nil || p == nil:
		return err
	case p.Obstacles != nil:
		return p.Obstacles
	}
	return s.Approve(ctx, p.Running.ID, false)
}

func abort(ctx context.Context, s *control.Session) error {
	p, err := s.ProposeAbort(ctx)
	if err == nil && p != nil && p.Running == nil {
		_, err = s.Abort(ctx, p)
	}
	return err
}

// onRunning is a command that has nothing to do unless a workflow is under way.
func onRunning(do func(context.Context, *control.Session, *control.Workflow) error) command {
	return func(ctx context.Context, s *control.Session) error {
		st, err := s.Status(ctx)
		if err != nil || st.Workflow == nil || control.Ended(st) || !st.Workflow.Record.Approved {
			return err
		}
		return do(ctx, s, st.Workflow)
	}
}

var pause = onRunning(func(ctx context.Context, s *control.Session, w *control.Workflow) error { return s.Pause(ctx, w.ID) })

// resumeAt lifts a pause, puts back a step that was taken out, and lets the given step start or go on.
func resumeAt(step int) command {
	return onRunning(func(ctx context.Context, s *control.Session, w *control.Workflow) error {
		if w.Blocked != nil && w.Blocked.Cause == "Interrupted" {
			// It makes one try, as the cluster stands still meanwhile.
			once, stop := context.WithCancel(ctx)
			stop()
			if err := s.Restore(once, w.ID); err != nil && !errors.Is(err, context.Canceled) {
				return err
			}
		}
		if w.Paused == nil && !control.AwaitsResume(w.Record) {
			return nil
		}
		if control.HeldAfterPool(w.Record) && (step == 0 || step == w.Step) {
			return s.ReleasePool(ctx, w.Record)
		}
		return s.Release(ctx, w.ID, step)
	})
}

var resume = resumeAt(0)

// proposesNothing reports whether a command with this edit would say that there is nothing to do.
func (w *world) proposesNothing(e control.Edit) (empty bool) {
	must(w.t, w.try(func(ctx context.Context, s *control.Session) error {
		p, err := s.Propose(ctx, control.Change{Edit: e})
		empty = err == nil && p.Empty()
		return err
	}))
	return empty
}
