package store

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
)

// HasCheckpoint reports whether applied-cluster holds a checkpoint.
func (r *NetworkRecords) HasCheckpoint() bool {
	return r.appliedCM != nil && r.appliedCM.Data[names.CheckpointKey] != ""
}

// HasJournal reports whether the journal exists.
func (r *NetworkRecords) HasJournal() bool { return r.journalCM != nil }

// DeleteCheckpoint leaves applied-cluster as stock alone would have it.
func (r *NetworkRecords) DeleteCheckpoint(ctx context.Context) error {
	// Were the journal to miss the last outcome, that workflow would come back to life.
	if err := r.Sync(ctx); err != nil {
		return err
	}
	return r.putApplied(ctx, func(cm *corev1.ConfigMap) {
		delete(cm.Data, names.CheckpointKey)
		delete(cm.Annotations, config.AppliedVersionAnnotation)
	})
}

// DeleteJournal deletes the journal, unless a workflow has begun since it was read.
func (r *NetworkRecords) DeleteJournal(ctx context.Context) error {
	return client.IgnoreNotFound(r.store.client.Delete(ctx, r.journalCM, client.Preconditions{ResourceVersion: &r.journalCM.ResourceVersion}))
}
