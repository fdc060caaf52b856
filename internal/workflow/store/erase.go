package store

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/names"
)

// HasCheckpoint reports whether applied-cluster holds a checkpoint.
func (l *NetworkRecords) HasCheckpoint() bool {
	return l.appliedCM != nil && l.appliedCM.Data[names.CheckpointKey] != ""
}

// HasJournal reports whether the journal exists.
func (l *NetworkRecords) HasJournal() bool { return l.journalCM != nil }

// DeleteCheckpoint leaves applied-cluster as stock alone would have it.
func (l *NetworkRecords) DeleteCheckpoint(ctx context.Context) error {
	// Were the journal to miss the last outcome, that workflow would come back to life.
	if err := l.Sync(ctx); err != nil {
		return err
	}
	return l.putApplied(ctx, func(cm *corev1.ConfigMap) {
		delete(cm.Data, names.CheckpointKey)
		delete(cm.Annotations, AppliedVersionAnnotation)
	})
}

// DeleteJournal deletes the journal, unless a workflow has begun since it was read.
func (l *NetworkRecords) DeleteJournal(ctx context.Context) error {
	return client.IgnoreNotFound(l.store.client.Delete(ctx, l.journalCM, client.Preconditions{ResourceVersion: &l.journalCM.ResourceVersion}))
}
