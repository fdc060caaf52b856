package store

import (
	"context"
	"errors"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

var errCrash = errors.New("crash")

// world is an API server that holds an applied spec with MTU 1400.
type world struct {
	*testing.T
	api    client.WithWatch
	writes []string
	// crashAt is the number of the write that fails, from 1.
	crashAt int
}

func newWorld(t *testing.T) *world {
	w := &world{T: t}
	w.api = rt.Intercept(fake.NewClientBuilder().Build(), func(name string) error {
		if w.writes = append(w.writes, name); len(w.writes) == w.crashAt {
			return errCrash
		}
		return nil
	})
	rt.Must(t, w.open().SetApplied(t.Context(), rt.Spec(1400)))
	w.writes = nil
	return w
}

// open reads the records as a new process would.
func (w *world) open() *NetworkRecords {
	w.Helper()
	l, err := NewStore(w.api).Open(w.Context())
	rt.Must(w, err)
	return l
}

func (w *world) begin(req migrations.Request) *NetworkRecords {
	w.Helper()
	l := w.open()
	req.Applied = l.Applied
	next, err := l.Next(rt.Plan(w, req), "test", rt.Now())
	rt.Must(w, err)
	rt.Must(w, l.Begin(w.Context(), next))
	return l
}

// finish carries the running workflow to its end, with the writes of the native driver.
func (w *world) finish(l *NetworkRecords) error {
	for wf := l.Running(); wf != nil; wf = l.Running() {
		if l.Orphaned() {
			return errors.New("orphaned")
		}
		if wf.Phase == machine.Rendering {
			if wf.Plan.Kind == migrations.ForceReset {
				if err := l.DeleteApplied(w.Context()); err != nil {
					return err
				}
			}
			if err := l.SetApplied(w.Context(), wf.Plan.SpecAfter(wf.Step)); err != nil {
				return err
			}
		}
		rt.Must(w, wf.Advance(rt.Now()))
		if err := l.Save(w.Context()); err != nil {
			return err
		}
	}
	return l.Sync(w.Context())
}

func configMap(name string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: names.Namespace, Name: name}}
}

func (w *world) edit(name string, change func(*corev1.ConfigMap)) {
	w.Helper()
	cm := configMap(name)
	rt.Must(w, w.api.Get(w.Context(), client.ObjectKeyFromObject(cm), cm))
	change(cm)
	rt.Must(w, w.api.Update(w.Context(), cm))
}

func set(key, value string) func(*corev1.ConfigMap) {
	return func(cm *corev1.ConfigMap) { cm.Data[key] = value }
}

func lower() migrations.Request { return migrations.Request{Desired: rt.Spec(1354)} }

func TestACrashAtAnyWriteLosesNothing(t *testing.T) {
	for _, force := range []bool{false, true} {
		for crashAt, crashed := 1, true; crashed; crashAt++ {
			w := newWorld(t)
			l := w.begin(migrations.Request{Desired: rt.Spec(1354), Force: force})
			original := l.basis()
			w.writes, w.crashAt = nil, crashAt
			crashed = errors.Is(w.finish(l), errCrash)
			rt.Must(t, w.finish(w.open()))
			w.crashAt = 0
			if end := w.open(); config.PodMTU(end.Applied) != 1354 || (end.basis() != original) != force {
				t.Fatalf("force %v, crash at %d: MTU %d, basis %s from %s", force, crashAt, config.PodMTU(end.Applied), end.basis(), original)
			}
			// The journal alone must hold the outcome and the old spec.
			rt.Must(t, w.api.Delete(t.Context(), configMap(names.AppliedConfigMap)))
			history, err := w.open().History()
			rt.Must(t, err)
			if len(history) != 1 || history[0].Phase != machine.Succeeded || config.PodMTU(history[0].Plan.From) != 1400 {
				t.Fatalf("force %v, crash at %d: history is %+v", force, crashAt, history)
			}
		}
	}
}

func TestTheJournalIsWrittenOnlyAtTheStartAndTheEnd(t *testing.T) {
	w := newWorld(t)
	rt.Must(t, w.finish(w.begin(lower())))
	if n := strings.Count(strings.Join(w.writes, " "), names.JournalConfigMap); n != 2 {
		t.Errorf("%d journal writes in %v", n, w.writes)
	}
	w.writes = nil
	rt.Must(t, w.open().Sync(t.Context()))
	if len(w.writes) > 0 {
		t.Errorf("an idle Sync wrote %v", w.writes)
	}
}

func TestDeletionByHandOrphansTheWorkflow(t *testing.T) {
	w := newWorld(t)
	w.begin(lower())
	rt.Must(t, w.api.Delete(t.Context(), configMap(names.AppliedConfigMap)))
	if !w.open().Orphaned() {
		t.Error("not orphaned after the deletion")
	}
	rt.Must(t, w.open().SetApplied(t.Context(), rt.Spec(1400)))
	if !w.open().Orphaned() {
		t.Error("not orphaned once someone has created it again")
	}
}

func TestOfTwoRivalsOneLoses(t *testing.T) {
	w := newWorld(t)
	late := w.open()
	first, second := w.begin(lower()), w.open()
	next, err := late.Next(first.Current.Plan, "rival", rt.Now())
	rt.Must(t, err)
	if err := late.Begin(t.Context(), next); !Raced(err) {
		t.Errorf("the second Begin gave %v", err)
	}
	rt.Must(t, first.Current.Supersede("replaced", rt.Now()))
	rt.Must(t, first.SaveSuperseded(t.Context()))
	if err := second.SetApplied(t.Context(), rt.Spec(1354)); !Raced(err) {
		t.Errorf("a fenced runner's write gave %v", err)
	}
}

func TestAnOlderCopyIsRefused(t *testing.T) {
	w := newWorld(t)
	l := w.begin(lower())
	old, lag := l.appliedCM.DeepCopy(), false
	rt.Must(t, w.finish(l))
	store := NewStore(interceptor.NewClient(w.api, interceptor.Funcs{
		Get: func(ctx context.Context, c client.WithWatch, key client.ObjectKey, obj client.Object, _ ...client.GetOption) error {
			if lag && key.Name == old.Name {
				old.DeepCopyInto(obj.(*corev1.ConfigMap))
				return nil
			}
			return c.Get(ctx, key, obj)
		},
	}))
	_, err := store.Open(t.Context())
	rt.Must(t, err)
	lag = true
	if _, err := store.Open(t.Context()); !errors.Is(err, ErrStale) {
		t.Errorf("got %v", err)
	}
}

func TestUnusableRecordsAreRefusedWithTheWayForward(t *testing.T) {
	for name, c := range map[string]struct {
		configMap string
		change    func(*corev1.ConfigMap)
		want      string
	}{
		"newer journal":      {names.JournalConfigMap, set(names.JournalKey, `{"version":3,"workflows":{}}`), "upgrade"},
		"newer entry":        {names.JournalConfigMap, set(names.JournalKey, `{"version":1,"workflows":[{"version":3}]}`), "upgrade"},
		"newer checkpoint":   {names.AppliedConfigMap, set(names.CheckpointKey, `{"version":3,"step":"one"}`), "upgrade"},
		"newer applied":      {names.AppliedConfigMap, func(cm *corev1.ConfigMap) { cm.Annotations[config.AppliedVersionAnnotation] = "2" }, "upgrade"},
		"garbled journal":    {names.JournalConfigMap, set(names.JournalKey, `{`), "remove that key"},
		"step past the plan": {names.AppliedConfigMap, set(names.CheckpointKey, `{"version":1,"phase":"Rendering","step":3}`), "remove that key"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.begin(lower())
			w.edit(c.configMap, c.change)
			l, err := NewStore(w.api).Open(t.Context())
			// Without a records, nothing can overwrite the record.
			if _, damaged := errors.AsType[*DamagedError](err); l != nil || !damaged || !strings.Contains(err.Error(), c.want) {
				t.Fatalf("got records %v and error %v, want %q", l, err, c.want)
			}
			if c.want == "upgrade" && strings.Contains(err.Error(), "remove") {
				t.Errorf("%q advises removing a newer release's record", err)
			}
		})
	}
}

func TestAnAppliedKeyWithoutASpecIsUnreadable(t *testing.T) {
	for _, text := range []string{"", "{", "null", "{}", "[]", `{"spec":{"serviceNetwork":["172.30.0.0/16"]}}`} {
		w := newWorld(t)
		w.edit(names.AppliedConfigMap, set(names.AppliedKey, text))
		if l := w.open(); l.Applied != nil || l.Unreadable == nil {
			t.Errorf("%q was read as a spec", text)
		}
	}
}

func TestACheckpointWithoutASequenceCanBeFollowed(t *testing.T) {
	w := newWorld(t)
	w.edit(names.AppliedConfigMap, set(names.CheckpointKey, `{"version":1,"id":"old","phase":"Succeeded"}`))
	history, err := w.begin(lower()).History()
	if err != nil || len(history) != 2 {
		t.Errorf("got %d workflows, %v", len(history), err)
	}
}

func padded(kib int) func(*operv1.NetworkSpec) {
	return func(spec *operv1.NetworkSpec) {
		spec.UnsupportedConfigOverrides.Raw = []byte(`{"a":"` + strings.Repeat("x", kib<<10) + `"}`)
	}
}

func TestTheJournalKeepsTheNewestThatFit(t *testing.T) {
	for _, c := range []struct{ kib, begun, kept int }{{0, 23, 20}, {300, 5, 3}} {
		w := newWorld(t)
		for range c.begun {
			l := w.open()
			next, err := l.Next(migrations.Plan{From: rt.Spec(1400, padded(c.kib))}, "test", rt.Now())
			rt.Must(t, errors.Join(err, next.Reject("no", rt.Now())))
			rt.Must(t, l.Begin(t.Context(), next))
		}
		history, err := w.open().History()
		rt.Must(t, err)
		if len(history) != c.kept || history[0].Sequence != int64(c.begun) || history[c.kept-1].Sequence != int64(c.begun-c.kept+1) {
			t.Errorf("%+v: kept %d, from %d down", c, len(history), history[0].Sequence)
		}
	}
}

func TestAPlanMustFitBesideEachOfItsSpecs(t *testing.T) {
	for _, c := range []struct {
		from, to int
		fits     bool
	}{{0, 400, true}, {400, 0, true}, {0, 600, false}, {600, 0, false}} {
		err := CheckSize(migrations.Plan{From: rt.Spec(1400, padded(c.from)), Steps: []migrations.Step{{Spec: rt.Spec(1400, padded(c.to))}}})
		if (err == nil) != c.fits {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
