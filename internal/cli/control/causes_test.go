package control_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	"github.com/cnoctl/cnoctl/machine"
)

func (w *world) setSpec(obj client.Object, name, spec string) {
	w.t.Helper()
	obj.SetName(name)
	w.must(w.store.Client().Patch(w.ctx, obj, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`))))
}

// rounds lets the cluster and the runner each have several turns.
func (w *world) rounds() {
	for range 6 {
		w.simulate()
		w.pass()
	}
}

func (w *world) present() *control.Status {
	w.t.Helper()
	st, err := w.Status(w.ctx)
	w.must(err)
	return st
}

func (w *world) expectCauses(want string) {
	w.t.Helper()
	var got []string
	for _, cause := range w.present().Workflow.Causes {
		got = append(got, fmt.Sprintf("%s %s", cause.Effect, cause.Cause))
	}
	if strings.Join(got, ", ") != want {
		w.t.Errorf("the causes are %q, want %q", got, want)
	}
}

// expectEvents compares the types of the Events that have a reason.
func (w *world) expectEvents(reason string, want ...string) {
	w.t.Helper()
	var events corev1.EventList
	w.must(w.store.Client().List(w.ctx, &events))
	var got []string
	for i := range events.Items {
		if events.Items[i].Reason == reason {
			got = append(got, events.Items[i].Type)
		}
	}
	if !slices.Equal(got, want) {
		w.t.Errorf("the events for %s are %q, want %q", reason, got, want)
	}
}

func (w *world) reportUpgrade(state configv1.UpdateState) {
	version, err := kube.Find[configv1.ClusterVersion](w.ctx, w.store.Client(), "", "version")
	w.must(err)
	version.Status.History = []configv1.UpdateHistory{{State: state}}
	w.must(w.store.Client().Status().Update(w.ctx, version))
}

func (w *world) expectUpgradeHold(want bool) {
	w.t.Helper()
	hold, err := kube.Find[configv1.ClusterOperator](w.ctx, w.store.Client(), "", "cnoctl")
	w.must(err)
	holds := hold != nil && slices.ContainsFunc(hold.Status.Conditions, func(c configv1.ClusterOperatorStatusCondition) bool {
		return c.Type == configv1.OperatorUpgradeable && c.Status == configv1.ConditionFalse
	})
	if holds != want || (hold != nil) != want {
		w.t.Errorf("the hold on upgrades is %+v, want it in force: %t", hold, want)
	}
}

func TestStatusHasEveryCauseFaultsFirstAndEachIsOneEvent(t *testing.T) {
	w := newWorld(t)
	id := w.start(mtu(1300))
	w.pass()
	w.setSpec(&mcfgv1.MachineConfigPool{}, "master", `{"paused":true}`)
	w.setSpec(&corev1.Node{}, "worker-1", `{"unschedulable":true}`)
	w.rounds()
	w.expectCauses("Blocked NodeUnavailable, Blocked PoolPaused")
	w.expectEvents("NodeUnavailable", "Warning")

	var finder control.EventFinder
	expectFound := func(want string) {
		t.Helper()
		got := ""
		for _, event := range finder.Since(w.present(), w.clock.Now()) {
			got += event.Type + " " + event.Reason + ";"
		}
		if got != want {
			t.Errorf("a follower finds %q, want %q", got, want)
		}
	}
	expectFound("Warning NodeUnavailable;")
	w.must(w.Pause(w.ctx, id))
	w.must(w.Pause(w.ctx, id))
	w.expectCauses("Blocked NodeUnavailable, Blocked PoolPaused, Paused Paused")
	w.expectEvents("Paused", "Normal")
	expectFound("Normal Paused;")
	expectFound("")
	if !control.NeedsPerson(w.present()) {
		t.Error("a blocked workflow needs nobody")
	}

	// No runner corrects the record of a paused workflow.
	w.setSpec(&mcfgv1.MachineConfigPool{}, "master", `{"paused":false}`)
	w.setSpec(&corev1.Node{}, "worker-1", `{"unschedulable":false}`)
	w.expectCauses("Paused Paused")
	if control.NeedsPerson(w.present()) {
		t.Error("a pause that was asked for counts as a block")
	}
	w.must(w.Release(w.ctx, id, 0))
	w.finish()
	expectFound("Normal Succeeded;")
}

func TestANodeThatLeavesRoomInTheBudgetOnlySlowsItsPool(t *testing.T) {
	w := newWorld(t)
	w.start(mtu(1300))
	w.pass()
	w.setSpec(&mcfgv1.MachineConfigPool{}, "worker", `{"maxUnavailable":2}`)
	w.setSpec(&corev1.Node{}, "worker-1", `{"unschedulable":true}`)
	w.expectCauses("Slowed NodeUnavailable")
	w.rounds()
	w.expectCauses("Blocked NodeUnavailable")
	if got, want := w.present().Workflow.Record.Message, "waiting for pool worker 1/2"; got != want {
		t.Errorf("status says %q, want %q", got, want)
	}
}

func TestUpgradesAreHeldBackOnlyWhileNodesAreToReboot(t *testing.T) {
	w := newWorld(t)
	w.start(gateway(true))
	w.pass()
	w.expectUpgradeHold(false)
	w.finish()

	w.start(mtu(1300))
	w.pass()
	w.expectUpgradeHold(true)
	if held := w.present().UpgradesHeld; held == nil || !*held {
		t.Error("status does not show the hold")
	}
	w.finish()
	w.expectUpgradeHold(false)
}

func TestCleanupLiftsAHoldThatLostItsWorkflow(t *testing.T) {
	w := newWorld(t)
	w.start(mtu(1300))
	w.pass()
	for _, name := range []string{names.AppliedConfigMap, names.JournalConfigMap} {
		record := &corev1.ConfigMap{}
		record.Namespace, record.Name = names.Namespace, name
		w.must(w.store.Client().Delete(w.ctx, record))
	}
	if notes := strings.Join(w.present().Notes, "\n"); !strings.Contains(notes, "oc delete clusteroperator cnoctl") {
		t.Errorf("the notes are %q", notes)
	}
	w.must(w.Cleanup(w.ctx))
	w.expectUpgradeHold(false)
}

func TestARunnerThatCouldNotLiftTheHoldGoesWithout(t *testing.T) {
	for _, verb := range []string{"create", "delete"} {
		w := newWorld(t)
		w.runner = cluster.New(w.store.Through(func(r memory.Request, serve func(*memory.Store) error) error {
			if r.Kind.Kind == "ClusterOperator" && r.Verb == verb {
				return apierrors.NewForbidden(schema.GroupResource{Resource: "clusteroperators"}, "", errors.New("no"))
			}
			return serve(w.store)
		}), w.clock.Now)
		w.start(mtu(1300))
		w.pass()
		w.expectUpgradeHold(false)
		if held := w.present().UpgradesHeld; held == nil || *held {
			t.Errorf("without %s, status does not say that nothing is held", verb)
		}
		if phase := w.finish(); phase != machine.Succeeded {
			t.Errorf("without %s, the workflow ends as %s", verb, phase)
		}
	}
}

func TestAnUpgradeThatStartsIsNamedAndHoldsTheNextStep(t *testing.T) {
	w := newWorld(t)
	w.start(mtu(1300))
	w.pass()
	w.reportUpgrade(configv1.PartialUpdate)
	w.pass()
	w.writesNothing(w.pass)
	w.expectCauses("Warning UpgradeUnderWay")
	w.expectEvents("UpgradeUnderWay", "Warning")
	w.rounds()
	w.expectCauses("Blocked UpgradeUnderWay")
	if at := w.workflow(); at.Step != 2 || at.Phase != machine.Validating || w.pausedPools() != 0 {
		t.Errorf("it stands at step %d, %s, with %d pools paused", at.Step, at.Phase, w.pausedPools())
	}
	w.reportUpgrade(configv1.CompletedUpdate)
	if phase := w.finish(); phase != machine.Succeeded {
		t.Errorf("it ends as %s", phase)
	}
}
