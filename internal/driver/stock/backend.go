package stock

import (
	"context"
	"errors"

	"k8s.io/client-go/rest"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/gate"
	"github.com/cnoctl/cnoctl/internal/workflow/proofs"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
)

// Backend is cnoctl's side of a stock cluster, where it advances workflows itself.
type Backend struct{}

// Permissions are those of the driver.
func (Backend) Permissions() []access.Rule { return access.Drive() }

// Obstacles are stock's reasons not to start a plan.
func (Backend) Obstacles(ctx context.Context, c *cluster.Cluster, view *cluster.View, plan migrations.Plan) ([]machine.Mark, error) {
	return NewDriver(c, view).Obstacles(ctx, plan)
}

// Runner is whoever holds the runner's lease.
func (Backend) Runner(ctx context.Context, c *cluster.Cluster) (string, error) {
	return leaseHolder(ctx, c)
}

// Notes tells of a workflow that nobody advances.
func (Backend) Notes(view *cluster.View, runner string) []string {
	switch {
	case view.Records.Orphaned():
		return []string{"ConfigMap applied-cluster was deleted by hand, so this workflow will not go on"}
	case runner == "":
		return []string{"nobody is advancing this workflow; carry on with: cnoctl resume"}
	}
	return nil
}

// Interruption finds an edit that took the running step out while no runner was there to mark it.
func (Backend) Interruption(ctx context.Context, c *cluster.Cluster, view *cluster.View) (*machine.Mark, error) {
	w := view.Records.Running()
	if w == nil || view.Records.Orphaned() || !w.Phase.StepTookEffect() {
		return nil, nil
	}
	driver, task := NewDriver(c, view), phases.Task{Workflow: w, Applied: view.Records.Applied, Now: c.Now()}
	if driver.Holds(task) {
		return nil, nil
	}
	runner, err := leaseHolder(ctx, c)
	if err != nil {
		return nil, err
	}
	if runner != "" {
		return nil, nil
	}
	// With its step out, a phase writes nothing.
	result, err := workflow.ForNetwork(c, view, nil).RunPhase(ctx, driver, w)
	return result.Blocked, err
}

// Settle writes the journal and the conditions of a workflow whose runner died just as it ended, and releases its pools.
func (Backend) Settle(ctx context.Context, c *cluster.Cluster, view *cluster.View) error {
	if view.Operator == nil || view.Records.Running() != nil {
		return nil
	}
	if view.Records.Current == nil {
		return proofs.Sweep(ctx, c.Live)
	}
	if err := view.Records.Sync(ctx); err != nil {
		return err
	}
	if err := workflow.ForNetwork(c, view, nil).EnforceGate(ctx, gate.StepUntested); err != nil {
		return err
	}
	if err := proofs.Sweep(ctx, c.Live); err != nil {
		return err
	}
	return publish(ctx, c, view)
}

// Drive competes for the runner's lease. While another runner holds it, this one only follows.
func (Backend) Drive(ctx context.Context, c *cluster.Cluster, config *rest.Config, changed *kube.Signal, passed func(error)) error {
	identity, err := processIdentity(ctx, c)
	if err != nil {
		return err
	}
	return Drive(ctx, c, config, changed, identity, Hooks{Passed: passed})
}

// Restore patches the running step in again.
func (Backend) Restore(ctx context.Context, c *cluster.Cluster, view *cluster.View) (bool, error) {
	task := phases.Task{Workflow: view.Records.Running(), Applied: view.Records.Applied, Now: c.Now()}
	result, err := NewDriver(c, view).Render(ctx, task)
	switch {
	case err != nil:
	case result.Failed:
		err = errors.New(result.Message)
	case result.Blocked != nil:
		err = errors.New(result.Blocked.Message)
	}
	return result.Done, err
}
