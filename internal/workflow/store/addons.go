package store

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// AddonRecords is one reading of the add-ons' records. No other operator shares their ConfigMap,
// so what is applied and the journal change in one write, and need no checkpoint between them.
type AddonRecords[P machine.Plan, A any] struct {
	Journal[P]
	// Applied is nil until something has been. It is stored with every workflow.
	Applied *A
	// Workflows is the history as it was read, newest first.
	Workflows []*machine.Record[P]
}

// OpenAddons reads the add-ons' records. It returns a *DamagedError if they cannot be used.
func OpenAddons[P machine.Plan, A any](ctx context.Context, s *Store) (_ *AddonRecords[P, A], err error) {
	r := &AddonRecords[P, A]{}
	r.Journal = Journal[P]{
		store: s, name: names.AddonsRecord, alongside: r.writeApplied,
		codec: codec[P]{encode: encodeAddons[P], decode: machine.Decode[P], format: addonsFormatOf[P]},
	}
	if err := r.read(ctx); err != nil {
		return nil, err
	}
	if r.journalCM == nil {
		return r, nil
	}
	if r.Workflows, err = r.History(); err != nil {
		return nil, err
	}
	if err := r.readApplied(); err != nil {
		return nil, r.damaged(names.AppliedKey, err)
	}
	return r, nil
}

func encodeAddons[P machine.Plan](w *machine.Record[P], _ int) ([]byte, error) {
	stored := *w
	stored.Version = addonsFormatOf(w)
	text, err := json.Marshal(stored)
	if err != nil {
		return nil, fmt.Errorf("encoding workflow %s: %w", w.ID, err)
	}
	return text, nil
}

func (r *AddonRecords[P, A]) readApplied() error {
	if err := config.CheckAppliedVersion(r.journalCM.Annotations[config.AppliedVersionAnnotation]); err != nil {
		return err
	}
	text := r.journalCM.Data[names.AppliedKey]
	if text == "" {
		return nil
	}
	return json.Unmarshal([]byte(text), &r.Applied)
}

func (r *AddonRecords[P, A]) writeApplied(cm *corev1.ConfigMap) error {
	applied, err := json.Marshal(r.Applied)
	if err != nil {
		return fmt.Errorf("encoding what is applied: %w", err)
	}
	cm.Data[names.AppliedKey] = string(applied)
	metav1.SetMetaDataAnnotation(&cm.ObjectMeta, config.AppliedVersionAnnotation, strconv.Itoa(config.AppliedVersion))
	return nil
}

// Save stores Applied, and the current workflow after a change to it.
func (r *AddonRecords[P, A]) Save(ctx context.Context) error {
	if r.Current != nil {
		r.Current.Revision++
	}
	return r.writeJournal(ctx, r.Current)
}

// SaveSuperseded writes nothing: Begin follows, and stores the end of one workflow with the start of the next.
func (r *AddonRecords[P, A]) SaveSuperseded(context.Context) error {
	r.Current.Revision++
	return nil
}

// Sync has nothing to catch up on, since each write stores everything.
func (*AddonRecords[P, A]) Sync(context.Context) error { return nil }
