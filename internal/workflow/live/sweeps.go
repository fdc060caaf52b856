package live

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/podagent"
)

// beginSweeps starts a sweep of each of these nodes.
func (c *Changer) beginSweeps(ctx context.Context, nodes []*node) error {
	if len(nodes) == 0 {
		return nil
	}
	jobs := make([]*nodetask.Job, len(nodes))
	for i, n := range nodes {
		jobs[i] = c.sweepOf(n)
	}
	round := func(context.Context) ([]*nodetask.Job, error) { return jobs, nil }
	c.sweeps = nodetask.New(c.api, nodetask.Options{Owner: nodetask.Workflow, Now: c.now},
		nodetask.Task{Name: "live", Rounds: []nodetask.Round{round}})
	return c.stepRun(ctx)
}

func (c *Changer) sweepOf(n *node) *nodetask.Job {
	stage, changes := c.standing.stage, n.changes
	note := func(answer sweep) {
		c.refusal = nil
		if n.changes == changes {
			answer.at = c.now()
			n.note(stage, answer)
		}
	}
	return podagent.Sweep(n.name, stage.Stage,
		func(report podagent.Report) { note(sweep{Report: report}) },
		func(fault *nodetask.NoAnswerError) { note(sweep{silence: fault.Reason}) })
}

// stepSweeps carries on any sweeps that have begun. A silent node makes them last, so the watchers are kept up meanwhile.
func (c *Changer) stepSweeps(ctx context.Context, access Access) (underWay bool, err error) {
	if c.sweeps == nil {
		return false, nil
	}
	if err := c.stepRun(ctx); err != nil || c.sweeps == nil {
		return false, err
	}
	if c.now().Sub(c.watchedAt) < watcherPoll {
		return true, nil
	}
	return true, c.keepWatchers(ctx, access, access.Cached)
}

func (c *Changer) stepRun(ctx context.Context) error {
	progress, err := c.sweeps.Step(ctx)
	if progress.Finished || nodetask.Final(err) {
		c.sweeps = nil
	}
	return err
}

func (c *Changer) dropSweeps(ctx context.Context) error {
	if c.sweeps == nil {
		return nil
	}
	if err := c.sweeps.Close(ctx); err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	c.sweeps = nil
	return nil
}
