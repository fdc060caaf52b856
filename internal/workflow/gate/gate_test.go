package gate

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/mco/machines"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

func workflowWith(step migrations.Step, phase machine.Phase) *store.Workflow {
	plan := migrations.Plan{Steps: []migrations.Step{step}}
	if step.Reboots {
		plan.RebootsPerNode = 1
	}
	w := machine.New("1", "Test", plan, time.Time{})
	w.Phase = phase
	return w
}

func paused(w *store.Workflow) *store.Workflow {
	w.Pause(machine.Mark{})
	return w
}

func TestTheGateSaysWhyAPoolMayNotRun(t *testing.T) {
	var (
		goal     = migrations.Machines{NoMTUMigration: true}
		round    = migrations.Step{Reboots: true, Machines: goal}
		merged   = migrations.Step{Reboots: true, Machines: goal, Targets: goal}
		turnBack = migrations.Step{Targets: goal}

		running, ours, theirs = Pool{}, Pool{Paused: true, Marked: true}, Pool{Paused: true}
	)
	for name, c := range map[string]struct {
		workflow *store.Workflow
		step     StepState
		pool     Pool
		want     Reason
		action   action
	}{
		"no workflow":                        {nil, StepUntested, running, MayRun, leave},
		"a pause that outlived its own":      {nil, StepUntested, ours, MayRun, unpause},
		"someone else's pause":               {nil, StepUntested, theirs, PausedByOthers, leave},
		"an ordinary round":                  {workflowWith(round, machine.Rendering), StepReady, running, MayRun, leave},
		"a paused round":                     {paused(workflowWith(round, machine.WaitingForMachines)), StepUntested, running, WorkflowPaused, pause},
		"their pause is never made ours":     {paused(workflowWith(round, machine.WaitingForMachines)), StepUntested, theirs, PausedByOthers, leave},
		"unpaused by hand":                   {paused(workflowWith(round, machine.WaitingForMachines)), StepUntested, Pool{Marked: true}, WorkflowPaused, leave},
		"a paused change with no reboots":    {paused(workflowWith(migrations.Step{}, machine.RollingOut)), StepUntested, running, MayRun, leave},
		"a merged round, not yet tested":     {workflowWith(merged, machine.Validating), StepUntested, running, MayRun, leave},
		"a merged round, about to be sent":   {workflowWith(merged, machine.Rendering), StepReady, running, AwaitingTarget, pause},
		"a merged round, after a crash":      {workflowWith(merged, machine.RollingOut), StepUntested, ours, AwaitingTarget, leave},
		"a merged round that awaits nodes":   {workflowWith(merged, machine.Rendering), StepWaits, ours, MayRun, unpause},
		"a merged round that is targeted":    {workflowWith(merged, machine.WaitingForMachines), StepUntested, ours, MayRun, unpause},
		"an abort, until its next step":      {workflowWith(turnBack, machine.Finalizing), StepUntested, ours, AwaitingTarget, leave},
		"a pause outranks a step that waits": {paused(workflowWith(merged, machine.Rendering)), StepWaits, ours, WorkflowPaused, leave},
	} {
		got := Decide(Input{Workflow: c.workflow, Step: c.step}, c.pool)
		if action := actionFor(got, c.pool); got != c.want || action != c.action {
			t.Errorf("%s: got %q and action %d, want %q and %d", name, got, action, c.want, c.action)
		}
	}
}

func TestPoolsFollowAFreshRecordAndEachWriteIsLogged(t *testing.T) {
	api := fake.NewClientBuilder().WithScheme(kube.Scheme()).WithObjects(
		&mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: "gpu"}, Spec: mcfgv1.MachineConfigPoolSpec{Paused: true}},
		&mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: "worker"}},
	).Build()
	pools := machines.Client{Live: api, Cached: api}
	var logged strings.Builder
	ctx := logr.NewContext(t.Context(), logr.FromSlogHandler(slog.NewTextHandler(&logged, nil)))
	fresh := func(context.Context) error { return nil }
	stale := func(context.Context) error { return store.ErrStale }
	expectPaused := func(want ...string) {
		t.Helper()
		all, err := pools.FreshPools(ctx)
		rt.Must(t, err)
		var got []string
		for _, pool := range all {
			if pool.Spec.Paused {
				got = append(got, pool.Name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("paused pools: got %q, want %q", got, want)
		}
	}
	pausing := Input{Workflow: paused(workflowWith(migrations.Step{Reboots: true}, machine.RollingOut))}

	rt.Must(t, Enforce(ctx, pools, pausing, fresh))
	expectPaused("gpu", "worker")
	if err := Enforce(ctx, pools, Input{}, stale); !errors.Is(err, store.ErrStale) {
		t.Errorf("got %v", err)
	}
	expectPaused("gpu", "worker")
	rt.Must(t, Enforce(ctx, pools, Input{}, fresh))
	expectPaused("gpu")

	for _, line := range []string{`msg="paused pool" pool=worker workflow=1 reason=WorkflowPaused`, `msg="unpaused pool" pool=worker`} {
		if !strings.Contains(logged.String(), line) {
			t.Errorf("%s is missing from:\n%s", line, &logged)
		}
	}
}
