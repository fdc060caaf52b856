package store

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Digest is the same for two plans that do the same.
func Digest(plan migrations.Plan) (string, error) {
	text, err := json.Marshal(migrations.Plan{Kind: plan.Kind, From: plan.From, Steps: plan.Steps, Edit: plan.Edit})
	// The plan is hashed as it reads back: a merge patch drops the nulls in free-form fields.
	var stored migrations.Plan
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	if err == nil {
		text, err = json.Marshal(stored)
	}
	if err != nil {
		return "", fmt.Errorf("encoding the plan: %w", err)
	}
	return fmt.Sprintf("%.3x", sha256.Sum256(text)), nil
}

// largestSpec is the size of the largest applied spec that a plan's checkpoint stands beside.
func largestSpec(plan migrations.Plan) (size int, err error) {
	for _, spec := range specsOf(plan) {
		applied, err := json.Marshal(spec)
		if err != nil {
			return 0, fmt.Errorf("encoding the spec: %w", err)
		}
		size = max(size, len(applied))
	}
	return size, nil
}

// CheckSize returns a *migrations.Refusal if the plan, or the way back from it, cannot be stored beside the applied spec.
func CheckSize(plan migrations.Plan) error {
	checkpoint, err := json.Marshal(plan)
	if err != nil {
		return fmt.Errorf("encoding the plan: %w", err)
	}
	size, err := largestSpec(plan)
	if err != nil {
		return err
	}
	size += len(checkpoint)
	// A way back can be stored in the room of its plan, but from the middle of one it needs an edit of its own too.
	if plan.Len() > 1 && plan.From != nil {
		edit, err := specdiff.Patch(plan.Goal(), plan.From)
		if err != nil {
			return err
		}
		size += len(edit)
	}
	if size <= maxBytes {
		return nil
	}
	return &migrations.Refusal{Verdict: "invalid", Faults: []migrations.Fault{{Field: "spec", Message: fmt.Sprintf(
		"is too large: with its plan it needs %d KiB, and ConfigMap %s holds %d KiB",
		size>>10, names.AppliedConfigMap, maxBytes>>10)}}}
}

// Next returns a Pending workflow to follow the current one. Its ID is never used twice.
func (l *NetworkRecords) Next(plan migrations.Plan, requestedBy string, now time.Time) (*Workflow, error) {
	digest, err := Digest(plan)
	if err != nil {
		return nil, err
	}
	sequence := placeOf(l.Current).sequence + 1
	w := machine.New(fmt.Sprintf("%d-%s", sequence, digest), string(plan.Kind), plan, now)
	w.Sequence, w.RequestedBy, w.Basis = sequence, requestedBy, l.basis()
	return w, nil
}

// Begin journals a new workflow. Of two rivals, one gets a conflict.
func (l *NetworkRecords) Begin(ctx context.Context, w *Workflow) error {
	if running := l.Running(); running != nil {
		return fmt.Errorf("workflow %s is still running", running.ID)
	}
	// The last outcome goes in too, should its own write have been lost.
	if err := l.writeJournal(ctx, l.Current, w); err != nil {
		return err
	}
	l.Current = w
	return nil
}

// Save stores the current workflow after a change to it.
func (l *NetworkRecords) Save(ctx context.Context) error {
	l.Current.Revision++
	if l.appliedCM == nil {
		return l.writeJournal(ctx, l.Current)
	}
	l.Current.Basis = l.basis()
	return l.Sync(ctx)
}

// SaveSuperseded stores the end of the current workflow in the checkpoint alone, which
// stops its runner's next write. Begin follows, and journals both in one write.
func (l *NetworkRecords) SaveSuperseded(ctx context.Context) error {
	l.Current.Revision++
	return l.writeCheckpoint(ctx)
}

// Sync brings the checkpoint, and where it matters the journal, up to the
// current workflow. Each journal write wakes stock, so progress alone makes none.
// Once the journal has the ending, the checkpoint shrinks to a stub.
func (l *NetworkRecords) Sync(ctx context.Context) error {
	if !l.journalHasEnding() {
		if err := l.writeCheckpoint(ctx); err != nil {
			return err
		}
	}
	if now := placeOf(l.Current); now.sequence != l.head.sequence || now.ended != l.head.ended || now.basis != l.head.basis {
		if err := l.writeJournal(ctx, l.Current); err != nil {
			return err
		}
	}
	if l.appliedCM == nil || !l.journalHasEnding() {
		return nil
	}
	stub := stubOf(*l.Current)
	if l.checkpoint == placeOf(stub) {
		return nil
	}
	return l.putCheckpoint(ctx, stub)
}

// journalHasEnding reports whether the current workflow has ended, and the journal holds it as it ended.
func (l *NetworkRecords) journalHasEnding() bool { return l.head.ended && l.head == placeOf(l.Current) }

func (l *NetworkRecords) writeCheckpoint(ctx context.Context) error {
	if l.appliedCM == nil || !placeOf(l.Current).after(l.checkpoint) {
		return nil
	}
	return l.putCheckpoint(ctx, l.Current)
}

func (l *NetworkRecords) putCheckpoint(ctx context.Context, w *Workflow) error {
	beside := len(l.appliedText())
	if w.Aborting() {
		toCome, err := largestSpec(w.Plan)
		if err != nil {
			return err
		}
		beside = max(beside, toCome)
	}
	text, err := encode(w, maxBytes-beside)
	if err != nil {
		return err
	}
	if err := l.putApplied(ctx, func(cm *corev1.ConfigMap) { cm.Data[names.CheckpointKey] = string(text) }); err != nil {
		return err
	}
	l.checkpoint = placeOf(w)
	return nil
}

func (l *NetworkRecords) writeJournal(ctx context.Context, workflows ...*Workflow) error {
	updated, head := l.journal, l.head
	for _, w := range workflows {
		if w == nil {
			continue
		}
		entry, err := encode(w, maxBytes)
		if err != nil {
			return err
		}
		updated, head = updated.with(entry, w.Sequence == head.sequence), placeOf(w)
	}
	text, err := updated.encode()
	if err != nil {
		return err
	}
	cm, err := l.store.put(ctx, names.JournalConfigMap, l.journalCM, func(cm *corev1.ConfigMap) { cm.Data[names.JournalKey] = text })
	if err != nil {
		return err
	}
	l.journalCM, l.journal, l.head = cm, updated, head
	return nil
}

func (l *NetworkRecords) putApplied(ctx context.Context, change func(*corev1.ConfigMap)) error {
	cm, err := l.store.put(ctx, names.AppliedConfigMap, l.appliedCM, change)
	if err == nil {
		l.appliedCM = cm
	}
	return err
}

// SetApplied records a spec as accepted. Only our own operator may: beside stock, the key is stock's.
func (l *NetworkRecords) SetApplied(ctx context.Context, spec *operv1.NetworkSpec) error {
	text, err := json.Marshal(spec)
	if err != nil {
		return fmt.Errorf("encoding the applied spec: %w", err)
	}
	err = l.putApplied(ctx, func(cm *corev1.ConfigMap) {
		cm.Data[names.AppliedKey], cm.OwnerReferences = string(text), nil
		metav1.SetMetaDataAnnotation(&cm.ObjectMeta, AppliedVersionAnnotation, strconv.Itoa(appliedVersion))
	})
	if err == nil {
		l.Applied, l.Unreadable = spec, nil
	}
	return err
}

// Inherited reports whether the stock operator wrote the applied spec last. It sets an owner on every pass, and we never do.
func (l *NetworkRecords) Inherited() bool {
	return l.appliedCM != nil && (len(l.appliedCM.OwnerReferences) > 0 || l.appliedCM.Annotations[AppliedVersionAnnotation] == "")
}

// DeleteApplied deletes the applied-cluster that the current workflow started
// from, and no later one. The journal first takes over the workflow's place,
// and with it the copy of the old spec.
func (l *NetworkRecords) DeleteApplied(ctx context.Context) error {
	if l.appliedCM == nil || l.basis() != l.Current.Basis {
		return nil
	}
	if placeOf(l.Current) != l.head {
		if err := l.writeJournal(ctx, l.Current); err != nil {
			return err
		}
	}
	read := client.Preconditions{UID: &l.appliedCM.UID, ResourceVersion: &l.appliedCM.ResourceVersion}
	if err := l.store.client.Delete(ctx, l.appliedCM, read); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting ConfigMap %s: %w", names.AppliedConfigMap, err)
	}
	l.appliedCM, l.Applied, l.Unreadable, l.checkpoint = nil, nil, nil, place{}
	return nil
}
