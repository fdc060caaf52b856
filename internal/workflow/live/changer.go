package live

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/podagent"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/phases"
)

const (
	// abandonedAfter is how long a stage may go untended before its sweeps are too old for a barrier.
	abandonedAfter = 15 * time.Minute
	// watcherPoll is how often the watchers are looked after while sweeps are under way.
	watcherPoll = 5 * time.Second
	// sweepPoll is how soon a sweep's pods are looked at again.
	sweepPoll = 250 * time.Millisecond
	// pollPerNode slows the other waits down on a large cluster, since each look lists two pods for every node.
	pollPerNode = 10 * time.Millisecond
)

// Access is how one pass reaches the cluster.
type Access struct {
	// Acting does not cache, and writes only while the pass's reading of the records is current.
	Acting client.Client
	// Cached may lag.
	Cached client.Reader
}

// Changer is one runner's memory of the stage under way. Only the runner's own loop may use it.
type Changer struct {
	// api runs the sweeps, which outlast a pass. A node turns a late one away by its stage's ID.
	api client.Client
	now func() time.Time

	standing standing
	sweeps   *nodetask.Run
	// waiting is the last answer, which stands while sweeps are under way.
	waiting phases.Result
	// refusal is why the agent's pods last failed to run, until one has.
	refusal error
	// reaching is set if the present pass has worked towards the barrier, and wasReaching if the last one did.
	reaching, wasReaching bool
	tendedAt, watchedAt   time.Time
}

// NewChanger returns a Changer over a client that does not cache.
func NewChanger(api client.Client, now func() time.Time) *Changer {
	return &Changer{api: api, now: now}
}

// Reach does what can be done now for the running step's stage, and is done once its barrier is passed.
func (c *Changer) Reach(ctx context.Context, access Access, w *workflow) (phases.Result, error) {
	if err := c.enter(ctx, stageAt(w, w.Aborting(), w.Step)); err != nil {
		return phases.Result{}, err
	}
	if !c.tendedAt.IsZero() && c.now().Sub(c.tendedAt) >= abandonedAfter {
		c.standing.stale = true
	}
	c.reaching, c.tendedAt = true, c.now()
	passed, err := c.reach(ctx, access, w)
	if nodetask.Final(err) {
		c.refusal, c.standing.stale, err = err, true, nil
	}
	switch {
	case err != nil:
		return phases.Result{}, err
	case passed && c.standing.stage.Last:
		return phases.Result{Done: true}, podagent.RemoveWatchers(ctx, access.Acting)
	case passed:
		return phases.Result{Done: true}, nil
	case c.refusal != nil:
		return agentUnavailable(c.refusal), nil //nolint:nilerr // the mark reports it
	}
	return c.waiting, nil
}

func (c *Changer) reach(ctx context.Context, access Access, w *workflow) (passed bool, err error) {
	if underWay, err := c.stepSweeps(ctx, access); underWay || err != nil {
		return false, err
	}
	next, err := c.look(ctx, access, access.Cached, w)
	// No pod is deleted, and no barrier passed, on the word of a cache.
	if err == nil && (next.passed || len(next.restart) > 0) {
		next, err = c.look(ctx, access, access.Acting, w)
	}
	if err != nil {
		return false, err
	}
	s := &c.standing
	c.waiting = s.describe(c.now(), !w.Aborting())
	s.stale = (s.stale || c.waiting.Blocked != nil || len(next.restart) > 0) && !next.afresh
	if next.afresh {
		for _, n := range s.nodes {
			n.outdate()
		}
	}
	if err := restart(ctx, access.Acting, next.restart); err != nil {
		return false, err
	}
	return next.passed, c.beginSweeps(ctx, next.sweep)
}

// look reads the nodes, their watchers and their plugins, and decides.
func (c *Changer) look(ctx context.Context, access Access, nodes client.Reader, w *workflow) (move, error) {
	if err := c.keepWatchers(ctx, access, nodes); err != nil {
		return move{}, err
	}
	s := &c.standing
	if s.stage.restarts() {
		pods, budget, err := readPlugins(ctx, access.Acting, len(s.nodes))
		if err != nil {
			return move{}, err
		}
		s.setPlugins(pods, w.PhaseSince, c.now())
		s.budget = budget
	}
	return s.next(c.now()), nil
}

func (c *Changer) keepWatchers(ctx context.Context, access Access, from client.Reader) error {
	nodes, err := listLinuxNodes(ctx, from)
	if err != nil {
		return err
	}
	c.watchedAt = c.now()
	c.standing.setNodes(nodes)
	if !c.standing.stage.watched() {
		return nil
	}
	watching, err := podagent.KeepWatchers(ctx, access.Acting, "", nodes)
	c.standing.setWatchers(watching, c.now())
	return err
}

// restart deletes the very pods that were measured, and so never one that has replaced them.
func restart(ctx context.Context, api client.Writer, batch []*node) error {
	for _, n := range batch {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: names.OVNNamespace, Name: n.plugin.name}}
		err := api.Delete(ctx, pod, client.Preconditions{UID: new(n.plugin.uid)})
		if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
			return fmt.Errorf("restarting %s on %s: %w", names.OVNNode, n.name, err)
		}
		n.restarted = true
		log.FromContext(ctx).Info("restarted "+names.OVNNode, "node", n.name)
	}
	return nil
}

// EndPass ends the sweeps that the pass had no use for. Between barriers, and while the workflow is paused, it
// keeps the last stage up on nodes that have joined, rebooted or lost their watcher. Running may be nil.
func (c *Changer) EndPass(ctx context.Context, access Access, running *workflow) error {
	var latest stage
	if running != nil {
		latest, _ = latestStage(running)
	}
	reached, interrupted := c.reaching, c.wasReaching && !c.reaching
	c.wasReaching, c.reaching = reached, false
	if err := c.enter(ctx, latest); err != nil || reached {
		return err
	}
	if interrupted {
		c.standing.stale = true
		if err := c.dropSweeps(ctx); err != nil {
			return err
		}
	}
	if !latest.watched() {
		return nil
	}
	// If the pods are refused, the next barrier says so.
	if err := c.keepUp(ctx, access); !nodetask.Final(err) {
		return err
	}
	return nil
}

func (c *Changer) keepUp(ctx context.Context, access Access) error {
	c.standing.stale = true
	if underWay, err := c.stepSweeps(ctx, access); underWay || err != nil {
		return err
	}
	if err := c.keepWatchers(ctx, access, access.Cached); err != nil {
		return err
	}
	return c.beginSweeps(ctx, c.standing.untold(c.now()))
}

// enter forgets all that was known of another stage.
func (c *Changer) enter(ctx context.Context, s stage) error {
	if s == c.standing.stage {
		return nil
	}
	if err := c.dropSweeps(ctx); err != nil {
		return err
	}
	c.standing, c.refusal, c.tendedAt = standing{stage: s}, nil, time.Time{}
	return nil
}

// Stop is for a runner that gives up its Lease. The watchers stay, so that new pods are capped while no runner is there.
func (c *Changer) Stop(ctx context.Context) error {
	err := c.dropSweeps(ctx)
	*c = *NewChanger(c.api, c.now)
	return err
}

// NextLook is how soon the next pass is wanted, or 0 if none is. No watch shows the pods that a stage waits for.
func (c *Changer) NextLook() time.Duration {
	slow := nodetask.PollInterval + time.Duration(len(c.standing.nodes))*pollPerNode
	switch {
	case c.refusal != nil:
		return watcherPoll
	case c.sweeps != nil:
		return sweepPoll
	case c.wasReaching && c.standing.stage != stage{}, c.standing.any(func(n *node) bool { return n.untold }):
		return slow
	}
	return 0
}
