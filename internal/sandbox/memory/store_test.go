package memory_test

import (
	"maps"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

var named = metav1.ObjectMeta{Namespace: "here", Name: "this"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAWriteOverAnOlderVersionConflicts(t *testing.T) {
	c, ctx := memory.New(scheme.Scheme, clock.RealClock{}).Client(), t.Context()
	old := &corev1.ConfigMap{ObjectMeta: named}
	must(t, c.Create(ctx, old))
	newer := old.DeepCopy()
	newer.Data = map[string]string{"a": "1"}
	must(t, c.Update(ctx, newer))
	for verb, err := range map[string]error{
		"update": c.Update(ctx, old.DeepCopy()),
		"patch":  c.Patch(ctx, old.DeepCopy(), client.MergeFromWithOptions(old, client.MergeFromWithOptimisticLock{})),
		"delete": c.Delete(ctx, old, client.Preconditions{ResourceVersion: &old.ResourceVersion}),
	} {
		if !apierrors.IsConflict(err) {
			t.Errorf("%s: %v", verb, err)
		}
	}
	must(t, c.Delete(ctx, old))
	again := &corev1.ConfigMap{ObjectMeta: named}
	if must(t, c.Create(ctx, again)); again.UID == old.UID {
		t.Error("the new object has the old one's UID")
	}
}

func TestOnlyTheSpecRaisesTheGenerationAndAForkKeepsItsOwn(t *testing.T) {
	store, ctx := memory.New(scheme.Scheme, clock.RealClock{}), t.Context()
	c, ds := store.Client(), &appsv1.DaemonSet{ObjectMeta: named}
	must(t, c.Create(ctx, ds))
	fork := store.Fork()
	ds.Spec.MinReadySeconds, ds.Status.NumberReady = 1, 1
	must(t, c.Status().Update(ctx, ds))
	if ds.Generation != 1 || ds.Spec.MinReadySeconds != 0 {
		t.Errorf("after a write of the status: %+v", ds)
	}
	ds.Spec.MinReadySeconds, ds.Status.NumberReady = 2, 2
	must(t, c.Update(ctx, ds))
	must(t, c.Update(ctx, ds))
	if ds.Generation != 2 || ds.Status.NumberReady != 1 || store.Revision() != 3 {
		t.Errorf("at revision %d, after the same spec was written twice: %+v", store.Revision(), ds)
	}
	if must(t, fork.Client().Get(ctx, client.ObjectKeyFromObject(ds), ds)); ds.Generation != 1 {
		t.Errorf("the fork has %+v", ds)
	}
}

func TestAnApplyDropsOnlyWhatItsManagerAloneSet(t *testing.T) {
	c, cm := memory.New(scheme.Scheme, clock.RealClock{}).Client(), &corev1.ConfigMap{ObjectMeta: named}
	write := func(how types.PatchType, manager, data string) {
		must(t, c.Patch(t.Context(), cm, client.RawPatch(how, []byte(`{"data":`+data+`}`)), client.FieldOwner(manager)))
	}
	write(types.ApplyPatchType, "one", `{"dropped":"1","shared":"1","edited":"1"}`)
	write(types.ApplyPatchType, "two", `{"shared":"1"}`)
	write(types.MergePatchType, "user", `{"edited":"2","added":"2"}`)
	write(types.ApplyPatchType, "one", `{"new":"1"}`)
	if want := map[string]string{"shared": "1", "edited": "2", "added": "2", "new": "1"}; !maps.Equal(cm.Data, want) {
		t.Errorf("got %v, want %v", cm.Data, want)
	}
}

func TestADryRunAnswersAndStoresNothing(t *testing.T) {
	store, ctx := memory.New(scheme.Scheme, clock.RealClock{}), t.Context()
	must(t, store.Client().Create(ctx, &appsv1.DaemonSet{ObjectMeta: named}))
	c := store.Through(func(r memory.Request, serve func(*memory.Store) error) error {
		if r.Writes() {
			t.Errorf("%s counts as a write", r)
		}
		return serve(store)
	})
	changed := func() *appsv1.DaemonSet {
		return &appsv1.DaemonSet{ObjectMeta: named, Spec: appsv1.DaemonSetSpec{MinReadySeconds: 1}, Status: appsv1.DaemonSetStatus{NumberReady: 1}}
	}
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"minReadySeconds":2},"status":{"numberReady":2}}`))
	answer := changed()
	must(t, c.Patch(ctx, answer, patch, client.DryRunAll))
	must(t, c.Create(ctx, &corev1.ConfigMap{ObjectMeta: named}, client.DryRunAll))
	must(t, c.Update(ctx, changed(), client.DryRunAll))
	must(t, c.Status().Update(ctx, changed(), client.DryRunAll))
	must(t, c.Status().Patch(ctx, changed(), patch, client.DryRunAll))
	must(t, c.Delete(ctx, changed(), client.DryRunAll))
	if answer.Spec.MinReadySeconds != 2 || store.Revision() != 1 {
		t.Errorf("at revision %d, the patch was answered with %+v", store.Revision(), answer.Spec)
	}
}
