package changes

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cnoctl/cnoctl/internal/checks/hostcheck"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/migrations"
)

const (
	// A refused change is planned again after firstRetry, and the wait doubles up to slowestRetry.
	firstRetry   = time.Second
	slowestRetry = 2 * time.Minute
	// surveyLasts is how long a measurement of the hosts serves further tries.
	surveyLasts = 10 * time.Minute
)

// attempt is what is remembered of the tries to start one generation of an object.
type attempt struct {
	generation int64
	report     report
	wait       time.Duration
	notBefore  time.Time

	survey     *hostcheck.Measurement
	surveyedAt time.Time
}

// try starts an object whose turn it is, unless it has been refused too recently.
func (p *pass) try(ctx context.Context, o *object, change control.Change, schedule networkchange.Schedule) error {
	if r, refused := hostsRefusal(o); refused {
		return p.publishWaiting(ctx, o, r)
	}
	a := p.attempts[o.GetUID()]
	if a == nil || a.generation != o.GetGeneration() {
		a = &attempt{generation: o.GetGeneration()}
		p.attempts[o.GetUID()] = a
	}
	if !p.cluster.Now().Before(a.notBefore) {
		err := p.start(ctx, o, a, change, schedule)
		if err == nil || store.Raced(err) || ctx.Err() != nil {
			return err
		}
		r := reportOfError(err)
		if r != a.report {
			log.FromContext(ctx).Info("not started", "name", o.GetName(), "reason", r.reason, "message", r.message)
		}
		a.report, a.wait = r, min(max(2*a.wait, firstRetry), slowestRetry)
		a.notBefore = p.cluster.Now().Add(a.wait)
		// A write that failed may yet have landed, so the spec stays fixed until the journal has been read again.
		if r.reason == reasonRetrying {
			p.sleepAtMost(atOnce)
			return p.publish(ctx, o, o.status, r)
		}
	}
	p.sleepAtMost(a.notBefore.Sub(p.cluster.Now()))
	return p.publishWaiting(ctx, o, a.report)
}

// hostsRefusal returns a refusal that rests on pods' measurements. It stands until the object is edited, also across
// a restart, since trying again would start a pod on every node.
func hostsRefusal(o *object) (report, bool) {
	c := meta.FindStatusCondition(o.status.Conditions, networkchange.Stalled)
	if c == nil || c.Reason != reasonHostsRefused || c.ObservedGeneration != o.GetGeneration() {
		return report{}, false
	}
	return report{networkchange.Stalled, c.Reason, c.Message}, true
}

// start takes the steps that cnoctl apply -f --yes takes, and puts the change on record before the first write.
func (p *pass) start(ctx context.Context, o *object, a *attempt, change control.Change, schedule networkchange.Schedule) error {
	p.session.User = o.title()
	if err := p.session.CheckMadeFor(ctx, change); err != nil {
		return err
	}
	if err := p.session.Authorize(ctx, change); err != nil {
		return err
	}
	proposal, err := p.propose(ctx, o, a, change)
	if err != nil {
		return err
	}
	e := p.ledger.find(o.digest)
	if !change.CutShort {
		direct, err := proposal.DirectEdits()
		if err != nil {
			return err
		}
		e = &entry{Origin: change.Origin, OperatorEdit: direct.OperatorConfig, ClusterEdit: direct.ClusterConfig}
	}
	e.UID, e.After, e.Schedule = o.GetUID(), p.history.last(), schedule
	if err := p.claim(ctx, o, e); err != nil {
		return err
	}
	var w *store.Workflow
	if !proposal.Empty() {
		if w, err = p.session.Submit(ctx, proposal); err != nil {
			return err
		}
	}
	switch {
	case w != nil:
		p.history = append(history{w}, p.history...)
		e.Workflow = w.ID
		if err := p.ledger.save(ctx, p.cluster.Live); err != nil {
			return err
		}
		return p.followStarted(ctx, o, e)
	case e.editsDirectly():
		return p.end(ctx, o, e, ending(true, reasonWritten, "the edit is written, and needs no workflow", p.cluster.Now()))
	}
	return p.end(ctx, o, e, ending(true, reasonNothingToDo, "the cluster already ran this configuration, so nothing was changed", p.cluster.Now()))
}

// claim fixes the spec, which fails if the object was edited or deleted while it was planned, and writes the entry.
func (p *pass) claim(ctx context.Context, o *object, e *entry) error {
	status := reconciling(reasonRunning, "starting").onto(o.status, o.GetGeneration(), p.cluster.Now())
	status.Digest = e.Digest
	if err := p.writeStatus(ctx, o, status); err != nil {
		return err
	}
	p.ledger.put(e)
	return p.ledger.save(ctx, p.cluster.Live)
}

// propose returns a proposal that nothing stands against.
func (p *pass) propose(ctx context.Context, o *object, a *attempt, change control.Change) (*control.Proposal, error) {
	if change.MeasuresHosts() {
		if err := p.measure(ctx, o, a, change); err != nil {
			return nil, err
		}
		change.Survey = a.survey
	}
	proposal, err := p.session.Propose(ctx, change)
	switch {
	case err != nil:
	case cutsOffController(p.mode, proposal.Plan):
		return nil, &control.Refused{Reason: "this change takes the pod network down, and the runner with it; " +
			"next: delete this object, and run from outside the cluster: cnoctl migrate ovn-kubernetes"}
	case proposal.Obstacles != nil:
		err = proposal.Obstacles
	default:
		err = p.session.AuthorizeLive(ctx, proposal.Plan)
	}
	if cause, text := refusalOf(err); needsPerson(cause) && change.MeasuresHosts() {
		return nil, &control.Refused{Reason: text, Cause: reasonHostsRefused}
	}
	return proposal, err
}

// cutsOffController is true where nobody would be left to finish the change, or to hear a pause. Our operator is on the hosts' network.
func cutsOffController(mode cluster.Mode, plan migrations.Plan) bool {
	return mode == cluster.Stock && workflow.ChangesPlugin(plan)
}

// measure has pods read the hosts' devices, unless they just have, or the change is refused whatever they would find.
func (p *pass) measure(ctx context.Context, o *object, a *attempt, change control.Change) error {
	if p.cluster.Now().Sub(a.surveyedAt) < surveyLasts {
		return nil
	}
	if err := p.session.CheckBeforeSurvey(ctx, change); err != nil {
		return err
	}
	measuring := reconciling(reasonMeasuring, "reading the devices under br-ex, with a short-lived pod on each node")
	if err := p.writeStatus(ctx, o, measuring.onto(o.status, o.GetGeneration(), p.cluster.Now())); err != nil {
		return err
	}
	survey, whyNot, err := p.session.SurveyUplinks(ctx, nodetask.Options{}, func() {})
	if err != nil {
		return err
	}
	if whyNot != "" {
		log.FromContext(ctx).Info("the devices under br-ex are known only as far as NMState reports them", "name", o.GetName(), "because", whyNot)
	}
	a.survey, a.surveyedAt = survey, p.cluster.Now()
	return nil
}
