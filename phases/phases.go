// Package phases does the work of each phase of a workflow step.
//
// A phase never blocks and can always be run again: it looks at present state
// and answers done, waiting or failed. An error means "try again later".
//
// Run needs this module's own view of the machines, so other modules cannot run a phase.
package phases

import (
	"context"
	"fmt"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Driver is how a step reaches a cluster: through our own operator, or through stock.
type Driver interface {
	// Render is done once the step's spec is the applied one.
	Render(context.Context, Task) (Result, error)
	// Holds reports whether a step that took effect is still what the cluster is asked to run.
	Holds(Task) bool
	// RollOut is done once the operands and the cluster config's status show the step.
	RollOut(context.Context, Task) (Result, error)
	// Finalize is done once the operands are healthy and nothing temporary is left.
	Finalize(context.Context, Task) (Result, error)
}

// Task is a workflow at one moment. Phases change nothing in it but the results of proofs.
type Task struct {
	Workflow *machine.Record[migrations.Plan]
	// Applied is the applied spec as it now stands; nil if there is none.
	Applied  *operv1.NetworkSpec
	Platform configv1.PlatformType
	Now      time.Time
}

// Step returns the step under way.
func (t Task) Step() migrations.Step { return t.Workflow.Plan.Steps[t.Workflow.Step-1] }

// Before returns the spec that the step starts from; nil if there was none.
func (t Task) Before() *operv1.NetworkSpec { return t.Workflow.Plan.SpecAfter(t.Workflow.Step - 1) }

// Accepted reports whether the applied spec holds every field that the step changes.
// Other fields do not count: stock accepts unrelated edits while a workflow runs.
func (t Task) Accepted() bool { return t.appliedAgreesWith(t.Step().Spec) }

// appliedAgreesWith reports whether the applied spec agrees with want on the fields that the step changes.
func (t Task) appliedAgreesWith(want *operv1.NetworkSpec) bool {
	if t.Applied == nil || want == nil {
		return t.Applied == want
	}
	return specdiff.AgreeWhereChanged(config.Recorded(t.Applied), want, t.Before(), t.Step().Spec)
}

// Result is a phase's answer. With neither Done nor Failed, the phase is waiting.
type Result struct {
	Done bool
	// Failed means that trying again cannot help.
	Failed bool
	// Message says why it failed, or what is awaited in words that follow "waiting for".
	Message string
	// Progress changes when Message is worth saving again. Empty means Message itself.
	Progress string
	// Blocked is set when the wait needs a person.
	Blocked *machine.Mark
}

// fleet is the machines, which are reached in the same way under either operator.
type fleet interface {
	// Machines reads from a cache, and FreshMachines straight from the API server.
	Machines(context.Context) (*mco.Snapshot, error)
	FreshMachines(context.Context) (*mco.Snapshot, error)
	// StepReady and StepWaits tell the gate what a check of the step's preconditions has found.
	// The gate pauses the pools, or lets them run.
	StepReady(context.Context) error
	StepWaits(context.Context) error
	PausedPools(context.Context) ([]string, error)
	HasHostConfig(context.Context, migrations.HostConfig) (bool, error)
	SetHostConfig(context.Context, migrations.HostConfig) error
	OutdateHostMTU(ctx context.Context, changedTo uint32, workflow string) error
	// ProveBefore and ProveAfter carry the step's proofs on, and note each result in the workflow.
	ProveBefore(context.Context, *machine.Record[migrations.Plan]) (Result, error)
	ProveAfter(context.Context, *machine.Record[migrations.Plan]) (Result, error)
	// AdmitAgent is done if the cluster would take the pods of a live change, and SetPods once the step's barrier is passed.
	AdmitAgent(context.Context) (Result, error)
	SetPods(context.Context, *machine.Record[migrations.Plan]) (Result, error)
	NoteBoots(ctx context.Context, token string) error
	NotRebooted(ctx context.Context, token string) ([]string, error)
	ForgetBoots(context.Context) error
}

// Run runs the phase that the task's workflow is in.
func Run(ctx context.Context, driver Driver, machines fleet, task Task) (Result, error) {
	s := scope{Task: task, driver: driver, machines: machines}
	switch phase := task.Workflow.Phase; phase {
	case machine.Pending:
		return s.pending(), nil
	case machine.Validating:
		return s.validateAndProve(ctx)
	case machine.Rendering:
		return s.render(ctx)
	case machine.RollingOut:
		return s.unlessInterrupted(ctx, s.rollOut)
	case machine.WaitingForMachines:
		return s.unlessInterrupted(ctx, s.waitForMachines)
	case machine.Finalizing:
		return s.unlessInterrupted(ctx, s.finalize)
	default:
		return Result{}, fmt.Errorf("workflow %s has ended as %s", task.Workflow.ID, phase)
	}
}

// phaseFunc does the work of a phase, or of a part of one.
type phaseFunc func(context.Context) (Result, error)

// scope is one run of one phase.
type scope struct {
	Task
	driver   Driver
	machines fleet
}

func failed(format string, args ...any) Result {
	return Result{Failed: true, Message: fmt.Sprintf(format, args...)}
}
