package control

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/preflight"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/live"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// CheckLive refuses what cannot go with a live change on any cluster, so that no probe pod is started for it.
func (c Change) CheckLive() error {
	switch {
	case !c.Live:
	case c.Hosts.MTU != 0:
		return refused("--live cannot change the hosts' MTU, which a host takes only as it boots; " +
			"run the command without --live, which reboots the nodes")
	case c.FewestReboots:
		return refused("--live leaves no rounds of reboots for --fewest-reboots to merge; pass one or the other")
	}
	return nil
}

// checkJoinedLive keeps someone who asked for no reboots from following a workflow that makes them.
func (p *Proposal) checkJoinedLive() error {
	if p.Running == nil || !p.change.Live || !rebootsForMTU(p.Plan) {
		return nil
	}
	return refused("workflow %s is already making this change with reboots, and cannot become a live one; "+
		"follow it with cnoctl resume, or go back with cnoctl abort", p.Running.ID)
}

func rebootsForMTU(plan migrations.Plan) bool {
	return slices.ContainsFunc(plan.Steps, func(step migrations.Step) bool {
		return step.Reboots && (step.Machines.MTUMigration != nil || step.Machines.NoMTUMigration)
	})
}

// liveStep reports whether a step belongs to a live change.
func liveStep(step migrations.Step) bool {
	return step.Takes(migrations.SetPods) || step.Takes(migrations.ReleasePools)
}

// InLiveStep reports whether a workflow, which may be nil, is in the middle of a live change.
func InLiveStep(w *store.Workflow) bool {
	return w != nil && w.Approved && !w.Phase.Ended() && liveStep(w.Plan.Steps[w.Step-1])
}

// AuthorizeLive refuses a user who could not advance a plan's live change. Our own operator uses its own permissions.
func (s *Session) AuthorizeLive(ctx context.Context, plan migrations.Plan) error {
	if !plan.Live() || s.Operator.Mode != cluster.Stock {
		return nil
	}
	return s.require(ctx, access.ChangeLive())
}

// PoolsThatWouldRoll names those in which the MCO would update nodes, if a workflow's step is the one that unpauses them.
// The record cannot say: a MachineConfig may have arrived since a runner last looked.
func (s *Session) PoolsThatWouldRoll(ctx context.Context, w *store.Workflow) ([]string, error) {
	if !w.Plan.Steps[w.Step-1].Takes(migrations.ReleasePools) {
		return nil, nil
	}
	machines, err := s.Cluster.FreshMachines(ctx)
	if err != nil {
		return nil, err
	}
	return machines.Behind(), nil
}

// LiveAlternative is what a change would take with --live. Its JSON form is promised.
type LiveAlternative struct {
	RebootsPerNode int `json:"rebootsPerNode"`
}

// IfLive is nil unless a proposal reboots nodes for the MTU, and the same change is known to work live.
// It serves a hint, so whatever goes wrong only leaves that out.
func (s *Session) IfLive(ctx context.Context, ordinary *Proposal) *LiveAlternative {
	change := ordinary.change
	change.Live, change.FewestReboots, change.Schedule = true, false, machine.Schedule{}
	if ordinary.Running != nil || !rebootsForMTU(ordinary.Plan) || change.CheckLive() != nil {
		return nil
	}
	p := &Proposal{change: change, view: ordinary.view}
	if err := s.plan(ctx, p); err != nil || !p.Plan.Live() {
		return nil
	}
	machines, err := s.Cluster.Machines(ctx)
	if err != nil {
		return nil
	}
	scope := preflight.Scope{Reboots: p.Plan.RebootsPerNode > 0, IgnoreBudgets: change.IgnoreBudgets}
	facts, err := s.gather(ctx, p.view, machines, p.Plan, scope)
	if err != nil || s.checkFormat(ctx, p, &facts) != nil || !preflight.Judge(facts).Ready {
		return nil
	}
	return &LiveAlternative{RebootsPerNode: p.Plan.RebootsPerNode}
}

// What the estimate of a live change takes for granted. Neither is measured on the cluster.
const (
	// RestartTime is for one batch of ovnkube-node to be back and measured.
	RestartTime = 30 * time.Second
	// A barrier is two sweeps, which reach nodetask.PodsAtOnce nodes in sweepTime.
	sweepTime = 5 * time.Second
)

// LivePace is the size of a plan's live change. Its JSON form is promised.
type LivePace struct {
	Nodes int `json:"nodes"`
	// RestartsPerNode is how often ovnkube-node restarts on each, and AtOnce on how many at a time.
	RestartsPerNode int `json:"restartsPerNode"`
	AtOnce          int `json:"atOnce"`
	// Seconds estimates the restarts and the barriers. It leaves out the waits for the MCO.
	Seconds int64 `json:"seconds"`
}

// LivePace covers the steps that are left. It is nil if none of them changes running pods.
func (s *Session) LivePace(ctx context.Context, p *Proposal) (*LivePace, error) {
	plan := p.Plan
	if p.Running != nil && plan.Len() > 0 {
		plan = migrations.Plan{Steps: plan.Steps[p.Running.Step-1:]}
	}
	if !plan.Live() {
		return nil, nil
	}
	machines, err := s.Cluster.Machines(ctx)
	if err != nil {
		return nil, err
	}
	set, err := kube.Find[appsv1.DaemonSet](ctx, s.Cluster.Live, names.OVNNamespace, names.OVNNode)
	if err != nil {
		return nil, fmt.Errorf("reading DaemonSet %s: %w", names.OVNNode, err)
	}
	nodes := len(machines.BootIDs())
	return livePaceOf(plan, nodes, live.MaxUnavailable(set, nodes)), nil
}

func livePaceOf(plan migrations.Plan, nodes, atOnce int) *LivePace {
	batches := func(size int) time.Duration { return time.Duration((nodes + size - 1) / size) }
	pace := &LivePace{Nodes: nodes, RestartsPerNode: restartsPerNode(plan), AtOnce: min(atOnce, nodes)}
	takes := time.Duration(pace.RestartsPerNode) * batches(atOnce) * RestartTime
	for _, step := range plan.Steps {
		if step.Takes(migrations.SetPods) {
			takes += 2 * batches(nodetask.PodsAtOnce) * sweepTime
		}
	}
	pace.Seconds = int64(takes.Seconds())
	return pace
}

func restartsPerNode(plan migrations.Plan) (restarts int) {
	for _, step := range plan.Steps {
		if step.Takes(migrations.RestartPlugin) {
			restarts++
		}
	}
	return restarts
}
