package phases

import (
	"context"
	"errors"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/mco/mcotest"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// fakeDriver is done at once, unless it has an error to give.
type fakeDriver struct {
	called bool
	err    error
}

func (d *fakeDriver) Render(context.Context, Task) (Result, error) {
	d.called = true
	return Result{Done: d.err == nil}, d.err
}
func (*fakeDriver) Holds(t Task) bool                                      { return t.Accepted() }
func (d *fakeDriver) RollOut(ctx context.Context, t Task) (Result, error)  { return d.Render(ctx, t) }
func (d *fakeDriver) Finalize(ctx context.Context, t Task) (Result, error) { return d.Render(ctx, t) }

type fakeMachines struct{ cached, live *mcotest.Cluster }

// readOnly has no way to change the machines, and panics if a phase tries.
type readOnly struct {
	fakeMachines
	writer
}

type writer struct{ fleet }

func (m fakeMachines) Machines(ctx context.Context) (*mco.Snapshot, error) {
	return mco.NewObserver(m.cached).Observe(ctx, m.cached)
}

func (m fakeMachines) FreshMachines(ctx context.Context) (*mco.Snapshot, error) {
	return mco.NewObserver(m.live).Observe(ctx, m.live)
}

// staged returns machines on which the migration to 1354 is published and these pools carry it.
func staged(pools ...string) *mcotest.Cluster {
	c, numbers := mcotest.New(1, 2), migrations.MTUNumbers{NetworkTo: 1354, MachineTo: 1500}
	c.Publish(&numbers)
	if len(pools) > 0 {
		c.Notice()
		c.CompleteTemplates()
		c.Render(mcotest.Migration(numbers))
		c.Roll(pools...)
	}
	return c
}

// taskAt has the applied spec as it stands once some steps have taken effect.
func taskAt(t *testing.T, to *operv1.NetworkSpec, step int, phase machine.Phase, inEffect int) Task {
	w := rt.At(t, to, step, phase)
	return Task{Workflow: w, Applied: w.Plan.SpecAfter(inEffect), Now: rt.Now()}
}

func verdict(r Result) string {
	switch {
	case r.Done:
		return "done"
	case r.Failed:
		return "failed"
	case r.Blocked != nil:
		return "blocked"
	}
	return "waiting"
}

func TestPhasesAnswerFromPresentState(t *testing.T) {
	mtu := func(step int, phase machine.Phase, inEffect int) Task {
		return taskAt(t, rt.Spec(1354), step, phase, inEffect)
	}
	overtaken := mtu(1, machine.Validating, 0)
	overtaken.Applied = rt.Spec(1400, rt.Debug)
	unsafe := mtu(1, machine.Validating, 0)
	unsafe.Workflow.Plan.Steps[0].Spec = rt.Spec(1354)
	idle, half, all, paused := mcotest.New(1, 2), staged("master"), staged("master", "worker"), mcotest.New(1, 2)
	paused.Pools["worker"].Spec.Paused = true
	for name, c := range map[string]struct {
		task     Task
		machines fakeMachines
		want     string
		acts     bool
	}{
		"an approved plan starts":                {mtu(1, machine.Pending, 0), fakeMachines{}, "done", false},
		"a quiet cluster passes":                 {mtu(1, machine.Validating, 0), fakeMachines{idle, idle}, "done", false},
		"a paused pool holds the start":          {mtu(1, machine.Validating, 0), fakeMachines{paused, paused}, "blocked", false},
		"an outdated plan fails":                 {overtaken, fakeMachines{idle, idle}, "failed", false},
		"an unsafe stored step fails":            {unsafe, fakeMachines{idle, idle}, "failed", false},
		"round two waits for round one":          {mtu(2, machine.Validating, 1), fakeMachines{half, half}, "waiting", false},
		"a stale yes renders nothing":            {mtu(2, machine.Rendering, 1), fakeMachines{all, half}, "waiting", false},
		"a confirmed yes renders":                {mtu(2, machine.Rendering, 1), fakeMachines{all, all}, "done", true},
		"a step in effect is not gated again":    {mtu(1, machine.Rendering, 1), fakeMachines{half, half}, "done", true},
		"encryption waits for host support":      {taskAt(t, rt.Spec(1400, rt.Encrypted), 4, machine.Rendering, 3), fakeMachines{idle, idle}, "waiting", false},
		"a stale Updated proves nothing":         {mtu(1, machine.WaitingForMachines, 1), fakeMachines{staged(), nil}, "waiting", false},
		"one pool is not enough":                 {mtu(1, machine.WaitingForMachines, 1), fakeMachines{half, nil}, "waiting", false},
		"every pool is":                          {mtu(1, machine.WaitingForMachines, 1), fakeMachines{all, nil}, "done", false},
		"a plain update reads no machines":       {taskAt(t, rt.Spec(1400, rt.Debug), 1, machine.WaitingForMachines, 1), fakeMachines{}, "done", false},
		"an undone step does not roll out":       {mtu(1, machine.RollingOut, 0), fakeMachines{idle, idle}, "blocked", false},
		"an undone step is never reached":        {mtu(1, machine.WaitingForMachines, 0), fakeMachines{all, all}, "blocked", false},
		"an undone step never succeeds":          {mtu(2, machine.Finalizing, 1), fakeMachines{idle, idle}, "blocked", false},
		"success needs a fresh reading":          {mtu(2, machine.Finalizing, 2), fakeMachines{idle, all}, "waiting", true},
		"success comes when the reading is good": {mtu(2, machine.Finalizing, 2), fakeMachines{idle, idle}, "done", true},
	} {
		t.Run(name, func(t *testing.T) {
			driver := &fakeDriver{}
			result, err := Run(t.Context(), driver, readOnly{fakeMachines: c.machines}, c.task)
			rt.Must(t, err)
			if verdict(result) != c.want || driver.called != c.acts {
				t.Errorf("got %s (%s), driver called: %v", verdict(result), result.Message, driver.called)
			}
		})
	}
}

func TestAnUnapprovedPlanSaysWhatToRun(t *testing.T) {
	for want, to := range map[string]*operv1.NetworkSpec{"cnoctl migrate mtu --to 1354": rt.Spec(1354), "cnoctl approve, or": rt.Spec(1400, rt.Encrypted)} {
		task := taskAt(t, to, 1, machine.Pending, 0)
		task.Workflow.Approved = false
		result, err := Run(t.Context(), nil, nil, task)
		rt.Must(t, err)
		if mark := result.Blocked; result.Done || mark == nil || !strings.Contains(mark.Next, want) || !strings.Contains(mark.Message, "1400 to 1354") {
			t.Errorf("got %+v, want %q", mark, want)
		}
	}
}

func TestADriversErrorIsNeitherDoneNorFailed(t *testing.T) {
	away := errors.New("the API server is away")
	for _, phase := range []machine.Phase{machine.Rendering, machine.RollingOut, machine.Finalizing} {
		result, err := Run(t.Context(), &fakeDriver{err: away}, nil, taskAt(t, rt.Spec(1400, rt.Debug), 1, phase, 1))
		if !errors.Is(err, away) || verdict(result) != "waiting" {
			t.Errorf("%s: got %s, %v", phase, verdict(result), err)
		}
	}
}
