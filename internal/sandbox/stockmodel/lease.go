package stockmodel

import (
	"context"
	"errors"
	"math"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

const leaseName = "network-operator-lock"

// lead takes or renews the Lease, and reports whether this process holds it.
func (p *process) lead(ctx context.Context, tick *sim.Pass) (bool, error) {
	period := p.env.Delays.StockLease / 137 * 26
	if !p.renewed.IsZero() && !tick.Reached(p.renewed.Add(period)) {
		return true, nil
	}
	lease := &coordinationv1.Lease{ObjectMeta: named(operatorNamespace, leaseName)}
	found, err := read(ctx, p.live, lease)
	if err != nil {
		return false, err
	}
	now, spec := metav1.NewMicroTime(tick.Now), &lease.Spec
	if holder := ptr.Deref(spec.HolderIdentity, ""); holder != p.identity {
		if holder != "" && spec.RenewTime != nil && !tick.Reached(spec.RenewTime.Add(leaseDuration(lease))) {
			p.renewed = time.Time{}
			return false, nil
		}
		spec.HolderIdentity, spec.AcquireTime = &p.identity, &now
		spec.LeaseTransitions = new(ptr.Deref(spec.LeaseTransitions, -1) + 1)
	}
	spec.RenewTime, spec.LeaseDurationSeconds = &now, new(int32(math.Ceil(p.env.Delays.StockLease.Seconds())))
	if found {
		err = p.live.Update(ctx, lease)
	} else {
		err = p.live.Create(ctx, lease)
	}
	if err == nil && p.renewed.IsZero() {
		err = p.recall(ctx)
	}
	if err != nil {
		return false, err
	}
	p.renewed = tick.Now
	tick.Reached(p.renewed.Add(period))
	return true, nil
}

func leaseDuration(lease *coordinationv1.Lease) time.Duration {
	return time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
}

// ExpireLease makes the Lease look as if its holder had died an hour before it ran out.
func (m *Model) ExpireLease(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.process != nil && !m.process.renewed.IsZero() {
		return errors.New("stock is alive and would renew its Lease; kill it first")
	}
	lease := &coordinationv1.Lease{ObjectMeta: named(operatorNamespace, leaseName)}
	if found, err := read(ctx, m.live, lease); !found {
		return err
	}
	lease.Spec.RenewTime = new(metav1.NewMicroTime(m.env.Clock.Now().Add(-leaseDuration(lease) - time.Hour)))
	return m.live.Update(ctx, lease)
}
