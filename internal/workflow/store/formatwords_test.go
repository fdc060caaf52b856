package store_test

import (
	"context"
	"errors"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/cnoctl/cnoctl/internal/workflow/store"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

func TestTheTicketAndTheLogAreKeptOnlyForARunnerThatReadsThem(t *testing.T) {
	for format, wantEntries := range map[int]int{1: 0, 2: 1} {
		s := store.NewStore(fake.NewClientBuilder().Build())
		s.FindReader = func(context.Context) (*store.Reader, error) { return &store.Reader{Format: format}, nil }
		records, err := s.Open(t.Context())
		rt.Must(t, err)
		plan := store.WithoutProofs(rt.Plan(t, migrations.Request{Applied: rt.Spec(1400), Desired: rt.Spec(1354)}))
		w, err := records.Next(plan, "test", rt.Now())
		rt.Must(t, err)
		w.Ticket = "CHG1"
		rt.Must(t, records.Begin(t.Context(), w))
		w.Note(machine.LogEntry{Action: machine.LogPaused})
		rt.Must(t, records.Save(t.Context()))

		records, err = s.Open(t.Context())
		rt.Must(t, err)
		stored := records.Current
		if store.FormatOf(stored) != format || len(stored.Log.Entries) != wantEntries || (stored.Ticket != "") != (format == 2) {
			t.Errorf("a reader of format %d gets format %d, ticket %q and %+v", format, store.FormatOf(stored), stored.Ticket, stored.Log)
		}
	}
}

// Without its origin a workflow could be started twice, so that is no word to leave out.
func TestAnObjectsWorkflowIsNotStoredForARunnerThatWouldDropItsOrigin(t *testing.T) {
	s := store.NewStore(fake.NewClientBuilder().Build())
	s.FindReader = func(context.Context) (*store.Reader, error) { return &store.Reader{Format: 1}, nil }
	records, err := s.Open(t.Context())
	rt.Must(t, err)
	plan := store.WithoutProofs(rt.Plan(t, migrations.Request{Applied: rt.Spec(1400), Desired: rt.Spec(1354)}))
	w, err := records.Next(plan, "test", rt.Now())
	rt.Must(t, err)
	w.Origin = machine.Origin{Name: "jumbo", Digest: "d"}
	err = records.Begin(t.Context(), w)
	if _, tooOld := errors.AsType[*store.OldReaderError](err); !tooOld {
		t.Errorf("got %v", err)
	}
}
