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

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Digest is the same for two plans that do the same. What they measure does not count, so that a plan
// which awaits approval keeps its ID when a reading grows old or the operator is upgraded.
func Digest(plan migrations.Plan) (string, error) {
	text, err := json.Marshal(migrations.Plan{Kind: plan.Kind, From: plan.From, Steps: WithoutProofs(plan).Steps, Edit: plan.Edit})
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
func (r *NetworkRecords) Next(plan migrations.Plan, requestedBy string, now time.Time) (*Workflow, error) {
	digest, err := Digest(plan)
	if err != nil {
		return nil, err
	}
	sequence := r.LastSequence() + 1
	w := machine.New(fmt.Sprintf("%d-%s", sequence, digest), string(plan.Kind), plan, now)
	w.Sequence, w.RequestedBy, w.Basis = sequence, requestedBy, r.basis()
	return w, nil
}

// Save stores the current workflow after a change to it.
func (r *NetworkRecords) Save(ctx context.Context) error {
	r.Current.Revision++
	if r.appliedCM == nil {
		return r.writeJournal(ctx, r.Current)
	}
	r.Current.Basis = r.basis()
	return r.Sync(ctx)
}

// SaveSuperseded stores the end of the current workflow in the checkpoint alone, which
// stops its runner's next write. Begin follows, and journals both in one write.
func (r *NetworkRecords) SaveSuperseded(ctx context.Context) error {
	r.Current.Revision++
	return r.writeCheckpoint(ctx)
}

// Sync brings the checkpoint, and where it matters the journal, up to the
// current workflow. Each journal write wakes stock, so progress alone makes none.
// Once the journal has the ending, the checkpoint shrinks to a stub.
func (r *NetworkRecords) Sync(ctx context.Context) error {
	if !r.journalHasEnding() {
		if err := r.writeCheckpoint(ctx); err != nil {
			return err
		}
	}
	if now := placeOf(r.Current); now.sequence != r.head.sequence || now.ended != r.head.ended || now.basis != r.head.basis {
		if err := r.writeJournal(ctx, r.Current); err != nil {
			return err
		}
	}
	if r.appliedCM == nil || !r.journalHasEnding() {
		return nil
	}
	stub := stubOf(*r.Current)
	if r.checkpoint == placeOf(stub) {
		return nil
	}
	return r.putCheckpoint(ctx, stub)
}

// journalHasEnding reports whether the current workflow has ended, and the journal holds it as it ended.
func (r *NetworkRecords) journalHasEnding() bool { return r.head.ended && r.head == placeOf(r.Current) }

func (r *NetworkRecords) writeCheckpoint(ctx context.Context) error {
	if r.appliedCM == nil || !placeOf(r.Current).after(r.checkpoint) {
		return nil
	}
	return r.putCheckpoint(ctx, r.Current)
}

func (r *NetworkRecords) putCheckpoint(ctx context.Context, w *Workflow) error {
	if err := r.fitFormat(ctx, w); err != nil {
		return err
	}
	beside := len(r.appliedText())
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
	if err := r.putApplied(ctx, func(cm *corev1.ConfigMap) { cm.Data[names.CheckpointKey] = string(text) }); err != nil {
		return err
	}
	r.checkpoint = placeOf(w)
	return nil
}

func (r *NetworkRecords) putApplied(ctx context.Context, change func(*corev1.ConfigMap)) error {
	cm, err := r.store.put(ctx, names.AppliedConfigMap, r.appliedCM, change)
	if err == nil {
		r.appliedCM = cm
	}
	return err
}

// SetApplied records a spec as accepted. Only our own operator may: beside stock, the key is stock's.
func (r *NetworkRecords) SetApplied(ctx context.Context, spec *operv1.NetworkSpec) error {
	text, err := json.Marshal(spec)
	if err != nil {
		return fmt.Errorf("encoding the applied spec: %w", err)
	}
	err = r.putApplied(ctx, func(cm *corev1.ConfigMap) {
		cm.Data[names.AppliedKey], cm.OwnerReferences = string(text), nil
		metav1.SetMetaDataAnnotation(&cm.ObjectMeta, config.AppliedVersionAnnotation, strconv.Itoa(config.AppliedVersion))
	})
	if err == nil {
		r.Applied, r.Unreadable = spec, nil
	}
	return err
}

// Inherited reports whether the stock operator wrote the applied spec last. It sets an owner on every pass, and we never do.
func (r *NetworkRecords) Inherited() bool {
	return r.appliedCM != nil && (len(r.appliedCM.OwnerReferences) > 0 || r.appliedCM.Annotations[config.AppliedVersionAnnotation] == "")
}

// DeleteApplied deletes the applied-cluster that the current workflow started
// from, and no later one. The journal first takes over the workflow's place,
// and with it the copy of the old spec.
func (r *NetworkRecords) DeleteApplied(ctx context.Context) error {
	if r.appliedCM == nil || r.basis() != r.Current.Basis {
		return nil
	}
	if placeOf(r.Current) != r.head {
		if err := r.writeJournal(ctx, r.Current); err != nil {
			return err
		}
	}
	read := client.Preconditions{UID: &r.appliedCM.UID, ResourceVersion: &r.appliedCM.ResourceVersion}
	if err := r.store.client.Delete(ctx, r.appliedCM, read); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting ConfigMap %s: %w", names.AppliedConfigMap, err)
	}
	r.appliedCM, r.Applied, r.Unreadable, r.checkpoint = nil, nil, nil, place{}
	return nil
}
