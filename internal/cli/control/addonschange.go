package control

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/addons"
	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/render"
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
	client  *addons.Client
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
	if c.client, err = addons.Open(s.Cluster); err != nil {
		return nil, err
	}
	if err := c.plan(ctx); err != nil {
		return nil, s.explainForbiddenAddons(ctx, err)
	}
	for _, warning := range file.Warnings {
		c.Plan.Warnings = append(c.Plan.Warnings, warning.String())
	}
	return c, nil
}

func (c *AddonsChange) plan(ctx context.Context) (err error) {
	if c.view, err = c.client.Read(ctx); err != nil {
		return err
	}
	if c.view.Damage != nil {
		return c.view.Damage
	}
	owner, err := c.client.Owner(ctx)
	if err != nil {
		return err
	}
	c.OperatorRunning = owner.Alive
	obstacle := owner.Obstacle(c.client.Platform)
	if owner.Who == addons.KubeVirt {
		return &Refused{Reason: obstacle}
	}
	if obstacle != "" {
		c.Obstacle = &Refused{Reason: obstacle}
	}
	// The images are the operator's to choose, and make no difference to a plan.
	release, running := c.view.Applied().Release, c.view.Records.Running()
	if running != nil {
		release = running.Plan.To.Release
	}
	release = cmp.Or(release, addons.Release{Images: render.AddonImagesFrom(func(string) string { return "" })})
	unchosen := api.RangeWith("xx", "xx")
	if c.Plan, err = c.client.Plan(ctx, c.view, c.spec, release, unchosen); err != nil {
		return err
	}
	c.Written = c.view.HasSpec(c.spec)
	if running != nil && running.Plan.SameGoal(c.Plan) {
		warnings := c.Plan.Warnings
		c.Plan, c.Running = running.Plan, addonsWorkflowOf(running)
		c.Plan.Warnings = warnings
		return nil
	}
	if running != nil && running.Paused != nil && c.Obstacle == nil {
		c.Obstacle = refused("workflow %s is paused, and this change would wait behind it; "+
			"run cnoctl resume --addons or cnoctl abort --addons first", running.ID)
	}
	if c.Plan.To.MACRange == unchosen {
		c.Plan.Warnings = append(c.Plan.Warnings,
			"spec.kubeMacPool: the operator chooses the octets shown as xx at random, once, and keeps them")
	}
	return c.findBlocks(ctx)
}

// Authorize refuses a user who may not submit the change.
func (c *AddonsChange) Authorize(ctx context.Context) error {
	return c.session.require(ctx, access.EditAddons())
}

// findBlocks looks for what the workflow would wait on. The operator looks too, so a user who may not loses only the notice.
func (c *AddonsChange) findBlocks(ctx context.Context) error {
	if c.Plan.Len() == 0 {
		return nil
	}
	migration, err := c.client.MigrationBlock(ctx, c.Plan)
	if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	if migration != nil {
		c.Plan.Warnings = append(c.Plan.Warnings, migration.Message+"; this change waits until the migration has ended")
	}
	occupied, err := c.client.Occupied(ctx, c.Plan)
	if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	if occupied != nil && c.Obstacle == nil {
		c.Obstacle = refused("%s; %s", occupied.Message, occupied.Next)
	}
	return nil
}

// Submit writes the object, unless someone has changed it since the plan was made, and returns what to follow.
func (c *AddonsChange) Submit(ctx context.Context) (ref WorkflowRef, err error) {
	ref = WorkflowRef{Addons: true, specRevision: addons.SpecRevision(c.view.Object), after: c.view.Records.LastSequence()}
	if c.Running != nil {
		ref.ID = c.Running.ID
	}
	if !c.Written {
		ref.specRevision, err = writeAddonsSpec(ctx, c.client, c.view, c.spec)
	}
	return ref, err
}

// writeAddonsSpec replaces the spec that the user was shown, and no other, and returns the new one's revision.
func writeAddonsSpec(ctx context.Context, c *addons.Client, shown *addons.View, spec *api.Spec) (revision string, err error) {
	// The operator's reports change the object's version all the while.
	err = retry.OnError(steerBackoff(), store.Raced, func() error {
		v, err := c.Read(ctx)
		switch {
		case err != nil:
			return err
		case v.Unserved:
			return errUnserved()
		case addons.SpecRevision(v.Object) != addons.SpecRevision(shown.Object):
			return errChanged()
		}
		revision, err = c.WriteSpec(ctx, v, spec)
		return err
	})
	return revision, err
}

func errUnserved() error {
	return refused("the cluster does not serve %s yet; the operator installs that kind when it starts", api.Kind)
}

// explainForbiddenAddons turns a forbidden read of the add-ons into the list of permissions that are missing.
func (s *Session) explainForbiddenAddons(ctx context.Context, err error) error {
	if apierrors.IsForbidden(err) {
		return cmp.Or(s.require(ctx, access.ReadAddons()), err)
	}
	return err
}
