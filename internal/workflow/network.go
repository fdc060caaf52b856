package workflow

import (
	"context"
	"errors"
	"time"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/mco/machines"
	"github.com/cnoctl/cnoctl/internal/workflow/gate"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
	"github.com/cnoctl/cnoctl/status"
)

// Network is the Runner of the network's workflows, for one reading of the cluster.
type Network struct {
	Runner[migrations.Plan]
	cluster *cluster.Cluster
	view    *cluster.View
	// asker tells the gate whether this process will be there to close a window.
	asker gate.Asker
	// gateAskedAt is the time by which the gate last judged the windows; zero if it has not been asked.
	gateAskedAt time.Time
}

// ForNetwork returns the runner for one reading of the cluster. Metrics may be nil.
func ForNetwork(c *cluster.Cluster, view *cluster.View, metrics *status.Metrics) *Network {
	n := &Network{cluster: c, view: view}
	events := NetworkAnnouncer(c, metrics)
	n.Runner = Runner[migrations.Plan]{
		Records: view.Records, Now: c.Now, Moved: events.Announce, Marked: events.AnnounceMark,
		Irreversible: view.Records.SetAside,
		Reconcile:    func(ctx context.Context) error { return n.EnforceGate(ctx, gate.StepUntested) },
	}
	return n
}

// Advance runs phases through a driver until the workflow waits or ends.
func (n *Network) Advance(ctx context.Context, driver phases.Driver) error {
	n.asker = gate.Runner
	err := n.Run(ctx, func(ctx context.Context, w *store.Workflow) (phases.Result, error) {
		result, err := n.runGuarded(ctx, driver, w)
		if err != nil {
			return result, err
		}
		if result.Done && w.Phase == machine.Finalizing {
			return result, n.CountReboots(ctx, w)
		}
		if result, err = n.explainSchedule(ctx, w, result); err != nil {
			return result, err
		}
		return n.reportRestarts(ctx, w, result), nil
	})
	if err != nil {
		return err
	}
	if err := n.cluster.Prover.EndPass(ctx, n.view.Records.Current); err != nil {
		return err
	}
	return n.cluster.Changer.EndPass(ctx, n.liveAccess(), n.view.Records.Running())
}

// RunPhase runs the phase that a workflow is in, and saves nothing.
func (n *Network) RunPhase(ctx context.Context, driver phases.Driver, w *store.Workflow) (phases.Result, error) {
	task := phases.Task{Workflow: w, Applied: n.view.Records.Applied, Platform: n.view.Platform(), Now: n.Now()}
	result, err := phases.Run(ctx, driver, machineAccess{n.cluster.ActingOn(n.view).MachineClient(), n, driver}, task)
	if denial, denied := errors.AsType[deniedWrite](err); denied {
		return stepRefused(describeDenial(denial)), nil
	}
	return result, err
}

// EnforceGate pauses and unpauses the pools as the gate says, and runs no phase.
func (n *Network) EnforceGate(ctx context.Context, step gate.StepState) error {
	records := n.view.Records
	n.gateAskedAt = n.Now()
	input := gate.Input{Workflow: records.Running(), Step: step, Now: n.gateAskedAt, Lost: records.Lost, Asker: n.asker}
	// cnoctl pause, or a later step, may have changed the record since it was read.
	return gate.Enforce(ctx, n.cluster.MachineClient(), input, records.CheckFresh)
}

// machineAccess is the machines as phases reach them. A phase pauses no pool itself: it tells the gate what it found.
type machineAccess struct {
	machines.Client
	runner *Network
	driver phases.Driver
}

func (m machineAccess) StepReady(ctx context.Context) error {
	return markDenial(m.runner.EnforceGate(ctx, gate.StepReady))
}

func (m machineAccess) StepWaits(ctx context.Context) error {
	return m.runner.EnforceGate(ctx, gate.StepWaits)
}

func (m machineAccess) SetHostConfig(ctx context.Context, hosts migrations.HostConfig) error {
	return markDenial(m.Client.SetHostConfig(ctx, hosts))
}

// ProveBefore starts no pods for a step that a blocker would hold up anyway, since their result would only go stale.
func (m machineAccess) ProveBefore(ctx context.Context, w *store.Workflow) (phases.Result, error) {
	surveying := m.runner.cluster.Prover.NextLook() != 0
	if w.Phase == machine.Validating && !surveying {
		admitted, err := m.runner.admitStep(ctx, m.driver, w)
		if err != nil {
			return phases.Result{}, err
		}
		if !admitted.Done {
			return admitted, nil
		}
	}
	return m.runner.cluster.Prover.Prove(ctx, w, false)
}

func (m machineAccess) ProveAfter(ctx context.Context, w *store.Workflow) (phases.Result, error) {
	return m.runner.cluster.Prover.Prove(ctx, w, true)
}
