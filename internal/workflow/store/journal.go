package store

import (
	"context"
	"errors"
	"fmt"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// Journal is the last twenty workflows of the network or of the add-ons, in one ConfigMap.
// After a write has failed, it must be opened again.
type Journal[P machine.Plan] struct {
	// Current is the running workflow, else the last; nil if there has been none.
	Current *machine.Record[P]

	store *Store
	name  string
	codec codec[P]
	// alongside changes other keys of the ConfigMap in the same write. It may be nil.
	alongside func(*corev1.ConfigMap) error

	journalCM *corev1.ConfigMap
	entries   entries
	// head is the place of the newest entry.
	head place
	// format is that of the current workflow, as it is stored.
	format int
}

// codec is the stored form of one kind of workflow. Room is how many bytes it should fit in.
type codec[P machine.Plan] struct {
	encode func(w *machine.Record[P], room int) ([]byte, error)
	decode func([]byte) (*machine.Record[P], error)
	format func(*machine.Record[P]) int
}

// place identifies one saved copy of a workflow.
type place struct {
	sequence, revision int64
	basis              string
	ended              bool
}

func placeOf[P machine.Plan](w *machine.Record[P]) place {
	if w == nil {
		return place{}
	}
	return place{sequence: w.Sequence, revision: w.Revision, basis: w.Basis, ended: w.Phase.Ended()}
}

func (p place) after(o place) bool {
	return p.sequence > o.sequence || p.sequence == o.sequence && p.revision > o.revision
}

// ErrNotOnRecord reports a workflow that the journal does not hold.
var ErrNotOnRecord = errors.New("not on record")

// read reads the journal's ConfigMap, and the newest workflow in it.
func (j *Journal[P]) read(ctx context.Context) (err error) {
	if j.journalCM, err = j.store.get(ctx, j.name); err != nil {
		return err
	}
	if j.journalCM == nil || j.journalCM.Data[names.JournalKey] == "" {
		return nil
	}
	if j.entries, err = decodeEntries(j.journalCM.Data[names.JournalKey]); err != nil {
		return j.damaged(names.JournalKey, err)
	}
	if len(j.entries.Workflows) == 0 {
		return nil
	}
	if j.Current, err = j.codec.decode(j.entries.Workflows[0]); err != nil {
		return j.damaged(names.JournalKey, err)
	}
	j.head, j.format = placeOf(j.Current), j.codec.format(j.Current)
	return nil
}

func (j *Journal[P]) damaged(key string, err error) error {
	return &DamagedError{ConfigMap: j.name, Key: key, Err: err, namespace: j.store.namespace}
}

// Running returns the workflow under way, or nil.
func (j *Journal[P]) Running() *machine.Record[P] {
	if j.Current == nil || j.Current.Phase.Ended() {
		return nil
	}
	return j.Current
}

// LastSequence is that of the newest workflow, or 0.
func (j *Journal[P]) LastSequence() int64 { return placeOf(j.Current).sequence }

// History returns the workflows on record, newest first.
func (j *Journal[P]) History() ([]*machine.Record[P], error) {
	history := []*machine.Record[P]{}
	if j.Current != nil {
		history = append(history, j.Current)
	}
	for _, entry := range j.entries.Workflows {
		w, err := j.codec.decode(entry)
		if err != nil {
			return nil, j.damaged(names.JournalKey, err)
		}
		if w.Sequence != j.Current.Sequence {
			history = append(history, w)
		}
	}
	return history, nil
}

// Find returns the workflow with an ID, or the current one for an empty ID.
func (j *Journal[P]) Find(id string) (*machine.Record[P], error) {
	if id == "" || j.Current != nil && j.Current.ID == id {
		return j.Current, nil
	}
	history, err := j.History()
	if err != nil {
		return nil, err
	}
	for _, w := range history {
		if w.ID == id {
			return w, nil
		}
	}
	return nil, fmt.Errorf("workflow %q is %w", id, ErrNotOnRecord)
}

// Begin journals a new workflow. Of two rivals, one gets a conflict.
func (j *Journal[P]) Begin(ctx context.Context, w *machine.Record[P]) error {
	if running := j.Running(); running != nil {
		return fmt.Errorf("workflow %s is still running", running.ID)
	}
	// The last outcome goes in too, should its own write have been lost.
	if err := j.writeJournal(ctx, j.Current, w); err != nil {
		return err
	}
	j.Current = w
	return nil
}

// checkFormat refuses to raise the stored format above what the runner reads. What is stored already is no new obstacle to it.
func (j *Journal[P]) checkFormat(ctx context.Context, w *machine.Record[P]) error {
	format := j.codec.format(w)
	if format <= j.format && w.Sequence == j.LastSequence() {
		return nil
	}
	if err := j.store.CheckFormat(ctx, format); err != nil {
		return err
	}
	j.format = format
	return nil
}

// writeJournal stores workflows, oldest first. It passes over a nil one.
func (j *Journal[P]) writeJournal(ctx context.Context, workflows ...*machine.Record[P]) error {
	updated, head := j.entries, j.head
	for _, w := range workflows {
		if w == nil {
			continue
		}
		if err := j.fitFormat(ctx, w); err != nil {
			return err
		}
		entry, err := j.codec.encode(w, maxBytes)
		if err != nil {
			return err
		}
		updated, head = updated.with(entry, w.Sequence == head.sequence), placeOf(w)
	}
	text, err := updated.encode()
	if err != nil {
		return err
	}
	others := &corev1.ConfigMap{Data: map[string]string{}}
	if j.alongside != nil {
		if err := j.alongside(others); err != nil {
			return err
		}
	}
	cm, err := j.store.put(ctx, j.name, j.journalCM, func(cm *corev1.ConfigMap) {
		cm.Data[names.JournalKey] = text
		maps.Copy(cm.Data, others.Data)
		for key, value := range others.Annotations {
			metav1.SetMetaDataAnnotation(&cm.ObjectMeta, key, value)
		}
	})
	if err != nil {
		return err
	}
	j.journalCM, j.entries, j.head = cm, updated, head
	return nil
}
