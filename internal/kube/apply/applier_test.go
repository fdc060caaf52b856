package apply

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/go-logr/logr/funcr"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/cnoctl/cnoctl/internal/kube"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

// bench is an Applier over an in-memory client, with a clock that stands still and a log that is kept.
type bench struct {
	*Applier
	t      *testing.T
	time   time.Time
	logged []string
}

func newBench(t *testing.T, intercept interceptor.Funcs, objects ...client.Object) *bench {
	scheme := kube.Scheme()
	rt.Must(t, apiextensionsv1.AddToScheme(scheme))
	api := fake.NewClientBuilder().WithScheme(scheme).WithObjects(objects...).WithInterceptorFuncs(intercept).Build()
	b := &bench{t: t, time: rt.Now()}
	b.Applier = New(api, func() time.Time { return b.time }, testOwner)
	return b
}

func (b *bench) context() context.Context {
	keep := func(_, line string) { b.logged = append(b.logged, line) }
	return logr.NewContext(b.t.Context(), funcr.New(keep, funcr.Options{LogInfoLevel: new("")}))
}

func (b *bench) pass(objects ...*unstructured.Unstructured) *Report {
	b.t.Helper()
	never := func(Ref) bool { return false }
	report, err := b.All(b.context(), objects, nil, never, never)
	rt.Must(b.t, err)
	rt.Must(b.t, b.Prune(b.context(), objects, func(context.Context, Ref) (bool, error) { return false, nil }))
	return report
}

// expectLog checks what was logged since the last check.
func (b *bench) expectLog(when string, want ...string) {
	b.t.Helper()
	if !slices.Equal(b.logged, want) {
		b.t.Errorf("%s: logged %q, want %q", when, b.logged, want)
	}
	b.logged = nil
}

func rendered(t *testing.T, kind schema.GroupVersionKind, namespace, name string) *unstructured.Unstructured {
	obj := blank(kind)
	obj.SetNamespace(namespace)
	obj.SetName(name)
	rt.Must(t, Stamp(obj, testOwner.Label))
	return obj
}

func configMap(t *testing.T, name string) *unstructured.Unstructured {
	return rendered(t, corev1.SchemeGroupVersion.WithKind("ConfigMap"), "n", name)
}

func crd(t *testing.T) *unstructured.Unstructured {
	return rendered(t, apiextensionsv1.SchemeGroupVersion.WithKind(CRDKind), "", "things.example.com")
}

const createdCRD = `"msg"="created CRD" "kind"="CustomResourceDefinition" "namespace"="" "name"="things.example.com"`

func TestEveryWriteIsLoggedAndAnIdlePassLogsNothing(t *testing.T) {
	b := newBench(t, interceptor.Funcs{}, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: "old"}})
	old, added := configMap(t, "old"), configMap(t, "new")

	live, err := b.Read(t.Context(), old.GroupVersionKind(), RefOf(old).ObjectKey)
	rt.Must(t, err)
	rt.Must(t, b.Adopt(b.context(), live, HashOf(old)))
	b.expectLog("a takeover", `"msg"="adopted object" "kind"="ConfigMap" "namespace"="n" "name"="old"`)

	b.pass(crd(t), old, added)
	b.expectLog("the first pass", createdCRD, `"msg"="applied object" "kind"="ConfigMap" "namespace"="n" "name"="new"`)

	b.pass(crd(t), old, added)
	b.expectLog("an idle pass")

	b.Applier = New(b.live, b.now, testOwner)
	b.pass(crd(t), old, added)
	b.expectLog("an idle pass after a restart")

	b.pass(added)
	b.expectLog("a pass that renders less", `"msg"="pruned object" "kind"="ConfigMap" "namespace"="n" "name"="old"`)
}

func TestARefusedApplyIsReportedAndNotLoggedAsDone(t *testing.T) {
	refused := errors.New("refused")
	b := newBench(t, interceptor.Funcs{
		Apply: func(context.Context, client.WithWatch, runtime.ApplyConfiguration, ...client.ApplyOption) error {
			return refused
		},
	})
	if report := b.pass(configMap(t, "new")); !errors.Is(report.Failure, refused) {
		t.Errorf("the failure is %v", report.Failure)
	}
	b.expectLog("a refused apply")
}

func TestADeletedCRDComesBackOnceTheClockHasMoved(t *testing.T) {
	b := newBench(t, interceptor.Funcs{})
	b.pass(crd(t))
	b.expectLog("the first pass", createdCRD)
	rt.Must(t, b.live.Delete(t.Context(), crd(t)))
	b.pass(crd(t))
	b.expectLog("while the list of CRDs is fresh")
	b.time = b.time.Add(recheckAfter + time.Second)
	b.pass(crd(t))
	b.expectLog("once it has expired", createdCRD)
}

func TestAnAbsentKindIsLookedForAgainOnceTheClockHasMoved(t *testing.T) {
	lists := 0
	b := newBench(t, interceptor.Funcs{
		List: func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
			lists++
			return &meta.NoKindMatchError{}
		},
	})
	for _, step := range []struct {
		after time.Duration
		lists int
	}{{0, 1}, {recheckAfter - time.Second, 1}, {time.Second, 2}} {
		b.time = b.time.Add(step.after)
		b.pass()
		if lists != step.lists {
			t.Errorf("after a further %s: %d lists, want %d", step.after, lists, step.lists)
		}
	}
}
