package sandbox_test

import (
	"reflect"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	clienttesting "k8s.io/client-go/testing"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// generations adds what the fake client lacks, metadata.generation, and counts writes.
type generations struct {
	clienttesting.ObjectTracker
	writes int
}

func (g *generations) stamp(resource schema.GroupVersionResource, obj runtime.Object, namespace string) {
	meta, generation := obj.(metav1.Object), int64(1)
	if old, err := g.Get(resource, namespace, meta.GetName()); err == nil {
		g.writes++
		generation = old.(metav1.Object).GetGeneration()
		spec := func(o runtime.Object) reflect.Value { return reflect.ValueOf(o).Elem().FieldByName("Spec") }
		if spec(obj).IsValid() && !equality.Semantic.DeepEqual(spec(old).Interface(), spec(obj).Interface()) {
			generation++
		}
	}
	meta.SetGeneration(generation)
}

func (g *generations) Create(r schema.GroupVersionResource, obj runtime.Object, ns string, opts ...metav1.CreateOptions) error {
	g.stamp(r, obj, ns)
	return g.ObjectTracker.Create(r, obj, ns, opts...)
}

func (g *generations) Update(r schema.GroupVersionResource, obj runtime.Object, ns string, opts ...metav1.UpdateOptions) error {
	g.stamp(r, obj, ns)
	return g.ObjectTracker.Update(r, obj, ns, opts...)
}

func (g *generations) Patch(r schema.GroupVersionResource, obj runtime.Object, ns string, opts ...metav1.PatchOptions) error {
	g.stamp(r, obj, ns)
	return g.ObjectTracker.Patch(r, obj, ns, opts...)
}

// inMemory returns an installed cluster on a fake client and a fake clock.
func inMemory(t *testing.T, opts sandbox.Options) *world {
	t.Helper()
	scheme, err := sandbox.NewScheme()
	must(t, err)
	store := &generations{ObjectTracker: clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())}
	c := fake.NewClientBuilder().WithScheme(scheme).WithObjectTracker(store).WithStatusSubresource(
		&configv1.Infrastructure{}, &configv1.FeatureGate{}, &configv1.ClusterVersion{}, &configv1.ClusterOperator{},
		&mcfgv1.ControllerConfig{}, &mcfgv1.MachineConfigPool{},
	).Build()
	clock := clocktesting.NewFakePassiveClock(time.Unix(1e9, 0))
	cluster, err := sandbox.NewCluster(t.Context(), c, clock, opts)
	must(t, err)
	w := &world{Cluster: cluster, t: t, ctx: t.Context(), tick: func() bool {
		before := store.writes
		next, err := cluster.Step(t.Context())
		must(t, err)
		if store.writes == before && !next.IsZero() {
			clock.SetTime(next)
		}
		return store.writes != before || !next.IsZero()
	}}
	return w.install()
}

// settle runs a cluster in memory until nothing more will happen.
func (w *world) settle() {
	w.t.Helper()
	for ticks := 0; w.tick(); ticks++ {
		w.expect(ticks < 5000, "the cluster never comes to rest")
	}
}
