package control_test

import (
	"context"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cli/ui"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/migrations"
)

// shown is what status and the command's last line say.
func (w *world) shown() string {
	w.t.Helper()
	st, err := w.Status(w.ctx)
	w.must(err)
	var text strings.Builder
	ui.PrintStatus(&text, st, w.clock.Now())
	return text.String() + ui.Outcome(st, w.clock.Now())
}

func (w *world) expectShown(words ...string) {
	w.t.Helper()
	for _, word := range words {
		if text := w.shown(); !strings.Contains(text, word) {
			w.t.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

func TestAnOldRunnerGetsAPlanWithoutProofsAndTheUserIsTold(t *testing.T) {
	w := newWorld(t)
	w.Cluster.Store.FindReader = func(context.Context) (*store.Reader, error) {
		return &store.Reader{Name: "the old runner", Format: 1}, nil
	}
	if _, err := w.Propose(w.ctx, control.Change{Edit: control.SetPodMTU(8900), HostMTU: 9000}); err == nil {
		t.Error("a figure that the reading contradicts was believed")
	}
	w.start(mtu(1300))
	if format := store.FormatOf(w.workflow()); format != 1 {
		t.Errorf("stored in format %d", format)
	}
	w.finish()
	w.expectShown("Succeeded in", ". Not proven: mtu, because the old runner is too old to make proofs; upgrade")
}

func TestAWaiverIsOnRecordFromTheStart(t *testing.T) {
	w := newWorld(t)
	w.start(control.Change{Edit: control.SetPodMTU(1300), SkipProofs: []string{"mtu"}})
	if skipped := control.SkippedProofs(w.workflow()); len(skipped) != 1 {
		t.Errorf("skipped: %q", skipped)
	}
	w.finish()
	w.expectShown("mtu was skipped by alice", ". Not proven: mtu, which was skipped by alice")
}

func TestADryRunSaysWhichProofsTheUserCouldNotMake(t *testing.T) {
	w := newWorld(t)
	w.readOnly = true
	w.writesNothing(func() {
		plan, err := ui.PlanOf(w.propose(mtu(1300)).Plan)
		w.must(err)
		var text strings.Builder
		plan.Print(&text, 3, w.clock.Now())
		for _, words := range []string{"Proof mtu: a new pod on every node has MTU 1300", "will not be made: mtu; you lack create"} {
			if !strings.Contains(text.String(), words) {
				t.Errorf("%q is missing from:\n%s", words, &text)
			}
		}
	})
}

func TestAPauseHidesNoInstruction(t *testing.T) {
	w := newWorld(t)
	id := w.start(control.Change{Edit: control.SetPodMTU(8900), Hosts: migrations.Uplink{MTU: 9000}})
	for range 30 {
		if w.pass(); control.AwaitsResume(w.workflow()) {
			break
		}
		w.simulate()
	}
	w.must(w.Pause(w.ctx, id))
	w.expectShown("paused by alice", "make MTU 9000 permanent", "hosts passed", "lasting-mtu is still to be made")
}

func TestAReadingIsAsOldAsItsMeasurement(t *testing.T) {
	w := newWorld(t)
	age := func() time.Duration {
		reading, err := w.Cluster.HostMTU(w.ctx)
		w.must(err)
		return w.clock.Now().Sub(reading.ReadAt)
	}
	editLater := func(patch string) {
		w.clock.SetTime(w.clock.Now().Add(48 * time.Hour))
		cm := &corev1.ConfigMap{}
		cm.Namespace, cm.Name = names.Namespace, names.HostMTUConfigMap
		now := w.clock.Now().UTC().Format(time.RFC3339)
		patch = `{"metadata":{"labels":{"team":"a"},"managedFields":[{"manager":"oc","operation":"Update","time":"` + now + `"}]}` + patch + `}`
		w.must(w.store.Client().Patch(w.ctx, cm, client.RawPatch(types.MergePatchType, []byte(patch))))
	}
	if editLater(""); age() < 48*time.Hour {
		t.Errorf("a label made the reading %s old", age())
	}
	w.must(w.Cluster.MachineClient().RecordHostMTU(w.ctx, 1500, "7-abcdef", w.clock.Now()))
	if age() > time.Second {
		t.Errorf("a new measurement is %s old", age())
	}
	if editLater(`,"data":{"mtu":"9000"}`); age() < 96*time.Hour {
		t.Errorf("a figure that nothing measured is %s old", age())
	}
}
