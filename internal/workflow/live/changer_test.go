package live

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/cnoctl/cnoctl/internal/names"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/phases"
)

func expectDone(t *testing.T, result phases.Result) {
	t.Helper()
	if !result.Done {
		t.Fatalf("still waiting for %s; blocked: %+v", result.Message, result.Blocked)
	}
}

func expectBlock(t *testing.T, result phases.Result, cause, words string) {
	t.Helper()
	if mark := result.Blocked; result.Done || mark == nil || mark.Cause != cause || !strings.Contains(mark.Message, words) {
		t.Fatalf("got %+v with %+v, want %s and %q", result, mark, cause, words)
	}
}

func TestABarrierNeedsASweepThatChangesNothing(t *testing.T) {
	w := newWorld(t, 3, rt.Capping)
	expectDone(t, w.run())
	for name, h := range w.hosts {
		if h.sweeps != 2 || h.restarts != 0 {
			t.Errorf("%s had %d sweeps and %d restarts, want 2 and 0", name, h.sweeps, h.restarts)
		}
	}
	if !w.watchersLeft() {
		t.Error("nothing watches for new pods")
	}
}

func TestTheLastStageRemovesTheWatchers(t *testing.T) {
	w := newWorld(t, 2, rt.Lowering)
	expectDone(t, w.run())
	w.workflow = rt.LiveAt(t, rt.Lifting, machine.WaitingForMachines)
	expectDone(t, w.run())
	if w.watchersLeft() {
		t.Error("watchers are left")
	}
}

func TestPluginsRestartOnceEachWithinTheBudget(t *testing.T) {
	// Zero is a runner that lives. The others are killed after that many passes, again and again.
	for _, life := range []int{0, 7, 8, 9} {
		w := newWorld(t, 4, rt.Migrating)
		var result phases.Result
		for n := 1; n < 200 && !result.Done; n++ {
			if result = w.pass(); life > 0 && n%life == 0 {
				w.newRunner()
			}
		}
		expectDone(t, result)
		// 40% of four nodes is rounded up.
		if w.restarts() != 4 || w.mostAway != 2 {
			t.Errorf("life %d: %d restarts, and %d at once; want 4 and 2", life, w.restarts(), w.mostAway)
		}
	}
}

func TestOnlyPluginsWithOtherFiguresRestart(t *testing.T) {
	w := newWorld(t, 2, rt.Switching)
	w.config = figures{mtu: 1300}
	// The second has started on a migration that was turned back.
	w.hosts["n000"].plugin, w.hosts["n001"].plugin = w.config, figures{1300, 1300}
	expectDone(t, w.run())
	if right, turned := w.hosts["n000"].restarts, w.hosts["n001"].restarts; right != 0 || turned != 1 {
		t.Errorf("they restarted %d and %d times, want 0 and 1", right, turned)
	}
}

func TestAChangeThatCouldNotRestartThePluginDoesNotBegin(t *testing.T) {
	w := newWorld(t, 1, rt.Capping)
	admitted, err := w.changer.Admit(t.Context())
	rt.Must(t, err)
	if !admitted.Done || len(w.Pods()) != 1 {
		t.Fatalf("got %+v, and %d pods; want the plugin alone", admitted, len(w.Pods()))
	}
	w.WithWatch = interceptor.NewClient(w.WithWatch, interceptor.Funcs{
		Delete: func(context.Context, client.WithWatch, client.Object, ...client.DeleteOption) error {
			return apierrors.NewForbidden(corev1.Resource("pods"), "", errors.New("a webhook guards it"))
		},
	})
	refused, err := w.changer.Admit(t.Context())
	rt.Must(t, err)
	if !refused.Failed || !strings.Contains(refused.Message, "a webhook guards it") {
		t.Errorf("got %+v", refused)
	}
}

func TestANodeThatIsDownHoldsTheBarrierAndTakesOfTheBudget(t *testing.T) {
	w := newWorld(t, 4, rt.Migrating)
	w.setReady("n001", corev1.ConditionUnknown)
	expectBlock(t, w.run(), names.CauseNoAnswer, "n001")
	if w.restarts() != 3 || w.mostAway != 1 {
		t.Errorf("%d restarts, and %d at once; want 3 and 1", w.restarts(), w.mostAway)
	}
	w.setReady("n001", corev1.ConditionTrue)
	expectDone(t, w.run())
}

func TestASilentNodeIsNamedAndTheOthersAreSweptAfreshAfterIt(t *testing.T) {
	w := newWorld(t, 2, rt.Capping)
	w.hosts["n001"].mute = true
	w.run()
	expectBlock(t, w.later(3*time.Minute), names.CauseNoAnswer, "on n001, the update of the pods was still Pending")
	before := w.hosts["n000"].sweeps
	w.hosts["n001"].mute = false
	expectDone(t, w.later(time.Minute))
	if w.hosts["n000"].sweeps == before {
		t.Error("the barrier rests on a sweep from before the block")
	}
}

func TestAPodThatCannotBeChangedKeepsItsPluginFromRestarting(t *testing.T) {
	w := newWorld(t, 2, rt.Migrating)
	w.hosts["n000"].wrong = "wrong shop/cart has no cap\n"
	expectBlock(t, w.run(), names.CausePodsUnchanged, "shop/cart has no cap")
	if h := w.hosts["n000"]; h.restarts != 0 || h.sweeps > 7 {
		t.Errorf("%d restarts and %d sweeps in a minute", h.restarts, h.sweeps)
	}
	w.hosts["n000"].wrong = ""
	expectDone(t, w.later(time.Minute))
}

func TestABatchThatFailsIsTheLast(t *testing.T) {
	for cause, spoil := range map[string]func(*host){
		names.CausePluginNotReady:  func(h *host) { h.broken = true },
		names.CausePluginUnchanged: func(h *host) { h.deaf = true },
	} {
		w := newWorld(t, 4, rt.Migrating)
		spoil(w.hosts["n000"])
		w.run()
		expectBlock(t, w.later(restartLimit), cause, "n000")
		if w.restarts() != 2 {
			t.Errorf("%s: %d restarts, want those of one batch", cause, w.restarts())
		}
	}
}

func TestANewRunnerWaitsForTheBatchOfTheLast(t *testing.T) {
	w := newWorld(t, 4, rt.Migrating)
	w.hosts["n000"].broken = true
	w.run()
	w.newRunner()
	if result := w.run(); result.Done || w.restarts() != 2 {
		t.Errorf("done: %v, with %d restarts", result.Done, w.restarts())
	}
}

func TestARebootJustBeforeTheBarrierIsNotMissed(t *testing.T) {
	w := newWorld(t, 2, rt.Capping)
	for w.hosts["n000"].sweeps < 2 {
		w.pass()
	}
	w.reboot("n000")
	expectDone(t, w.run())
	if w.hosts["n000"].stage == "" {
		t.Error("the node has not been swept since it rebooted")
	}
}

func TestAStageIsKeptUpWhileTheWorkflowWaits(t *testing.T) {
	for name, wait := range map[string]func(*world){
		"between steps": func(w *world) { w.workflow = rt.LiveAt(t, rt.Migrating, machine.Validating) },
		"paused":        func(w *world) { w.workflow.Pause(machine.Mark{}) },
		"turning back":  func(w *world) { rt.Must(t, w.workflow.TurnBack(w.workflow.Plan, "", w.Time)) },
	} {
		w := newWorld(t, 2, rt.Capping)
		expectDone(t, w.run())
		wait(w)
		w.reboot("n000")
		w.run()
		if rebooted, other := w.hosts["n000"], w.hosts["n001"]; rebooted.stage != other.stage || rebooted.sweeps != 3 || other.sweeps != 2 {
			t.Errorf("%s: the rebooted node has %+v, and the other %+v", name, rebooted, other)
		}
	}
}

func TestAPauseStartsNoFurtherBatch(t *testing.T) {
	w := newWorld(t, 4, rt.Migrating)
	for w.restarts() == 0 {
		w.pass()
	}
	w.workflow.Pause(machine.Mark{})
	if w.run(); w.restarts() != 2 {
		t.Errorf("%d restarts, want those of one batch", w.restarts())
	}
	w.workflow.Resume()
	expectDone(t, w.run())
}

func TestLaterStagesSortLater(t *testing.T) {
	w := rt.LiveAt(t, rt.Lifting, machine.WaitingForMachines)
	ids := []string{stageAt(w, false, rt.Capping).ID, stageAt(w, false, rt.Lifting).ID}
	rt.Must(t, w.TurnBack(w.Plan, "", rt.Now()))
	ids = append(ids, stageAt(w, true, rt.Capping).ID)
	w.Sequence++
	ids = append(ids, stageAt(w, false, rt.Capping).ID)
	w.Sequence, w.CreatedAt = 0, w.CreatedAt.Add(time.Millisecond)
	ids = append(ids, stageAt(w, false, rt.Capping).ID)
	for i := 1; i < len(ids); i++ {
		if ids[i] <= ids[i-1] {
			t.Errorf("%s does not sort after %s", ids[i], ids[i-1])
		}
	}
}

func TestAWorkflowIsCutShortOnlyWhilePodsMayBeCapped(t *testing.T) {
	for _, c := range []struct {
		step  int
		phase machine.Phase
		want  bool
	}{
		{rt.Capping, machine.Validating, false}, {rt.Capping, machine.WaitingForMachines, true},
		{rt.Switching, machine.Rendering, true}, {rt.Lifting, machine.WaitingForMachines, true},
		{rt.Lifting, machine.Finalizing, false}, {rt.Releasing, machine.Validating, false},
	} {
		w := rt.LiveAt(t, c.step, c.phase)
		running := CutShort(w)
		rt.Must(t, w.Supersede("", rt.Now()))
		if closed := CutShort(w); running != c.want || closed != c.want {
			t.Errorf("%+v: got %v, and %v once it is closed", c, running, closed)
		}
	}
}
