package operator

import (
	"context"
	"errors"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/driver/native"
	"github.com/cnoctl/cnoctl/internal/operator/controllers/hostmtu"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/migrations"
)

// settled is a pair of specs between which the planner found nothing to do.
type settled struct {
	desired, applied *operv1.NetworkSpec
	plan             migrations.Plan
	until            time.Time
}

func (s settled) covers(desired, applied *operv1.NetworkSpec, now time.Time) bool {
	return now.Before(s.until) &&
		equality.Semantic.DeepEqual(s.desired, desired) && equality.Semantic.DeepEqual(s.applied, applied)
}

func (p *pass) propose(ctx context.Context, driver *native.Driver, desired *operv1.NetworkSpec) (proposal, error) {
	plan, hostMTU, err := p.plan(ctx, desired)
	if err == nil && plan.Len() > 0 {
		err = store.CheckSize(plan)
	}
	if err == nil {
		err = driver.Check(ctx, plan.Goal())
	}
	if refusal, refused := errors.AsType[*migrations.Refusal](err); refused {
		return proposal{refusal: refusal, hostMTU: hostMTU}, nil
	}
	return proposal{plan: plan}, err
}

// plan does not ask again about specs that have not changed: any pod's restart
// starts a pass, and the planner's facts include a report from every node.
func (p *pass) plan(ctx context.Context, desired *operv1.NetworkSpec) (plan migrations.Plan, hostMTU uint32, err error) {
	applied, now := p.view.Records.Applied, p.cluster.Now()
	if p.settled.covers(desired, applied, now) {
		return p.settled.plan, 0, nil
	}
	facts, err := p.cluster.Facts(ctx, p.view)
	if err != nil {
		return plan, 0, err
	}
	plan, err = migrations.For(migrations.Request{
		Applied: applied, Desired: desired, Facts: facts,
		Prove: true, ProofsLost: applied == nil && p.view.Records.Current == nil,
	})
	if err == nil && plan.Len() == 0 {
		p.settled = settled{desired: desired, applied: applied, plan: plan, until: now.Add(idleResync)}
	}
	return plan, facts.HostMTU.Value, err
}

// awaitsProbe reports whether an install was refused only for want of a host MTU that the prober will bring.
func (p *pass) awaitsProbe(ctx context.Context, proposed proposal) (bool, error) {
	spec, refusal := &p.view.Operator.Spec, proposed.refusal
	refusedInstall := refusal != nil && p.view.Records.Applied == nil
	if !refusedInstall {
		return false, nil
	}
	noMTUKnown := proposed.hostMTU == 0 && config.PodMTU(spec) == 0
	onlyFaultIsMTU := len(refusal.Faults) == 1 && refusal.Faults[0].Field == config.MTUField(spec)
	if !noMTUKnown || !onlyFaultIsMTU {
		return false, nil
	}
	due, err := hostmtu.Due(ctx, p.cluster.Live)
	if err != nil {
		return false, err
	}
	if due {
		return true, nil
	}
	// The figure may have come since the planner looked; its arrival has then queued another pass.
	host, err := p.cluster.HostMTU(ctx)
	return host.Value != 0, err
}
