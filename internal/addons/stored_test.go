package addons

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
)

var keep = flag.Bool("keep", false, "write the fixtures of the present format that are missing; none is ever rewritten")

// askingForAPool returns a cluster whose NetworkAddonsConfig leaves the MAC range to the operator.
func askingForAPool(t *testing.T) (*Client, *memory.Store) {
	memoryStore := memory.New(kube.Scheme(), clock.RealClock{})
	config := NewObject()
	config.Object["spec"] = map[string]any{"kubeMacPool": map[string]any{}}
	rt.Must(t, memoryStore.Client().Create(t.Context(), config))
	return NewClient(cluster.New(memoryStore.Client(), time.Now), Platform{}), memoryStore
}

// finish starts an operator, and lets its pods come up.
func finish(t *testing.T, c *Client) {
	r := NewReconciler(c, Alone, release())
	_, err := r.Reconcile(t.Context(), reconcile.Request{})
	var deployments appsv1.DeploymentList
	rt.Must(t, errors.Join(err, c.Cluster.Live.List(t.Context(), &deployments)))
	for _, d := range deployments.Items {
		n := *d.Spec.Replicas
		d.Status = appsv1.DeploymentStatus{ObservedGeneration: d.Generation, Replicas: n, UpdatedReplicas: n, ReadyReplicas: n, AvailableReplicas: n}
		rt.Must(t, c.Cluster.Live.Status().Update(t.Context(), &d))
	}
	_, err = r.Reconcile(t.Context(), reconcile.Request{})
	rt.Must(t, err)
}

func fixturePath(version int, phase machine.Phase) string {
	return filepath.Join("testdata", fmt.Sprint("v", version), strings.ToLower(string(phase))+".yaml")
}

func keepFixtures(t *testing.T) {
	c, memoryStore := askingForAPool(t)
	memoryStore.Changed = func(_, after client.Object) {
		cm, is := after.(*corev1.ConfigMap)
		if !is || cm.Name != names.AddonsRecord {
			return
		}
		var journal struct{ Workflows []Workflow }
		rt.Must(t, json.Unmarshal([]byte(cm.Data[names.JournalKey]), &journal))
		path := fixturePath(journal.Workflows[0].Version, journal.Workflows[0].Phase)
		if _, err := os.Stat(path); err == nil {
			return
		}
		text, err := yaml.Marshal(corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: cm.Namespace, Name: cm.Name, Annotations: cm.Annotations}, Data: cm.Data})
		rt.Must(t, errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, text, 0o644)))
	}
	finish(t, c)
}

func TestWhatEachReleaseStoredOpensWholeAndResumesWithItsMACRange(t *testing.T) {
	if *keep {
		keepFixtures(t)
	}
	// Only a paused or aborted workflow of the add-ons needs a later format.
	for _, version := range []int{1} {
		for _, phase := range []machine.Phase{machine.Pending, machine.Validating, machine.Rendering, machine.RollingOut, machine.WaitingForMachines, machine.Finalizing, machine.Succeeded} {
			var stored corev1.ConfigMap
			text, err := os.ReadFile(fixturePath(version, phase))
			rt.Must(t, errors.Join(err, yaml.UnmarshalStrict(text, &stored)))
			c, memoryStore := askingForAPool(t)
			rt.Must(t, memoryStore.Client().Create(t.Context(), &stored))
			before, err := c.Read(t.Context())
			rt.Must(t, errors.Join(err, before.Damage))

			var want, got struct{ Workflows, Applied any }
			written, err := json.Marshal(before.Records)
			rt.Must(t, errors.Join(err, json.Unmarshal(written, &got),
				json.Unmarshal([]byte(stored.Data[names.JournalKey]), &want), json.Unmarshal([]byte(stored.Data[names.AppliedKey]), &want.Applied)))
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("version %d, %s (-stored +read):\n%s", version, phase, diff)
			}

			finish(t, c)
			after, err := c.Read(t.Context())
			rt.Must(t, err)
			if chosen := before.Records.Current.Plan.To.MACRange; after.Records.Current.Phase != machine.Succeeded || after.Applied().MACRange != chosen {
				t.Errorf("version %d, %s: %s with range %s, want %s", version, phase, after.Records.Current.Phase, after.Applied().MACRange, chosen)
			}
		}
	}
}

// keepSteeredFixture stores an install that is rolling out, after a change to it.
func keepSteeredFixture(t *testing.T, path string, steer func(*View, *Workflow)) {
	if _, err := os.Stat(path); err == nil {
		return
	}
	c, _ := askingForAPool(t)
	_, err := NewReconciler(c, Alone, release()).Reconcile(t.Context(), reconcile.Request{})
	rt.Must(t, err)
	v, err := c.Read(t.Context())
	rt.Must(t, err)
	steer(v, v.Records.Running())
	rt.Must(t, v.Records.Save(t.Context()))
	cm, err := kube.Find[corev1.ConfigMap](t.Context(), c.Cluster.Live, names.AddonsNamespace, names.AddonsRecord)
	rt.Must(t, err)
	cm.ObjectMeta = metav1.ObjectMeta{Namespace: cm.Namespace, Name: cm.Name, Annotations: cm.Annotations}
	text, err := yaml.Marshal(cm)
	rt.Must(t, errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, text, 0o644)))
}

func TestAStoredPauseStandsAndAStoredAbortEnds(t *testing.T) {
	if *keep {
		keepSteeredFixture(t, "testdata/v2/paused.yaml", func(_ *View, w *Workflow) {
			w.Pause(machine.Mark{Cause: names.CausePaused, Message: "paused by admin", Since: time.Now()})
		})
		keepSteeredFixture(t, "testdata/v2/aborting.yaml", func(v *View, w *Workflow) {
			back, err := Back(v, Platform{})
			rt.Must(t, errors.Join(err, w.TurnBack(back.Plan, "admin", time.Now())))
		})
	}
	for name, want := range map[string]machine.Phase{"paused": machine.RollingOut, "aborting": machine.Aborted} {
		var stored corev1.ConfigMap
		text, err := os.ReadFile("testdata/v2/" + name + ".yaml")
		rt.Must(t, errors.Join(err, yaml.UnmarshalStrict(text, &stored)))
		c, memoryStore := askingForAPool(t)
		// The abort of an install has deleted the object. A pause keeps that edit waiting.
		rt.Must(t, errors.Join(memoryStore.Client().Create(t.Context(), &stored), memoryStore.Client().Delete(t.Context(), NewObject())))
		finish(t, c)
		records, err := c.Records(t.Context())
		rt.Must(t, err)
		if w := records.Current; w.Sequence != 1 || w.Phase != want {
			t.Errorf("%s: workflow %s is %s, want %s", name, w.ID, w.Phase, want)
		}
	}
}
