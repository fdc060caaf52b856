package store

import (
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

func (w *world) expectWithinTheLimit() {
	w.Helper()
	l := w.open()
	for _, cm := range []*corev1.ConfigMap{l.appliedCM, l.journalCM} {
		size := 0
		for _, value := range cm.Data {
			size += len(value)
		}
		if size > corev1.MaxSecretSize {
			w.Errorf("ConfigMap %s holds %d KiB", cm.Name, size>>10)
		}
	}
}

func TestWhatCanStartCanBeAborted(t *testing.T) {
	for name, c := range map[string]struct {
		from, to int
		mtu      uint32
	}{"a migration": {430, 430, 1354}, "a spec that grows": {0, 400, 1400}, "a spec that shrinks": {400, 0, 1400}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			rt.Must(t, w.open().SetApplied(t.Context(), rt.Spec(1400, padded(c.from))))
			desired := rt.Spec(c.mtu, padded(c.to))
			l := w.begin(migrations.Request{Desired: desired})
			forward := l.Current.Plan
			rt.Must(t, CheckSize(forward))
			rt.Must(t, l.SetApplied(t.Context(), forward.SpecAfter(1)))
			back, err := migrations.Back(forward, 1, false, desired, migrations.Facts{})
			rt.Must(t, err)
			rt.Must(t, l.Current.TurnBack(back, "test", rt.Now()))
			rt.Must(t, l.Save(t.Context()))
			w.expectWithinTheLimit()

			read := w.open().Current
			got, want := []any{read.Plan.From, read.Plan.Steps, read.Plan.Undoes}, []any{back.From, back.Steps, back.Undoes}
			if c.from == c.to {
				got, want = append(got, read.Abort.Plan), append(want, forward)
			}
			if !sameJSON(t, got, want) || !sameJSON(t, read.Plan.Goal(), back.Goal()) {
				t.Error("the way back does not read as it was planned")
			}
			l = w.open()
			rt.Must(t, l.SetApplied(t.Context(), back.Goal()))
			w.expectWithinTheLimit()
			rt.Must(t, l.Current.Supersede("ended", rt.Now()))
			rt.Must(t, l.Save(t.Context()))
			w.expectWithinTheLimit()
		})
	}
}

func sameJSON(t *testing.T, a, b any) bool {
	var decoded [2]any
	for i, value := range []any{a, b} {
		text, err := json.Marshal(value)
		rt.Must(t, err)
		rt.Must(t, json.Unmarshal(text, &decoded[i]))
	}
	return cmp.Equal(decoded[0], decoded[1])
}

func TestAnEndedCheckpointIsAStubThatYieldsToTheJournal(t *testing.T) {
	w := newWorld(t)
	rt.Must(t, w.open().SetApplied(t.Context(), rt.Spec(1400, padded(16))))
	rt.Must(t, w.finish(w.begin(migrations.Request{Desired: rt.Spec(1354, padded(16))})))
	l := w.open()
	text := l.appliedCM.Data[names.CheckpointKey]
	if len(text) > 4<<10 {
		t.Fatalf("the ended checkpoint takes %d KiB", len(text)>>10)
	}
	// Every release takes the journal's entry only if that is the newer.
	stub, err := machine.Decode[migrations.Plan]([]byte(text))
	rt.Must(t, err)
	if stub.Phase != machine.Succeeded || stub.Sequence != l.head.sequence || stub.Revision >= l.head.revision {
		t.Errorf("the stub is %+v, and the journal is at %+v", placeOf(stub), l.head)
	}
	if l.Current.Plan.Len() != 2 || l.Current.Plan.From == nil {
		t.Errorf("the workflow reads with %d steps", l.Current.Plan.Len())
	}

	rt.Must(t, w.api.Delete(t.Context(), configMap(names.JournalConfigMap)))
	if next := w.begin(migrations.Request{Desired: rt.Spec(1300)}).Current; next.Sequence != stub.Sequence+1 {
		t.Errorf("without the journal, workflow %d follows %d", next.Sequence, stub.Sequence)
	}
}
