package control

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/client-go/util/retry"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// SteersAddons reports whether pause, resume and abort mean the add-ons' workflow where the user has not said.
// They do on plain Kubernetes, and where that workflow is the only one under way.
func (s *Session) SteersAddons(ctx context.Context) (bool, error) {
	c, err := addons.Open(s.Cluster)
	if err != nil {
		return false, err
	}
	if !c.Platform.OpenShift {
		return true, nil
	}
	// If either record cannot be read, the network is meant: its command reports its own faults, and needs no add-ons.
	network, networkErr := s.Cluster.Store.Open(ctx)
	networkIdle := networkErr == nil && network.Running() == nil && config.MTUMigration(network.Applied) == nil
	if !networkIdle {
		return false, nil
	}
	records, addonsErr := c.Records(ctx)
	return addonsErr == nil && records.Running() != nil, nil
}

// RunningAddons is the add-ons' running workflow, as the user is shown it.
type RunningAddons struct {
	Workflow *Workflow

	session *Session
	client  *addons.Client
	view    *addons.View
}

// RunningAddons returns nil if no workflow of the add-ons is under way.
func (s *Session) RunningAddons(ctx context.Context) (*RunningAddons, error) {
	c, err := addons.Open(s.Cluster)
	if err != nil {
		return nil, err
	}
	v, err := c.Read(ctx)
	if err != nil {
		return nil, s.explainForbiddenAddons(ctx, err)
	}
	if v.Damage != nil {
		return nil, v.Damage
	}
	if v.Records.Running() == nil {
		return nil, nil
	}
	owner, err := c.Owner(ctx)
	if err != nil {
		return nil, s.explainForbiddenAddons(ctx, err)
	}
	if obstacle := owner.Obstacle(c.Platform); obstacle != "" {
		return nil, &Refused{Reason: obstacle}
	}
	return &RunningAddons{Workflow: addonsWorkflowOf(v.Records.Running()), session: s, client: c, view: v}, nil
}

// Ref names the workflow, for Follow.
func (r *RunningAddons) Ref() WorkflowRef { return WorkflowRef{ID: r.Workflow.ID, Addons: true} }

// AuthorizePause refuses a user who may not pause and resume the workflow.
func (r *RunningAddons) AuthorizePause(ctx context.Context) error {
	return r.session.require(ctx, access.PauseAddons())
}

// AuthorizeAbort refuses a user who may not abort it.
func (r *RunningAddons) AuthorizeAbort(ctx context.Context) error {
	return r.session.require(ctx, slices.Concat(access.PauseAddons(), access.AbortAddons()))
}

// Pause keeps the workflow where it is, and makes an edit wait behind it.
func (r *RunningAddons) Pause(ctx context.Context) error {
	user := r.session.whoAmI(ctx)
	mark := r.pauseMark("paused by "+user, "cnoctl resume --addons")
	return r.steer(ctx, func(_ *addons.View, w *addons.Workflow) (bool, error) {
		paused := w.Pause(mark)
		if paused {
			r.session.noteAction(w, machine.LogPaused, user)
		}
		return paused, nil
	})
}

// Resume lifts a pause.
func (r *RunningAddons) Resume(ctx context.Context) error {
	user := r.session.whoAmI(ctx)
	return r.steer(ctx, func(_ *addons.View, w *addons.Workflow) (bool, error) {
		resumed := w.Resume()
		if resumed {
			r.session.noteAction(w, machine.LogResumed, user)
		}
		return resumed, nil
	})
}

func (r *RunningAddons) pauseMark(message, next string) machine.Mark {
	return machine.Mark{Cause: names.CausePaused, Message: message, Next: next, Since: r.session.Cluster.Now()}
}

// WayBack plans the abort. It writes nothing.
func (r *RunningAddons) WayBack() (addons.WayBack, error) { return r.wayBack(r.view) }

func (r *RunningAddons) wayBack(v *addons.View) (addons.WayBack, error) {
	if v.Unserved {
		return addons.WayBack{}, errUnserved()
	}
	back, err := addons.Back(v, r.client.Platform)
	if errors.Is(err, addons.ErrNoWayBack) {
		return back, &Refused{Reason: "workflow " + r.Workflow.ID + " cannot be aborted:", Details: []string{err.Error()}}
	}
	return back, err
}

// Abort turns the workflow onto the way back that the user confirmed. It takes three writes:
//
//  1. Pause the workflow, so that the operator does not supersede it when the spec changes.
//  2. Put the NetworkAddonsConfig back.
//  3. Turn the workflow back, which lifts the pause.
//
// If cnoctl dies in between, the workflow stays paused, and the same command finishes the job.
func (r *RunningAddons) Abort(ctx context.Context, confirmed addons.WayBack) error {
	user := r.session.whoAmI(ctx)
	mark := r.pauseMark("paused by "+user+", to abort it", "cnoctl abort --addons")
	var paused *addons.View
	err := r.steer(ctx, func(v *addons.View, w *addons.Workflow) (bool, error) {
		if w.Aborting() {
			return false, errChanged()
		}
		if addons.SpecRevision(v.Object) != addons.SpecRevision(r.view.Object) {
			return false, errChanged()
		}
		if err := r.checkSameWayBack(v, confirmed); err != nil {
			return false, err
		}
		paused = v
		return w.Pause(mark), nil
	})
	if err != nil {
		return err
	}
	if err := r.turnBack(ctx, paused, confirmed, user); err != nil {
		return fmt.Errorf("%w\nWorkflow %s may be left paused. "+
			"Finish with cnoctl abort --addons, or go on with cnoctl resume --addons",
			err, r.Workflow.ID)
	}
	return nil
}

// turnBack makes an abort's second and third writes.
func (r *RunningAddons) turnBack(ctx context.Context, paused *addons.View, confirmed addons.WayBack, user string) error {
	if !confirmed.Written {
		if _, err := writeAddonsSpec(ctx, r.client, paused, confirmed.Spec); err != nil {
			return err
		}
	}
	return r.steer(ctx, func(v *addons.View, w *addons.Workflow) (bool, error) {
		if w.Aborting() {
			return false, nil // someone else has finished the same abort
		}
		if err := r.checkSameWayBack(v, confirmed); err != nil {
			return false, err
		}
		r.session.noteAction(w, machine.LogAborted, user)
		return true, w.TurnBack(confirmed.Plan, user, r.session.Cluster.Now())
	})
}

// checkSameWayBack refuses if a fresh reading gives a way back with another start or goal.
func (r *RunningAddons) checkSameWayBack(v *addons.View, confirmed addons.WayBack) error {
	fresh, err := r.wayBack(v)
	if err != nil {
		return err
	}
	sameStart := equality.Semantic.DeepEqual(fresh.Plan.From, confirmed.Plan.From)
	if !sameStart || !fresh.Plan.SameGoal(confirmed.Plan) {
		return errChanged()
	}
	return nil
}

// steer is Session.steer for the add-ons' record.
func (r *RunningAddons) steer(ctx context.Context, change func(*addons.View, *addons.Workflow) (bool, error)) error {
	return retry.OnError(steerBackoff(), store.Raced, func() error {
		v, err := r.client.Read(ctx)
		if err != nil {
			return err
		}
		if v.Damage != nil {
			return v.Damage
		}
		w := v.Records.Running()
		if w == nil || w.ID != r.Workflow.ID {
			return errEndedMeanwhile(r.Workflow.ID)
		}
		moves, wasPaused := len(w.Timings), w.Paused != nil
		changed, err := change(v, w)
		if err != nil {
			return err
		}
		if !changed {
			return nil
		}
		if err := v.Records.Save(ctx); err != nil {
			return err
		}
		if len(w.Timings) > moves {
			r.client.Runner(v, nil).Moved(ctx, w)
		}
		if w.Paused != nil && !wasPaused {
			r.client.Runner(v, nil).Marked(ctx, w, *w.Paused)
		}
		return nil
	})
}
