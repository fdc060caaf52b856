package nodetask

import (
	"context"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// expiresAfter is how long a run's objects outlast the last sign that it lives.
	expiresAfter = 5 * time.Minute
	renewAfter   = time.Minute
)

// expiry has Kubernetes itself remove what a killed run leaves. It is a Job that starts no pod, and owns all that
// the run makes. A living run keeps moving the Job's deadline. Once that passes, the Job fails and is deleted, and
// the garbage collector takes the rest.
type expiry struct {
	job *batchv1.Job
	// These are by the run's clock. The Job's deadline counts from its start, so the cluster's clock may differ.
	madeAt, renewedAt time.Time
}

// startExpiry leaves the run without one where Jobs are refused, as to a user with only the permissions for pods.
func (r *Run) startExpiry(ctx context.Context) error {
	job := &batchv1.Job{ObjectMeta: r.meta(r.name()), Spec: batchv1.JobSpec{
		Parallelism: new(int32(0)), ActiveDeadlineSeconds: new(int64(expiresAfter.Seconds())), TTLSecondsAfterFinished: new(int32(0)),
		Template: corev1.PodTemplateSpec{Spec: r.pod(&Job{Container: "unused", Hold: true}).Spec},
	}}
	if err := r.create(ctx, job); err != nil && !refused(err) {
		return fmt.Errorf("creating the Job that owns the probes: %w", err)
	}
	if made := job.UID != ""; made {
		now := r.options.Now()
		r.expiry = &expiry{job: job, madeAt: now, renewedAt: now}
	}
	return nil
}

func (r *Run) renewExpiry(ctx context.Context) error {
	e, now := r.expiry, r.options.Now()
	if e == nil || now.Sub(e.renewedAt) < renewAfter {
		return nil
	}
	renewed := e.job.DeepCopy()
	renewed.Spec.ActiveDeadlineSeconds = new(int64((now.Sub(e.madeAt) + expiresAfter).Seconds()))
	// If the Job has gone, so has the policy, which ends the run.
	if err := r.api.Patch(ctx, renewed, client.MergeFrom(e.job)); client.IgnoreNotFound(err) != nil && !refused(err) {
		return fmt.Errorf("renewing the Job that owns the probes: %w", err)
	}
	e.renewedAt = now
	return nil
}

func (e *expiry) owners() []metav1.OwnerReference {
	if e == nil {
		return nil
	}
	return []metav1.OwnerReference{{APIVersion: batchv1.SchemeGroupVersion.String(), Kind: "Job", Name: e.job.Name, UID: e.job.UID}}
}
