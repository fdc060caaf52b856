package kube

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
)

type lockOf struct {
	resourcelock.Interface
	answer *error
}

func (lockOf) Identity() string { return "me" }

func (l lockOf) Update(context.Context, resourcelock.LeaderElectionRecord) error { return *l.answer }

func TestNothingIsWrittenOnceTheLeaseHasRunOut(t *testing.T) {
	var answer error
	now := time.Unix(1e9, 0)
	tenure := NewTenure(lockOf{answer: &answer}, func() time.Time { return now })
	ctx, api := tenure.Bind(t.Context()), Fenced(fake.NewClientBuilder().Build(), CheckLease)
	renew := func(holder string) {
		t.Helper()
		lease := resourcelock.LeaderElectionRecord{HolderIdentity: holder, LeaseDurationSeconds: 15}
		if err := tenure.Update(ctx, lease); !errors.Is(err, answer) {
			t.Fatal(err)
		}
	}
	expect := func(when string, want error, opts ...client.CreateOption) {
		t.Helper()
		object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "a-"}}
		if err := api.Create(ctx, object, opts...); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", when, err, want)
		}
	}
	renew("me")
	now = now.Add(14 * time.Second)
	expect("within the term", nil)
	now = now.Add(time.Second)
	expect("after it", ErrLeaseLapsed)
	expect("a dry run", nil, client.DryRunAll)
	answer = errors.New("another holds it")
	renew("me")
	expect("after a failed renewal", ErrLeaseLapsed)
	answer = nil
	renew("me")
	expect("after a renewal", nil)
	renew("")
	expect("after a release", ErrLeaseLapsed)
}
