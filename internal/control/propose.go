package control

import (
	"context"
	"fmt"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/record"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/status"
)

// Proposal is a planned change that has not been submitted.
type Proposal struct {
	Plan migrations.Plan
	// Nodes is how many nodes a round of reboots reaches.
	Nodes int
	// Running is the workflow that is already making this change, if one is.
	Running *record.Workflow
	// Obstacles is set if the plan is sound but the cluster is not fit to start it.
	Obstacles *Refused

	change Change
	view   *cluster.View
}

// Propose plans a change. It writes nothing.
func (s *Session) Propose(ctx context.Context, change Change) (*Proposal, error) {
	view, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	machines, err := s.Cluster.Machines(ctx)
	if err != nil {
		return nil, err
	}
	p := &Proposal{change: change, view: view, Nodes: len(machines.BootIDs())}
	if mixed := machines.MixedPools(); change.Force && !change.EvenIfMigrating && len(mixed) > 0 && !forcing(view) {
		return nil, &Refused{Details: mixed, Reason: "an MTU migration is half done, and a forced change now would put nodes on the old MTU " +
			"beside nodes on the new; let it finish, or pass --even-if-migrating. Mixed pools:"}
	}
	if done, err := p.meetRunning(); done || err != nil {
		return p, err
	}
	if p.Plan, err = s.plan(ctx, view, change); err != nil || p.Plan.Len() == 0 {
		return p, err
	}
	return p, s.preflight(ctx, p, machines)
}

func forcing(view *cluster.View) bool {
	w := view.Ledger.Running()
	return w != nil && w.Plan.Kind == migrations.ForceReset
}

// meetRunning deals with a workflow under way, and reports whether that settles the proposal.
func (p *Proposal) meetRunning() (bool, error) {
	w, change := p.view.Ledger.Running(), p.change
	switch {
	case w == nil || !w.Approved || p.view.Ledger.Orphaned():
		return false, nil
	case change.Force && !forcing(p.view):
		if record.Replaceable(w) || change.EvenIfMigrating {
			return false, nil
		}
		return false, refused("workflow %s is under way (%s); let it finish, or pass --even-if-migrating", w.ID, status.Describe(w))
	case !change.metBy(w.Plan.Goal()):
		return false, refused("workflow %s is under way (%s), and one runs at a time; follow it with: cnoctl status --watch", w.ID, status.Describe(w))
	case !change.Force && change.metBy(w.Plan.From):
		p.Plan = migrations.Plan{Kind: migrations.Update, From: w.Plan.Goal()}
	default:
		p.Plan, p.Running = w.Plan, w
	}
	return true, nil
}

func (s *Session) plan(ctx context.Context, view *cluster.View, change Change) (migrations.Plan, error) {
	ledger := view.Ledger
	written, faults := view.Desired()
	switch {
	case len(faults) > 0:
		return migrations.Plan{}, fmt.Errorf("the cluster config (network.config.openshift.io/cluster) has an %w",
			&migrations.Refusal{Verdict: string(config.Invalid), Faults: faults})
	case ledger.Unreadable != nil && !change.Force:
		return migrations.Plan{}, refused("%v; replace it with: cnoctl force-reset", ledger.Unreadable)
	case view.Operator == nil || ledger.Applied == nil && ledger.Unreadable == nil:
		return migrations.Plan{}, refused("the network operator has not accepted a configuration yet; see: cnoctl status")
	}
	desired, err := change.edited(written)
	if err != nil {
		return migrations.Plan{}, err
	}
	facts, err := s.Cluster.Facts(ctx, view)
	if err != nil {
		return migrations.Plan{}, err
	}
	if change.HostMTU != 0 {
		facts.HostMTU = migrations.HostMTU{Value: change.HostMTU, Source: "--host-mtu"}
	}
	plan, err := migrations.For(migrations.Request{Applied: ledger.Applied, Desired: desired, Written: written, Force: change.Force, Facts: facts})
	if err != nil {
		return migrations.Plan{}, err
	}
	return plan, record.CheckSize(plan)
}
