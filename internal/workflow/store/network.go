package store

import (
	"context"
	"encoding/json"
	"errors"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Workflow is the record of one change to the cluster network.
type Workflow = machine.Record[migrations.Plan]

// NetworkRecords is one reading of the records, and the only way to change them.
//
// A workflow's place is the newer of the checkpoint and the journal's first
// entry. So a crash between the two writes loses nothing, and the journal
// stands in for the checkpoint while applied-cluster does not exist.
type NetworkRecords struct {
	Journal[migrations.Plan]
	// Applied is nil if there is none, or if it is Unreadable.
	Applied    *operv1.NetworkSpec
	Unreadable error

	appliedCM  *corev1.ConfigMap
	checkpoint place
}

// Open reads the records.
func (s *Store) Open(ctx context.Context) (*NetworkRecords, error) {
	r, err := s.open(ctx)
	if err != nil {
		return nil, err
	}
	// The workflow ended between the two reads, so its whole record is in a newer journal.
	if stub := r.checkpoint.ended && !r.head.ended && r.HasJournal() && r.Current.Plan.From == nil; stub {
		return s.open(ctx)
	}
	return r, nil
}

func (s *Store) open(ctx context.Context) (*NetworkRecords, error) {
	r := &NetworkRecords{Journal: Journal[migrations.Plan]{
		store: s, name: names.JournalConfigMap, codec: codec[migrations.Plan]{encode: encode, decode: decode, format: FormatOf},
	}}
	var err error
	// The journal comes first: an entry must never be newer than the
	// applied-cluster it is compared with, or that would look deleted.
	if err := r.read(ctx); err != nil {
		return nil, err
	}
	if r.appliedCM, err = s.get(ctx, names.AppliedConfigMap); err != nil {
		return nil, err
	}
	if r.appliedCM == nil {
		return r, nil
	}
	if err := r.readCheckpoint(); err != nil {
		return nil, &DamagedError{ConfigMap: names.AppliedConfigMap, Key: names.CheckpointKey, Err: err}
	}
	if err := r.readApplied(); err != nil {
		return nil, &DamagedError{ConfigMap: names.AppliedConfigMap, Key: names.AppliedKey, Err: err}
	}
	return r, nil
}

func (r *NetworkRecords) readCheckpoint() error {
	text := r.appliedCM.Data[names.CheckpointKey]
	if text == "" {
		return nil
	}
	saved, err := decode([]byte(text))
	if err != nil {
		return err
	}
	if r.checkpoint = placeOf(saved); !r.head.after(r.checkpoint) {
		r.Current, r.format = saved, FormatOf(saved)
	}
	return nil
}

func (r *NetworkRecords) readApplied() error {
	if err := config.CheckAppliedVersion(r.appliedCM.Annotations[config.AppliedVersionAnnotation]); err != nil {
		return err
	}
	spec, err := decodeApplied(r.appliedCM.Data[names.AppliedKey])
	if err != nil {
		// Not fatal here: force-reset is the cure, and it needs the records.
		r.Unreadable = &DamagedError{ConfigMap: names.AppliedConfigMap, Key: names.AppliedKey, Err: err}
		return nil //nolint:nilerr // kept in Unreadable
	}
	r.Applied = spec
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

// basis identifies this applied-cluster among those that have had the name.
func (r *NetworkRecords) basis() string {
	if r.appliedCM == nil {
		return ""
	}
	return string(r.appliedCM.UID)
}

// Orphaned reports whether applied-cluster was deleted by hand under the running workflow.
func (r *NetworkRecords) Orphaned() bool { return r.lostBasis() && !r.SetAside() }

// SetAside reports whether the running step has itself deleted applied-cluster, and awaits the next.
func (r *NetworkRecords) SetAside() bool {
	w := r.Running()
	return r.lostBasis() && w.Phase == machine.Rendering && w.Plan.Steps[w.Step-1].Takes(migrations.DropRecord)
}

func (r *NetworkRecords) lostBasis() bool {
	w := r.Running()
	return w != nil && w.Basis != "" && w.Basis != r.basis()
}

// CheckFresh returns ErrStale if someone has saved a workflow, or changed the applied spec, since this reading.
func (r *NetworkRecords) CheckFresh(ctx context.Context) error {
	fresh, err := r.store.Open(ctx)
	if err == nil && (placeOf(fresh.Current).after(placeOf(r.Current)) || fresh.appliedText() != r.appliedText()) {
		return ErrStale
	}
	return err
}

func (r *NetworkRecords) appliedText() string {
	if r.appliedCM == nil {
		return ""
	}
	return r.appliedCM.Data[names.AppliedKey]
}
