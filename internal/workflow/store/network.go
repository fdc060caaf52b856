package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Workflow is the record of one change to the cluster network.
type Workflow = machine.Record[migrations.Plan]

const appliedVersion = 1

// AppliedVersionAnnotation holds the version of the applied spec, which is in stock's
// format and has no room for one. Stock writes none; that counts as version 1.
const AppliedVersionAnnotation = "cnoctl.io/applied-version"

// NetworkRecords is one reading of the records, and the only way to change them.
//
// A workflow's place is the newer of the checkpoint and the journal's first
// entry. So a crash between the two writes loses nothing, and the journal
// stands in for the checkpoint while applied-cluster does not exist.
type NetworkRecords struct {
	// Applied is nil if there is none, or if it is Unreadable.
	Applied    *operv1.NetworkSpec
	Unreadable error
	// Current is the running workflow, else the last; nil if there has been none.
	Current *Workflow

	store                *Store
	appliedCM, journalCM *corev1.ConfigMap
	journal              journal
	checkpoint, head     place
}

// place identifies one saved copy of a workflow.
type place struct {
	sequence, revision int64
	basis              string
	ended              bool
}

func placeOf(w *Workflow) place {
	if w == nil {
		return place{}
	}
	return place{sequence: w.Sequence, revision: w.Revision, basis: w.Basis, ended: w.Phase.Ended()}
}

func (p place) after(o place) bool {
	return p.sequence > o.sequence || p.sequence == o.sequence && p.revision > o.revision
}

// DamagedError reports a record that cannot be used. Nothing is written while it stands.
type DamagedError struct {
	ConfigMap, Key string
	Err            error

	// namespace is empty for the network's records.
	namespace string
}

func (e *DamagedError) Error() string {
	text := fmt.Sprintf("cannot use key %q of ConfigMap %s/%s: %v", e.Key, cmp.Or(e.namespace, names.Namespace), e.ConfigMap, e.Err)
	if _, newer := errors.AsType[*machine.NewerError](e.Err); newer || e.Key == names.AppliedKey {
		return text
	}
	// The checkpoint and the journal each stand in for the other.
	return text + "; keep a copy, then remove that key and leave the rest of the ConfigMap"
}

func (e *DamagedError) Unwrap() error { return e.Err }

// Open reads the records.
func (s *Store) Open(ctx context.Context) (*NetworkRecords, error) {
	l, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	// The workflow ended between the two reads, so its whole record is in a newer journal.
	if stub := l.checkpoint.ended && !l.head.ended && l.HasJournal() && l.Current.Plan.From == nil; stub {
		return s.open(ctx)
	}
	return l, nil
}

func (s *Store) open(ctx context.Context) (*NetworkRecords, error) {
	l := &NetworkRecords{store: s}
	var err error
	// The journal comes first: an entry must never be newer than the
	// applied-cluster it is compared with, or that would look deleted.
	if l.journalCM, err = s.get(ctx, names.JournalConfigMap); err != nil {
		return nil, err
	}
	if l.appliedCM, err = s.get(ctx, names.AppliedConfigMap); err != nil {
		return nil, err
	}
	if err := l.readJournal(); err != nil {
		return nil, &DamagedError{ConfigMap: names.JournalConfigMap, Key: names.JournalKey, Err: err}
	}
	if l.appliedCM == nil {
		return l, nil
	}
	if err := l.readCheckpoint(); err != nil {
		return nil, &DamagedError{ConfigMap: names.AppliedConfigMap, Key: names.CheckpointKey, Err: err}
	}
	if err := l.readApplied(); err != nil {
		return nil, &DamagedError{ConfigMap: names.AppliedConfigMap, Key: names.AppliedKey, Err: err}
	}
	return l, nil
}

func (l *NetworkRecords) readJournal() (err error) {
	if l.journalCM == nil || l.journalCM.Data[names.JournalKey] == "" {
		return nil
	}
	if l.journal, err = decodeJournal(l.journalCM.Data[names.JournalKey]); err != nil || len(l.journal.Workflows) == 0 {
		return err
	}
	l.Current, err = decode(l.journal.Workflows[0])
	l.head = placeOf(l.Current)
	return err
}

func (l *NetworkRecords) readCheckpoint() error {
	text := l.appliedCM.Data[names.CheckpointKey]
	if text == "" {
		return nil
	}
	saved, err := decode([]byte(text))
	if err != nil {
		return err
	}
	if l.checkpoint = placeOf(saved); !l.head.after(l.checkpoint) {
		l.Current = saved
	}
	return nil
}

// CheckAppliedVersion refuses the value of AppliedVersionAnnotation if a newer release wrote it.
func CheckAppliedVersion(text string) error {
	if text != "" {
		version, err := strconv.Atoi(text)
		if err != nil {
			return fmt.Errorf("annotation %s: %w", AppliedVersionAnnotation, err)
		}
		if version > appliedVersion {
			return &machine.NewerError{Found: version, Known: appliedVersion}
		}
	}
	return nil
}

func (l *NetworkRecords) readApplied() error {
	if err := CheckAppliedVersion(l.appliedCM.Annotations[AppliedVersionAnnotation]); err != nil {
		return err
	}
	spec, err := decodeApplied(l.appliedCM.Data[names.AppliedKey])
	if err != nil {
		// Not fatal here: force-reset is the cure, and it needs the records.
		l.Unreadable = &DamagedError{ConfigMap: names.AppliedConfigMap, Key: names.AppliedKey, Err: err}
		return nil //nolint:nilerr // kept in Unreadable
	}
	l.Applied = spec
	return nil
}

func decodeApplied(text string) (*operv1.NetworkSpec, error) {
	spec := &operv1.NetworkSpec{}
	if err := json.Unmarshal([]byte(text), spec); err != nil {
		return nil, err
	}
	// Such a spec renders nothing, so believing it would prune the whole network.
	if spec.DefaultNetwork.Type == "" && len(spec.ServiceNetwork) == 0 {
		return nil, errors.New("it holds no network configuration")
	}
	return spec, nil
}

// Running returns the workflow under way, or nil.
func (l *NetworkRecords) Running() *Workflow {
	if l.Current == nil || l.Current.Phase.Ended() {
		return nil
	}
	return l.Current
}

// History returns the workflows on record, newest first.
func (l *NetworkRecords) History() ([]*Workflow, error) {
	history := []*Workflow{}
	if l.Current != nil {
		history = append(history, l.Current)
	}
	for _, entry := range l.journal.Workflows {
		w, err := decode(entry)
		if err != nil {
			return nil, &DamagedError{ConfigMap: names.JournalConfigMap, Key: names.JournalKey, Err: err}
		}
		if w.Sequence != l.Current.Sequence {
			history = append(history, w)
		}
	}
	return history, nil
}

// basis identifies this applied-cluster among those that have had the name.
func (l *NetworkRecords) basis() string {
	if l.appliedCM == nil {
		return ""
	}
	return string(l.appliedCM.UID)
}

// Orphaned reports whether applied-cluster was deleted by hand under the running workflow.
func (l *NetworkRecords) Orphaned() bool { return l.lostBasis() && !l.SetAside() }

// SetAside reports whether the running workflow is a force-reset that has deleted applied-cluster, and awaits the next.
func (l *NetworkRecords) SetAside() bool {
	w := l.Running()
	return l.lostBasis() && w.Plan.Kind == migrations.ForceReset && w.Step == 1 && w.Phase == machine.Rendering
}

func (l *NetworkRecords) lostBasis() bool {
	w := l.Running()
	return w != nil && w.Basis != "" && w.Basis != l.basis()
}

// Find returns the workflow with an ID, or the current one for an empty ID.
func (l *NetworkRecords) Find(id string) (*Workflow, error) {
	if id == "" || l.Current != nil && l.Current.ID == id {
		return l.Current, nil
	}
	history, err := l.History()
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

// ErrNotOnRecord reports a workflow that the journal does not hold.
var ErrNotOnRecord = errors.New("not on record")

// CheckFresh returns ErrStale if someone has saved a workflow, or changed the applied spec, since this reading.
func (l *NetworkRecords) CheckFresh(ctx context.Context) error {
	fresh, err := l.store.Open(ctx)
	if err == nil && (placeOf(fresh.Current).after(placeOf(l.Current)) || fresh.appliedText() != l.appliedText()) {
		return ErrStale
	}
	return err
}

func (l *NetworkRecords) appliedText() string {
	if l.appliedCM == nil {
		return ""
	}
	return l.appliedCM.Data[names.AppliedKey]
}
