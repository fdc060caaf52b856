package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/phases"
)

type twoSteps struct{}

func (twoSteps) Len() int { return 2 }

type testWorkflow = machine.Record[twoSteps]

// bench is a Runner over records in memory, with a line for everything that it does.
type bench struct {
	current *testWorkflow
	lines   []string
	saveErr error
}

func (b *bench) note(format string, args ...any) {
	b.lines = append(b.lines, fmt.Sprintf(format, args...))
}

func (b *bench) Running() *testWorkflow {
	if b.current == nil || b.current.Phase.Ended() {
		return nil
	}
	return b.current
}

func (b *bench) Begin(_ context.Context, w *testWorkflow) error {
	b.current = w
	b.note("begin %s", w.ID)
	return nil
}

func (b *bench) Save(context.Context) error {
	b.note("save %s", b.current.Phase)
	return b.saveErr
}

func (b *bench) SaveSuperseded(ctx context.Context) error { return b.Save(ctx) }
func (*bench) Sync(context.Context) error                 { return nil }

func (b *bench) runner() Runner[twoSteps] {
	return Runner[twoSteps]{
		Records: b, Now: time.Now,
		Moved:     func(_ context.Context, w *testWorkflow) { b.note("announce %s %s", w.ID, w.Phase) },
		Reconcile: func(context.Context) error { b.note("reconcile"); return nil },
	}
}

func (b *bench) always(result phases.Result) PhaseFunc[twoSteps] {
	return func(_ context.Context, w *testWorkflow) (phases.Result, error) {
		b.note("run %s", w.Phase)
		return result, nil
	}
}

func (b *bench) expect(t *testing.T, want ...string) {
	t.Helper()
	if !slices.Equal(b.lines, want) {
		t.Errorf("got %q\nwant %q", b.lines, want)
	}
}

func benchAt(step int, phase machine.Phase) *bench {
	w := machine.New("1", "Test", twoSteps{}, time.Now())
	w.Step, w.Phase = step, phase
	return &bench{current: w}
}

func TestAMoveIsSavedBeforeItIsAnnouncedAndTheClusterIsReconciledAfterTheLast(t *testing.T) {
	b := benchAt(2, machine.Finalizing)
	rt.Must(t, b.runner().Run(t.Context(), b.always(phases.Result{Done: true})))
	b.expect(t, "reconcile", "run Finalizing", "save Succeeded", "announce 1 Succeeded", "reconcile")
}

func TestAMoveThatCannotBeSavedIsNotFollowedByAnything(t *testing.T) {
	b := benchAt(1, machine.Validating)
	b.saveErr = store.ErrStale
	if err := b.runner().Run(t.Context(), b.always(phases.Result{Done: true})); !errors.Is(err, store.ErrStale) {
		t.Errorf("got %v", err)
	}
	b.expect(t, "reconcile", "run Validating", "save Rendering")
}

func TestAPausedWorkflowRunsNoPhase(t *testing.T) {
	b := benchAt(1, machine.Rendering)
	b.current.Pause(machine.Mark{})
	rt.Must(t, b.runner().Run(t.Context(), b.always(phases.Result{Done: true})))
	b.expect(t, "reconcile")
}

func TestTheSameWaitIsSavedOnce(t *testing.T) {
	b := benchAt(1, machine.RollingOut)
	for range 2 {
		rt.Must(t, b.runner().Run(t.Context(), b.always(phases.Result{Message: "pods"})))
	}
	b.expect(t, "reconcile", "run RollingOut", "save RollingOut", "reconcile", "run RollingOut")
}

func TestAFailureRejectsOnlyAWorkflowThatHasAppliedNothing(t *testing.T) {
	for name, c := range map[string]struct {
		step         int
		phase        machine.Phase
		irreversible bool
		want         machine.Phase
	}{
		"before the first step":      {1, machine.Rendering, false, machine.Rejected},
		"after a record was deleted": {1, machine.Rendering, true, machine.Rendering},
		"once the step is in effect": {1, machine.RollingOut, false, machine.RollingOut},
		"in a later step":            {2, machine.Validating, false, machine.Validating},
	} {
		b := benchAt(c.step, c.phase)
		runner := b.runner()
		runner.Irreversible = func() bool { return c.irreversible }
		rt.Must(t, runner.Run(t.Context(), b.always(phases.Result{Failed: true, Message: "no"})))
		w := b.current
		blocked := w.Blocked != nil && w.Blocked.Cause == names.CauseStepRefused
		if w.Phase != c.want || blocked == w.Phase.Ended() {
			t.Errorf("%s: %s, blocked by %+v", name, w.Phase, w.Blocked)
		}
	}
}

func TestAReplacedWorkflowIsEndedBeforeTheNextBegins(t *testing.T) {
	b := benchAt(1, machine.RollingOut)
	rt.Must(t, b.runner().Replace(t.Context(), machine.New("2", "Test", twoSteps{}, time.Now())))
	b.expect(t, "save Superseded", "begin 2", "announce 1 Superseded", "announce 2 Pending")
}
