package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/release/objectdiff"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/status"
)

// Proposal is a planned change that has not been submitted.
type Proposal struct {
	Plan migrations.Plan
	// Nodes is how many nodes a round of reboots reaches.
	Nodes int
	// Running is the workflow that is already making this change, if one is.
	Running *store.Workflow
	// Obstacles is set if the plan is sound but the cluster is not fit to start it.
	Obstacles *Refused
	// Direct lists the edits that need no workflow.
	Direct []specdiff.Change
	// Effects is set for a change that comes from a file.
	Effects *objectdiff.Effects
	// Schedule, Pools and Forecast are set for a plan that reboots nodes. The forecast covers the rounds that are left.
	Schedule machine.Schedule
	Pools    []schedule.Pool
	Forecast *schedule.Forecast
	// Timetable is set if the plan has a schedule, or the time of a node was stated.
	Timetable *Timetable

	change Change
	view   *cluster.View
	// passed says which checks of the preflight found nothing.
	passed []string
	// now is set for a way back that drops the schedule.
	now bool
	// desired and desiredCluster are the two specs as they should read in the end.
	desired        *operv1.NetworkSpec
	desiredCluster *configv1.NetworkSpec
}

func (s *Session) propose(ctx context.Context, change Change) (*Proposal, error) {
	if err := change.CheckLive(); err != nil {
		return nil, err
	}
	view, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	if err := checkTurn(view, change); err != nil {
		return nil, err
	}
	if s.Operator.Mode == cluster.Stock && view.LiveMigration() {
		return nil, refused("%s; no other change can start until it has ended", liveMigrationNote).over(names.CauseLiveMigration)
	}
	if change, err = change.resolved(view); err != nil {
		return nil, err
	}
	if err := ruledOutByPlugin(view, change); err != nil {
		return nil, err
	}
	machines, err := s.Cluster.Machines(ctx)
	if err != nil {
		return nil, err
	}
	p := &Proposal{change: change, view: view, Nodes: len(machines.BootIDs())}
	mixedPools := machines.MixedPools()
	if len(mixedPools) > 0 && startsForcing(change, view) && !change.EvenIfMigrating {
		return nil, &Refused{
			Reason: "an MTU migration is half done, and a forced change now would put nodes on the old MTU " +
				"beside nodes on the new; let it finish, or pass --even-if-migrating. Mixed pools:",
			Details: mixedPools,
		}
	}
	joined, err := p.meetRunning()
	if err != nil {
		return nil, err
	}
	if joined {
		if err := s.planSchedule(ctx, p, p.Running, machines); err != nil {
			return nil, err
		}
		return p, p.checkNothingDirect()
	}
	if err := s.plan(ctx, p); err != nil {
		return p, err
	}
	if p.Empty() {
		return p, nil
	}
	if err := s.planSchedule(ctx, p, nil, machines); err != nil {
		return nil, err
	}
	if change.file != nil {
		if err := s.examine(ctx, p); err != nil {
			return nil, err
		}
	}
	if p.Plan.Len() == 0 {
		return p, nil
	}
	return p, s.preflight(ctx, p, machines)
}

// Empty reports whether there is nothing to do.
func (p *Proposal) Empty() bool { return p.Plan.Len() == 0 && len(p.Direct) == 0 }

// forcing reports whether the running workflow lifts the check for unsafe changes.
func forcing(view *cluster.View) bool {
	w := view.Records.Running()
	return w != nil && slices.ContainsFunc(w.Plan.Steps, migrations.Step.AllowsAll)
}

// startsForcing reports whether a change is forced, and is not a repeat of a forced change that is running.
func startsForcing(change Change, view *cluster.View) bool { return change.Force && !forcing(view) }

// requestOf describes a change as it meets the running workflow, which may be nil.
func requestOf(change Change, view *cluster.View) workflow.Request {
	w := view.Records.Running()
	var request workflow.Request
	switch {
	case startsForcing(change, view) && change.EvenIfMigrating:
		request.Precedence = workflow.Overrides
	case startsForcing(change, view), change.file != nil:
		request.Precedence = workflow.Replaces
	}
	goingForward := w != nil && w.Approved && !w.Aborting()
	request.Answered = goingForward && !startsForcing(change, view) && change.madeBy(w.Plan)
	return request
}

// meetRunning deals with a workflow under way, and reports whether that settles the proposal.
func (p *Proposal) meetRunning() (bool, error) {
	w, change := p.view.Records.Running(), p.change
	if w == nil || p.view.Records.Orphaned() {
		return false, nil
	}
	switch workflow.Decide(workflow.StateOf(w, workflow.Replaceable(w)), requestOf(change, p.view)) {
	case workflow.Queue:
		if startsForcing(change, p.view) {
			return false, refused("workflow %s is under way (%s); let it finish, or pass --even-if-migrating",
				w.ID, status.Describe(w))
		}
		return false, refused("workflow %s is under way (%s), and one runs at a time; "+
			"follow it with cnoctl status --watch, or go back with cnoctl abort", w.ID, status.Describe(w))
	case workflow.Join:
		p.join(w)
		return true, p.checkJoinedLive()
	}
	return false, nil
}

// join points the proposal at the running workflow. If the spec met the change before that began, there is nothing to do.
func (p *Proposal) join(w *store.Workflow) {
	change := p.change
	metBefore := !change.Force && change.Hosts.MTU == 0 && change.metBy(w.Plan.From)
	if metBefore && !onlyWaits(w.Plan) {
		p.Plan = migrations.Plan{Kind: migrations.Update, From: w.Plan.Goal()}
		return
	}
	p.Plan, p.Running = w.Plan, w
}

func (s *Session) plan(ctx context.Context, p *Proposal) error {
	records, change := p.view.Records, p.change
	noneApplied := records.Applied == nil && records.Unreadable == nil
	switch {
	case records.Unreadable != nil && !change.Force:
		return refused("%v; replace it with: cnoctl force-reset", records.Unreadable)
	case p.view.Operator == nil || noneApplied:
		return refused("the network operator has not accepted a configuration yet; see: cnoctl status").over(names.CauseNotInstalled)
	}
	written, err := p.edit()
	if err != nil {
		return err
	}
	facts, err := s.Cluster.Facts(ctx, p.view)
	if err != nil {
		return err
	}
	var overruled *migrations.HostMTU
	if change.HostMTU != 0 && change.HostMTUSource == "" {
		overruled = new(facts.HostMTU)
	}
	if change.HostMTU != 0 {
		facts.HostMTU = migrations.HostMTU{Value: change.HostMTU, Source: cmp.Or(change.HostMTUSource, "--host-mtu")}
	}
	p.Plan, err = s.planWithHosts(ctx, change, migrations.Request{
		Applied: records.Applied, Desired: p.desired, Written: written, Facts: facts, Overruled: overruled,
		Force: change.Force, Hosts: change.Hosts, FewestReboots: change.FewestReboots, Live: change.Live,
	})
	if err != nil {
		return err
	}
	// The running workflow may have nothing left to change, and still be in the way.
	if w := records.Running(); p.Plan.Len() == 0 && w != nil && w.Approved {
		p.Plan = p.Plan.Recheck()
	}
	if p.Plan.Len() > 0 && p.desired.ManagementState != written.ManagementState {
		return refused("the file changes managementState along with other fields, " +
			"which an unmanaged operator would not apply; change it on its own")
	}
	if err := store.CheckSize(p.Plan); err != nil {
		return err
	}
	if err := p.findDirect(); err != nil {
		return err
	}
	return s.awaitMachines(ctx, p)
}

// edit works out the desired operator config and cluster config, and returns the user's spec as it is now.
func (p *Proposal) edit() (written *operv1.NetworkSpec, err error) {
	var current *configv1.NetworkSpec
	if p.view.Config != nil {
		current = &p.view.Config.Spec
	}
	written = config.Merge(current, &p.view.Operator.Spec)
	if p.desired, err = p.change.edited(written, p.view.Records.Applied); err != nil {
		return nil, err
	}
	if p.desiredCluster, err = p.change.clusterConfig(current, p.desired); err != nil {
		return nil, err
	}
	// The MCO acts on the cluster config whatever the operator makes of it, so it is judged before it is written.
	if faults := config.CheckClusterConfig(p.desiredCluster, p.view.Facts()); len(faults) > 0 {
		return nil, fmt.Errorf("the cluster config (network.config.openshift.io/cluster) would have an %w",
			&migrations.Refusal{Verdict: string(config.Invalid), Faults: faults})
	}
	return written, nil
}
