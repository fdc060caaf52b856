package stock

import (
	"bytes"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
)

// runnerLock is the runner's lease as leader election uses it. It adds what that leaves out: it tells
// of failures, times the API server, and writes the cluster's time, by which other hosts judge the lease.
type runnerLock struct {
	resourcelock.Interface
	tenure *kube.Tenure
	now    func() time.Time
	report func(error)
	// leading keeps the lock quiet while the passes report.
	leading atomic.Bool

	// roundTrip is how long the last successful request took.
	roundTrip time.Duration
	// failed is the verb whose failure was reported last, until that is over.
	failed   string
	lastRead []byte
}

func newRunnerLock(config *rest.Config, identity string, now func() time.Time, report func(error)) (*runnerLock, error) {
	return newLock(config, names.RunnerLease, identity, now, report)
}

func newLock(config *rest.Config, name, identity string, now func() time.Time, report func(error)) (*runnerLock, error) {
	leases, err := coordinationclient.NewForConfig(cluster.WithTimeout(config))
	if err != nil {
		return nil, err
	}
	tenure := kube.NewTenure(&resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: names.Namespace, Name: name},
		Client:     cluster.PublishingFormat(leases),
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}, time.Now)
	return &runnerLock{Interface: tenure, tenure: tenure, now: now, report: report}, nil
}

func (l *runnerLock) Get(ctx context.Context) (lease *resourcelock.LeaderElectionRecord, raw []byte, err error) {
	err = l.send(ctx, "get", func() error {
		lease, raw, err = l.Interface.Get(ctx)
		return err
	})
	// If another runner is renewing the lease, it no longer matters that this one cannot.
	if err == nil && !bytes.Equal(raw, l.lastRead) {
		l.lastRead = raw
		l.recovered()
	}
	return lease, raw, err
}

func (l *runnerLock) Create(ctx context.Context, lease resourcelock.LeaderElectionRecord) error {
	lease.RenewTime = metav1.NewTime(l.now())
	return l.send(ctx, "create", func() error { return l.Interface.Create(ctx, lease) })
}

func (l *runnerLock) Update(ctx context.Context, lease resourcelock.LeaderElectionRecord) error {
	lease.RenewTime = metav1.NewTime(l.now())
	return l.send(ctx, "update", func() error { return l.Interface.Update(ctx, lease) })
}

func (l *runnerLock) send(ctx context.Context, verb string, request func() error) error {
	sent := time.Now()
	err := request()
	switch answered := err == nil || apierrors.IsNotFound(err) || store.Raced(err); {
	case answered:
		l.roundTrip = time.Since(sent)
		if verb == l.failed {
			l.recovered()
		}
	case ctx.Err() == nil && !l.leading.Load():
		l.failed = verb
		l.report(fmt.Errorf("cannot %s Lease %s, which a runner must hold: %w", verb, l.Describe(), err))
	}
	return err
}

func (l *runnerLock) recovered() {
	if l.failed != "" {
		l.failed = ""
		l.report(nil)
	}
}

// release gives the lease up, if this identity holds it.
func (l *runnerLock) release(ctx context.Context) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		lease, _, err := l.Interface.Get(ctx)
		if err != nil {
			return err
		}
		if lease.HolderIdentity != l.Identity() {
			return nil
		}
		lease.HolderIdentity, lease.LeaseDurationSeconds = "", 1
		return l.Interface.Update(ctx, *lease)
	})
}
