package nodetask_test

import (
	"context"
	"errors"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
)

func TestALivingRunStaysMinutesFromItsExpiry(t *testing.T) {
	c := answering(t)
	c.Delay = 100 * time.Second
	e := newEcho(c, c.Options(nodetask.Check), 5*nodetask.PodsAtOnce)
	for began := c.Time; ; c.Tick() {
		progress, err := e.Step(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		if progress.Finished {
			break
		}
		job := c.Jobs()[0]
		left := began.Add(time.Duration(*job.Spec.ActiveDeadlineSeconds) * time.Second).Sub(c.Time)
		if left < 4*time.Minute || left > 5*time.Minute {
			t.Fatalf("after %s the run expires in %s, want four to five minutes", c.Time.Sub(began), left)
		}
		for _, pod := range c.Pods() {
			if len(pod.OwnerReferences) != 1 || pod.OwnerReferences[0].UID != job.UID {
				t.Fatalf("pod %s is owned by %v, want the Job", pod.Name, pod.OwnerReferences)
			}
		}
	}
	e.expectAnswers(t, 5*nodetask.PodsAtOnce)
}

func TestARunNeedsNoPermissionForJobs(t *testing.T) {
	c := answering(t)
	forbidden := apierrors.NewForbidden(batchv1.Resource("jobs"), "", errors.New(`User "x" cannot use resource "jobs"`))
	api := interceptor.NewClient(c, interceptor.Funcs{
		Create: func(ctx context.Context, api client.WithWatch, obj client.Object, options ...client.CreateOption) error {
			if _, is := obj.(*batchv1.Job); is {
				return forbidden
			}
			if owners := obj.GetOwnerReferences(); len(owners) > 0 {
				t.Errorf("%s is owned by %v, which does not exist", obj.GetName(), owners)
			}
			return api.Create(ctx, obj, options...)
		},
		DeleteAllOf: func(ctx context.Context, api client.WithWatch, obj client.Object, options ...client.DeleteAllOfOption) error {
			if _, is := obj.(*batchv1.Job); is {
				return forbidden
			}
			return api.DeleteAllOf(ctx, obj, options...)
		},
	})
	e := newEcho(api, c.Options(nodetask.Check), 3)
	if err := c.Finish(e); err != nil {
		t.Fatal(err)
	}
	e.expectAnswers(t, 3)
}
