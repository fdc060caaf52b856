package stockmodel

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// Point is a place in a pass.
type Point string

// The points of a pass, in order.
const (
	// BeforePass has read nothing.
	BeforePass Point = "BeforePass"
	// BeforeApplied has read and accepted the spec, and written back its defaults.
	BeforeApplied Point = "BeforeApplied"
	// BeforeConfig has written the applied record and Multus, but not the plugin's ConfigMap.
	BeforeConfig Point = "BeforeConfig"
	// BeforeMachineConfigs has written the plugin's ConfigMaps.
	BeforeMachineConfigs Point = "BeforeMachineConfigs"
	// BeforeWorkloads has written all of IPsec but the switch in the plugin's workloads.
	BeforeWorkloads Point = "BeforeWorkloads"
	// BeforeStatus has written every operand, but not the cluster config's status.
	BeforeStatus Point = "BeforeStatus"
)

// realPass is the length of the pass in which the stages' times were recorded.
const realPass = 27 * time.Second

// stage is one part of a pass. One that returns an error ends the pass.
type stage struct {
	point Point
	at    time.Duration
	run   func(context.Context) error
}

// pass is one run of stock's main loop. It works from what it read at its start.
type pass struct {
	stages []stage
	// last is the recorded time of the last stage run, and lastRan when that ran.
	last    time.Duration
	lastRan time.Time
	// rendering is nil if the pass found nothing to manage.
	rendering *rendering
	// applyError is the last operand's failure; the others are applied regardless.
	applyError error
}

func (p *process) newPass(now time.Time) *pass {
	const ms = time.Millisecond
	ps := &pass{lastRan: now}
	operands := func(pick func(*rendering) []operand) func(context.Context) error {
		return func(ctx context.Context) error {
			p.applyOperands(ctx, ps, pick(ps.rendering))
			return nil
		}
	}
	ps.stages = []stage{
		{"", 100 * ms, func(ctx context.Context) (err error) { ps.rendering, err = p.accept(ctx); return err }},
		{BeforeApplied, 700 * ms, func(ctx context.Context) error { return p.announce(ctx, ps.rendering) }},
		{"", 700 * ms, operands(func(r *rendering) []operand { return r.applied })},
		{"", 5000 * ms, operands(func(r *rendering) []operand { return r.multus })},
		{BeforeConfig, 12200 * ms, operands(func(r *rendering) []operand { return r.config })},
		{"", 14200 * ms, operands(func(r *rendering) []operand { return r.scripts })},
		{BeforeMachineConfigs, 14800 * ms, operands(func(r *rendering) []operand { return r.machineConfigs })},
		{"", 16700 * ms, operands(func(r *rendering) []operand { return r.ipsec })},
		{BeforeWorkloads, 18800 * ms, operands(func(r *rendering) []operand { return r.workloads })},
		{"", 21000 * ms, func(ctx context.Context) error { p.applyAdditionalNetworks(ctx, ps); return nil }},
		{BeforeStatus, realPass, func(ctx context.Context) error { return p.finish(ctx, ps) }},
	}
	return ps
}

// advance runs the stages that are due. It ends at most one pass, so that a
// slow machine still lets the other loops and the switches in.
func (p *process) advance(ctx context.Context, tick *sim.Pass) {
	if due := p.queue.isDue(tick); p.pass == nil {
		if p.held = due && p.hold == BeforePass; !due || p.held {
			return
		}
		p.queue.due, p.queue.timer, p.pass = false, time.Time{}, p.newPass(tick.Now)
	}
	for ps := p.pass; ; {
		next := ps.stages[0]
		due := ps.lastRan.Add(time.Duration(float64(next.at-ps.last) / float64(realPass) * float64(p.env.Delays.StockPass)))
		if !tick.Reached(due) {
			return
		}
		if p.held = next.point != "" && next.point == p.hold; p.held {
			return
		}
		err := next.run(ctx)
		ps.stages, ps.last, ps.lastRan = ps.stages[1:], next.at, tick.Now
		if err != nil || ps.rendering == nil || len(ps.stages) == 0 {
			p.endPass(tick, err)
			return
		}
	}
}

func (p *process) endPass(tick *sim.Pass, err error) {
	switch {
	case err != nil:
		p.queue.backOff(tick.Now, p.env.Delays.StockRetry)
	case p.pass.rendering == nil:
		p.queue.failures = 0
	default:
		p.queue.failures, p.queue.timer = 0, tick.Now.Add(p.env.Delays.StockResync)
	}
	p.pass = nil
	p.passes++
	if p.queue.isDue(tick) {
		tick.Reached(tick.Now.Add(time.Nanosecond))
	}
}

// announce tells the status what was rendered. If the MachineConfigs differ,
// that publishes, and so prunes, before anything is applied.
func (p *process) announce(ctx context.Context, r *rendering) error {
	related, err := r.references(p.live)
	if err != nil {
		return err
	}
	p.report.related = related
	if !p.report.setMachineConfigs(r.machineConfigs) {
		return nil
	}
	p.seen.pools = nil
	if err := p.followPools(ctx); err != nil {
		return p.failLate("MachineConfigError", "Internal error while processing rendered Machine Configs", err)
	}
	p.publishOrPostpone(ctx)
	return nil
}

func (p *process) finish(ctx context.Context, ps *pass) error {
	if ps.applyError != nil {
		return p.failLate("ApplyOperatorConfig", "Error while updating operator configuration", ps.applyError)
	}
	if err := p.writeClusterStatus(ctx, ps.rendering); err != nil {
		return p.failLate("StatusError", "Could not update cluster configuration status", err)
	}
	p.report.failingSince = time.Time{}
	p.report.setDegraded(operatorConfigLevel, cause{})
	return nil
}

// failLate reports a failure only once passes have been failing for the grace period.
func (p *process) failLate(reason, doing string, err error) error {
	switch now := p.env.Clock.Now(); {
	case p.report.failingSince.IsZero():
		p.report.failingSince = now
	case now.Sub(p.report.failingSince) >= p.env.Delays.StockGrace:
		p.report.setDegraded(operatorConfigLevel, cause{reason, fmt.Sprintf("%s: %v", doing, err)})
	}
	return err
}

func (p *process) failUnlessConflict(reason, doing string, err error) error {
	if apierrors.IsConflict(err) {
		return err
	}
	return p.failLate(reason, doing, err)
}
