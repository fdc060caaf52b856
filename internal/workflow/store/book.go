package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// Book is a NetworkRecords for a ConfigMap that no other operator shares. What is applied
// and the journal then change in one write, and need no checkpoint between them.
type Book[P machine.Plan, A any] struct {
	// Applied is nil until something has been.
	Applied *A
	// Workflows is newest first.
	Workflows []*machine.Record[P]

	store   *Store
	name    string
	read    *corev1.ConfigMap
	journal journal
	// head is the sequence of the journal's first entry.
	head int64
}

// OpenBook reads the ConfigMap with a name. It returns a *DamagedError if that cannot be used.
func OpenBook[P machine.Plan, A any](ctx context.Context, s *Store, name string) (*Book[P, A], error) {
	cm, err := s.get(ctx, name)
	if err != nil {
		return nil, err
	}
	b := &Book[P, A]{store: s, name: name, read: cm}
	if cm == nil {
		return b, nil
	}
	if err := b.readJournal(cm.Data[names.JournalKey]); err != nil {
		return nil, &DamagedError{ConfigMap: name, Key: names.JournalKey, Err: err, namespace: s.namespace}
	}
	if err := b.readApplied(cm.Data[names.AppliedKey]); err != nil {
		return nil, &DamagedError{ConfigMap: name, Key: names.AppliedKey, Err: err, namespace: s.namespace}
	}
	return b, nil
}

func (b *Book[P, A]) readJournal(text string) (err error) {
	if text == "" {
		return nil
	}
	if b.journal, err = decodeJournal(text); err != nil {
		return err
	}
	for _, entry := range b.journal.Workflows {
		w, err := machine.Decode[P](entry)
		if err != nil {
			return err
		}
		b.Workflows, b.head = append(b.Workflows, w), max(b.head, w.Sequence)
	}
	return nil
}

func (b *Book[P, A]) readApplied(text string) error {
	if err := CheckAppliedVersion(b.read.Annotations[AppliedVersionAnnotation]); err != nil || text == "" {
		return err
	}
	return json.Unmarshal([]byte(text), &b.Applied)
}

// Current returns the running workflow, else the last; nil if there has been none.
func (b *Book[P, A]) Current() *machine.Record[P] {
	if len(b.Workflows) == 0 {
		return nil
	}
	return b.Workflows[0]
}

// Running returns the workflow under way, or nil.
func (b *Book[P, A]) Running() *machine.Record[P] {
	if w := b.Current(); w != nil && !w.Phase.Ended() {
		return w
	}
	return nil
}

// LastSequence is that of the newest saved workflow, or 0.
func (b *Book[P, A]) LastSequence() int64 { return b.head }

// Save stores Applied with the given workflows, oldest first: the current one, a later one, or both.
// After an error the Book must be opened again.
func (b *Book[P, A]) Save(ctx context.Context, workflows ...*machine.Record[P]) error {
	for _, w := range workflows {
		w.Revision++
		entry, err := json.Marshal(w)
		if err != nil {
			return fmt.Errorf("encoding workflow %s: %w", w.ID, err)
		}
		known := w.Sequence == b.head
		if b.journal, b.head = b.journal.with(entry, known), w.Sequence; !known {
			b.Workflows = slices.Insert(b.Workflows, 0, w)
		}
	}
	entries, err := b.journal.encode()
	if err != nil {
		return err
	}
	applied, err := json.Marshal(b.Applied)
	if err != nil {
		return fmt.Errorf("encoding what is applied: %w", err)
	}
	b.read, err = b.store.put(ctx, b.name, b.read, func(cm *corev1.ConfigMap) {
		cm.Data[names.JournalKey], cm.Data[names.AppliedKey] = entries, string(applied)
		metav1.SetMetaDataAnnotation(&cm.ObjectMeta, AppliedVersionAnnotation, strconv.Itoa(appliedVersion))
	})
	return err
}
