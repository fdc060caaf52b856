package control_test

import (
	"context"
	"strings"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

func liveMTU(to uint32) control.Change {
	return control.Change{Edit: control.SetPodMTU(to), Live: true, HostMTU: 1500}
}

// runUntil advances the workflow until it stands where a test wants it.
func (w *world) runUntil(there func(*store.Workflow) bool) {
	w.t.Helper()
	for range passLimit {
		if w.pass(); there(w.workflow()) {
			return
		}
		w.simulate()
	}
	w.t.Fatalf("the workflow stays at step %d, %s: %s", w.workflow().Step, w.workflow().Phase, w.workflow().Message)
}

func restarting(w *store.Workflow) bool {
	return w.Phase == machine.WaitingForMachines && w.Plan.Steps[w.Step-1].Takes(migrations.RestartPlugin)
}

func (w *world) expectLiveFallTo1300() {
	w.t.Helper()
	if got := w.finish(); got != machine.Succeeded {
		w.t.Fatalf("it ended as %s: %s", got, w.workflow().Message)
	}
	w.simulate()
	if left := w.sandbox.LeftBehind(1300); len(left) > 0 || w.pausedPools() > 0 {
		w.t.Errorf("left behind: %q, and %d paused pools", left, w.pausedPools())
	}
	for node, reboots := range w.sandbox.Reboots() {
		if reboots > 0 {
			w.t.Errorf("%s rebooted", node)
		}
	}
}

func TestWhatCannotGoWithLiveIsRefused(t *testing.T) {
	w := newWorld(t)
	for words, alter := range map[string]func(*control.Change){
		"without --live, which reboots": func(c *control.Change) { c.Hosts.MTU = 1400 },
		"--fewest-reboots to merge":     func(c *control.Change) { c.FewestReboots = true },
		"would hold nothing back":       func(c *control.Change) { c.Schedule.Order = []string{"worker"} },
	} {
		change := liveMTU(1300)
		alter(&change)
		w.writesNothing(func() {
			_, err := w.Propose(w.ctx, change)
			w.expectRefusal(err, words)
		})
	}
}

func TestAnOldRunnerIsNotGivenALiveChange(t *testing.T) {
	w := newWorld(t)
	w.Cluster.Store.FindReader = func(context.Context) (*store.Reader, error) {
		return &store.Reader{Name: "the old runner", Format: 1}, nil
	}
	w.writesNothing(func() {
		_, err := w.Submit(w.ctx, w.propose(liveMTU(1300)))
		w.expectRefusal(err, "the old runner reads only format 1")
	})
	if w.IfLive(w.ctx, w.propose(mtu(1300))) != nil {
		t.Error("--live is offered")
	}
}

func TestAnOrdinaryPlanOffersLiveOnlyIfItRebootsForThePodsMTU(t *testing.T) {
	w := newWorld(t)
	scheduled, withHosts := mtu(1300), mtu(1300)
	scheduled.Schedule.Order, withHosts.Hosts.MTU = []string{"worker"}, 1400
	const never = -1
	for name, c := range map[string]struct {
		change  control.Change
		reboots int
	}{
		"a fall":             {mtu(1300), 0},
		"under a schedule":   {scheduled, 0},
		"room for IPsec":     {control.Change{Edit: control.EnableIPsec(operv1.IPsecModeFull)}, 1},
		"host support alone": {control.Change{Edit: control.EnableIPsec(operv1.IPsecModeExternal)}, never},
		"the hosts too":      {withHosts, never},
		"live already":       {liveMTU(1300), never},
	} {
		got := never
		w.writesNothing(func() {
			if alternative := w.IfLive(w.ctx, w.propose(c.change)); alternative != nil {
				got = alternative.RebootsPerNode
			}
		})
		if got != c.reboots {
			t.Errorf("%s: got %d reboots, want %d", name, got, c.reboots)
		}
	}
}

func TestAskingForLiveNeverJoinsAChangeThatReboots(t *testing.T) {
	w := newWorld(t)
	w.start(mtu(1300))
	_, err := w.Propose(w.ctx, liveMTU(1300))
	w.expectRefusal(err, "already making this change with reboots")
}

func TestASavedLiveChangeStaysLive(t *testing.T) {
	w := newWorld(t)
	text := w.save(liveMTU(1300))
	_, err := w.Propose(w.ctx, w.load([]byte(strings.Replace(string(text), "live: true", "live: false", 1))))
	w.expectRefusal(err, "no longer the one that was approved")

	id := w.start(w.load(text))
	w.runUntil(restarting)
	for name, again := range map[string]control.Change{"the file": w.load(text), "the command": liveMTU(1300), "no --live": mtu(1300)} {
		if p := w.propose(again); p.Running == nil || p.Running.ID != id {
			t.Errorf("%s does not follow workflow %s", name, id)
		}
	}
	w.expectShown("Pause the pools", "worker, 2 nodes, paused")
	w.expectLiveFallTo1300()
	if !w.propose(w.load(text)).Empty() {
		t.Error("the file has more to do")
	}
}

func TestTheDocumentOfALiveChange(t *testing.T) {
	w := newWorld(t)
	text := w.document(liveMTU(1300))
	w.expectIn(text, "| Plan | 6 steps, no reboots |", "| Restarts | ovnkube-node, twice per node (3 nodes, 1 at a time) |",
		"| Live steps take | about 4m at 30s a restart", "OpenShift does not document",
		"No node reboots, and no workload is evicted", "their connections stay open",
		`route change $ROUTE mtu 1300`, `link set eth0 mtu 1300`, `route change $ROUTE mtu 0`,
		`oc patch machineconfigpool worker --type=merge -p '{"spec":{"paused":true}}'`, `{"paused":false}`,
		"Going back: abort takes 1 step and no reboot.", "and restarts ovnkube-node at most twice on each node",
		"- no guest, other OVN network or Windows node")
	for _, untrue := range []string{"no return", "abort is refused", "Reboots take", "disruption budget"} {
		if strings.Contains(text, untrue) {
			t.Errorf("it says %q", untrue)
		}
	}
}

func TestALiveChangeThatHasLostItsRecordIsShownAndEnded(t *testing.T) {
	w := newWorld(t)
	w.start(liveMTU(1300))
	w.runUntil(restarting)
	w.loseRecords()

	w.expectShown("was cut short", "cnoctl resume")
	if text := w.shown(); strings.Contains(text, "by hand") {
		t.Errorf("status says:\n%s", text)
	}
	w.writesNothing(func() {
		w.expectRefusal(w.ReleaseOrphanedPools(w.ctx), "was cut short")
		w.expectRefusal(w.Cleanup(w.ctx), "was cut short")
	})
	// What would refuse a new change must not leave this one halfway.
	w.create(virtualMachine("bridge", "Running"))
	w.start(mtu(1300))
	w.expectLiveFallTo1300()
}

func TestCleanupRemovesTheWatchersOfALostChange(t *testing.T) {
	w := newWorld(t)
	w.start(liveMTU(1300))
	w.runUntil(func(w *store.Workflow) bool { return w.Phase == machine.WaitingForMachines })
	w.loseRecords()

	_, err := w.ProposeAbort(w.ctx)
	w.expectRefusal(err, "cnoctl resume")
	w.must(w.Cleanup(w.ctx))
	var pods corev1.PodList
	w.must(w.store.Client().List(w.ctx, &pods))
	for _, pod := range pods.Items {
		if pod.Namespace == names.Namespace {
			t.Errorf("pod %s is left", pod.Name)
		}
	}
}

// loseRecords deletes both, with the runner gone and long enough ago for stock to have written its own again.
func (w *world) loseRecords() {
	w.t.Helper()
	for _, name := range []string{names.AppliedConfigMap, names.JournalConfigMap} {
		w.must(w.store.Client().Delete(w.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: names.Namespace, Name: name}}))
	}
	w.runner = nil
	w.clock.SetTime(w.clock.Now().Add(time.Minute))
	w.editByHand(`{"logLevel":"Debug"}`)
}
