package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/render"
	"github.com/cnoctl/cnoctl/status"
)

// AddonsChange is a planned change to the add-ons. Unlike one to the network it is
// submitted by writing the object: nothing reboots, so that edit is consent enough.
type AddonsChange struct {
	Plan addons.Plan
	// Written is set if the NetworkAddonsConfig already reads as asked.
	Written bool
	// Running is the workflow that is already making the change, or nil.
	Running         *Workflow
	OperatorRunning bool
	// Obstacle is why the change must not start, or nil.
	Obstacle error

	session *Session
	site    *addons.Client
	view    *addons.View
	spec    *api.Spec
}

// ProposeAddons plans the change to a file's NetworkAddonsConfig. It writes nothing.
func (s *Session) ProposeAddons(ctx context.Context, file *configfile.File) (*AddonsChange, error) {
	if verdict := file.Judge(nil, config.Cluster{}); verdict.Verdict != config.OK {
		return nil, &migrations.Refusal{Verdict: string(verdict.Verdict), Faults: verdict.Errors}
	}
	c := &AddonsChange{session: s}
	var err error
	if c.spec, err = file.AddonsSpec(); err != nil {
		return nil, err
	}
	if c.site, err = addons.Open(s.Cluster); err != nil {
		return nil, err
	}
	if err := c.plan(ctx); apierrors.IsForbidden(err) {
		return nil, cmp.Or(s.require(ctx, access.ReadAddons()), err)
	} else if err != nil {
		return nil, err
	}
	for _, warning := range file.Warnings {
		c.Plan.Warnings = append(c.Plan.Warnings, warning.String())
	}
	return c, nil
}

func (c *AddonsChange) plan(ctx context.Context) (err error) {
	if c.view, err = c.site.Read(ctx); err != nil {
		return err
	}
	if c.view.Damage != nil {
		return c.view.Damage
	}
	owner, err := c.site.Owner(ctx)
	if err != nil {
		return err
	}
	c.OperatorRunning = owner.Alive
	if obstacle := owner.Obstacle(c.site.Platform); owner.Who == addons.KubeVirt {
		return &Refused{Reason: obstacle}
	} else if obstacle != "" {
		c.Obstacle = &Refused{Reason: obstacle}
	}
	// The images are the operator's to choose, and make no difference to a plan.
	release, running := c.view.Applied().Release, c.view.Records.Running()
	if running != nil {
		release = running.Plan.To.Release
	}
	release = cmp.Or(release, addons.Release{Images: render.AddonImagesFrom(func(string) string { return "" })})
	unchosen := api.RangeWith("xx", "xx")
	if c.Plan, err = c.site.Plan(ctx, c.view, c.spec, release, unchosen); err != nil {
		return err
	}
	c.Written = len(c.view.Faults) == 0 && equality.Semantic.DeepEqual(c.view.Spec, c.spec)
	if running != nil && running.Plan.SameGoal(c.Plan) {
		warnings := c.Plan.Warnings
		c.Plan, c.Running = running.Plan, addonsWorkflowOf(running)
		c.Plan.Warnings = warnings
		return nil
	}
	if c.Plan.To.MACRange == unchosen {
		c.Plan.Warnings = append(c.Plan.Warnings, "spec.kubeMacPool: the operator chooses the octets shown as xx at random, once, and keeps them")
	}
	return c.findHolds(ctx)
}

// findHolds looks for what the workflow would wait on. The operator looks too, so a user who may not loses only the notice.
func (c *AddonsChange) findHolds(ctx context.Context) error {
	if c.Plan.Len() == 0 {
		return nil
	}
	// The operator looks again, so a user who may not look only misses the warning.
	migration, err := c.site.MigrationBlock(ctx, c.Plan)
	if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	if migration != nil {
		c.Plan.Warnings = append(c.Plan.Warnings, migration.Message+"; this change waits until the migration has ended")
	}
	occupied, err := c.site.Occupied(ctx, c.Plan)
	if occupied != nil && c.Obstacle == nil {
		c.Obstacle = refused("%s; %s", occupied.Message, occupied.Next)
	}
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

// Authorize refuses a user who may not submit the change.
func (c *AddonsChange) Authorize(ctx context.Context) error {
	return c.session.require(ctx, access.EditAddons())
}

// Submit writes the object, unless someone has changed it since the plan was made, and returns what to follow.
func (c *AddonsChange) Submit(ctx context.Context) (awaited AddonsWorkflowRef, err error) {
	if c.Running != nil {
		awaited.ID = c.Running.ID
	}
	if awaited.specRevision, awaited.after = addons.SpecRevision(c.view.Object), c.view.Records.LastSequence(); c.Written {
		return awaited, nil
	}
	spec, err := runtime.DefaultUnstructuredConverter.ToUnstructured(c.spec)
	if err != nil {
		return awaited, err
	}
	// The operator's reports change the object's version all the while.
	err = retry.OnError(retry.DefaultBackoff, store.Raced, func() error {
		v, err := c.site.Read(ctx)
		switch {
		case err != nil:
			return err
		case v.Unserved:
			return refused("the cluster does not serve %s yet; the operator installs that kind when it starts", api.Kind)
		case addons.SpecRevision(v.Object) != addons.SpecRevision(c.view.Object):
			return errChanged()
		}
		obj, live := cmp.Or(v.Object, addons.NewObject()), client.WithFieldOwner(c.session.Cluster.Live, names.FieldManager)
		if obj.Object["spec"] = spec; v.Object == nil {
			err = live.Create(ctx, obj)
		} else {
			err = live.Update(ctx, obj)
		}
		if err == nil {
			awaited.specRevision = addons.SpecRevision(obj)
		}
		return err
	})
	return awaited, err
}

// AddonsWorkflowRef names a workflow of the add-ons: by its ID, or by the edit that the operator will start it for.
type AddonsWorkflowRef struct {
	ID           string
	specRevision string
	after        int64
}

var errEditReplaced = errors.New("another edit replaced this one before the operator saw it; see: cnoctl status")

// find returns nil while the workflow has yet to start.
func (a AddonsWorkflowRef) find(v *addons.View) (*addons.Workflow, error) {
	for _, w := range slices.Backward(v.Records.Workflows) {
		if w.ID == a.ID || a.ID == "" && w.Sequence > a.after && w.Basis == a.specRevision {
			return w, nil
		}
	}
	switch {
	case v.Damage != nil:
		return nil, v.Damage
	case a.ID != "":
		return nil, fmt.Errorf("workflow %q is %w", a.ID, store.ErrNotOnRecord)
	case !v.Unserved && addons.SpecRevision(v.Object) != a.specRevision:
		return nil, errEditReplaced
	}
	return nil, nil
}

// FollowAddons shows a workflow until it has ended or, without toEnd, begun. It returns the
// last reading, if there was one; its Workflow is the awaited one, or nil if that has not begun.
func (s *Session) FollowAddons(ctx context.Context, awaited AddonsWorkflowRef, toEnd bool, watcher Watcher) (last *Addons, err error) {
	site, err := addons.Open(s.Cluster)
	if err != nil {
		return nil, err
	}
	var owner addons.Owner
	var asked time.Time
	for pause := tick / 8; ; pause = min(pause*5/4, tick) {
		var w *addons.Workflow
		v, err := site.Read(ctx)
		if err == nil {
			w, err = awaited.find(v)
		}
		if now := s.Cluster.Now(); err == nil && now.Sub(asked) > 10*tick {
			if owner, err = site.Owner(ctx); err == nil {
				asked = now
			}
		}
		switch {
		case ctx.Err() != nil:
			return last, context.Cause(ctx)
		case hopeless(err) || errors.Is(err, errEditReplaced):
			return last, err
		case errors.Is(err, store.ErrStale): // the next reading cures it
		case err != nil:
			watcher.Trouble(innermost(err))
		default:
			last = addonsOf(site, v, owner)
			last.Workflow = addonsWorkflowOf(w)
			if w == nil && !toEnd && !owner.Alive || w != nil && s.showAddons(last, v, watcher) || w != nil && !toEnd {
				return last, nil
			}
		}
		kube.Idle(ctx, nil, pause)
	}
}

// showAddons reports whether the workflow is over.
func (s *Session) showAddons(a *Addons, v *addons.View, watcher Watcher) bool {
	st := &Status{
		Workflow: a.Workflow,
		announced: v.Object == nil || v.Records.Current.ID != a.Workflow.ID ||
			v.Status.ObservedGeneration == v.Object.GetGeneration() && v.Status.Condition(status.WorkflowComplete).Reason == string(a.Workflow.Phase),
	}
	if !a.OperatorRunning {
		st.Notes = a.Notes
	}
	watcher.Show(st)
	return s.over(st, Ended)
}
