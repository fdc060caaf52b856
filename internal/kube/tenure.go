package kube

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// ErrLeaseLapsed reports a write that was not sent, because another process may hold the Lease by now.
var ErrLeaseLapsed = errors.New("this process has not renewed its Lease in time, so it writes nothing until it has")

// Tenure is a leader election's lock that knows when its Lease runs out. Leader election itself
// notices that only at its next renewal, and a process that was frozen goes on writing until then.
type Tenure struct {
	resourcelock.Interface
	now   func() time.Time
	until atomic.Pointer[time.Time]
}

// NewTenure wraps a lock.
func NewTenure(lock resourcelock.Interface, now func() time.Time) *Tenure {
	return &Tenure{Interface: lock, now: now}
}

// Create takes a Lease that does not exist yet.
func (t *Tenure) Create(ctx context.Context, lease resourcelock.LeaderElectionRecord) error {
	return t.write(ctx, lease, t.Interface.Create)
}

// Update takes, renews or releases the Lease.
func (t *Tenure) Update(ctx context.Context, lease resourcelock.LeaderElectionRecord) error {
	return t.write(ctx, lease, t.Interface.Update)
}

func (t *Tenure) write(
	ctx context.Context, lease resourcelock.LeaderElectionRecord,
	send func(context.Context, resourcelock.LeaderElectionRecord) error,
) error {
	// Round drops the monotonic reading, which stands still while a laptop sleeps.
	until := t.now().Round(0)
	if lease.HolderIdentity == t.Identity() {
		until = until.Add(time.Duration(lease.LeaseDurationSeconds) * time.Second)
	}
	if err := send(ctx, lease); err != nil {
		return err
	}
	t.until.Store(&until)
	return nil
}

type tenureKey struct{}

// Bind returns a context whose work depends on this Lease.
func (t *Tenure) Bind(ctx context.Context) context.Context {
	return context.WithValue(ctx, tenureKey{}, t)
}

// CheckLease returns ErrLeaseLapsed if the context is bound to a Lease that was held and has run out. It sends no request.
func CheckLease(ctx context.Context) error {
	t, bound := ctx.Value(tenureKey{}).(*Tenure)
	if !bound {
		return nil
	}
	if until := t.until.Load(); until != nil && !t.now().Before(*until) {
		return ErrLeaseLapsed
	}
	return nil
}
