package changes

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/commit"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// pass is one reading of the objects and the records.
type pass struct {
	*controller
	session *control.Session
	history history
	ledger  *ledger
	// ahead is the report for an object that has yet to begin, once another is in its way.
	ahead *report
	// again is how long the loop may sleep afterwards.
	again time.Duration
}

// reconcile makes one pass, and returns how long the next may wait.
func (c *controller) reconcile(ctx context.Context) (time.Duration, error) {
	objects, err := c.list(ctx)
	if err != nil {
		return 0, err
	}
	maps.DeleteFunc(c.attempts, func(uid types.UID, _ *attempt) bool {
		return !slices.ContainsFunc(objects, func(o *object) bool { return o.GetUID() == uid })
	})
	p := &pass{controller: c, again: resync}
	if p.session, err = control.Attach(ctx, c.cluster, c.config); err != nil {
		return 0, err
	}
	// A runner may have been left behind by a takeover.
	if p.session.Operator.Mode != c.mode {
		return afterError, nil
	}
	if err := p.read(ctx); err != nil {
		return 0, errors.Join(err, p.reportUnreadable(ctx, objects, err))
	}
	err = p.run(ctx, objects)
	return p.again, err
}

// read also brings the ledger up to the journal, for objects that have been deleted as for the others.
func (p *pass) read(ctx context.Context) error {
	records, err := p.cluster.Store.Open(ctx)
	if err != nil {
		return err
	}
	if p.history, err = records.History(); err != nil {
		return err
	}
	if p.ledger, err = openLedger(ctx, p.cluster.Live); err != nil {
		return err
	}
	for _, e := range p.ledger.Changes {
		e.follow(p.history, p.cluster.Now())
	}
	return nil
}

func (p *pass) reportUnreadable(ctx context.Context, objects []*object, cause error) error {
	if _, damaged := errors.AsType[*store.DamagedError](cause); !damaged && !errors.Is(cause, errUnreadableLedger) {
		return nil
	}
	var errs []error
	for _, o := range objects {
		if o.status.Ending == nil {
			errs = append(errs, p.publish(ctx, o, o.status, stalled(names.CauseUnreadableRecord, cause.Error(), "put that ConfigMap right")))
		}
	}
	return errors.Join(errs...)
}

// run follows the objects that have begun, and then lets the first of the others start if nothing is in its way.
func (p *pass) run(ctx context.Context, objects []*object) error {
	entries := map[*object]*entry{}
	for _, o := range objects {
		entries[o] = entryOf(o, p.ledger, p.history, p.cluster.Now())
	}
	p.dropAbandonedClaims(objects)
	// An ending is in the ledger before any status shows it, and so before anybody deletes the object for having ended.
	if err := p.ledger.save(ctx, p.cluster.Live); err != nil {
		return err
	}
	// One object's failure must not keep another's pause from being heard.
	var errs []error
	for _, o := range objects {
		if entries[o].started() {
			errs = append(errs, p.followStarted(ctx, o, entries[o]))
		}
	}
	if err := errors.Join(errs...); err != nil {
		return err
	}
	for _, o := range objects {
		if entries[o].started() || o.GetDeletionTimestamp() != nil {
			continue
		}
		if err := p.await(ctx, o, entries[o]); err != nil {
			return err
		}
	}
	return nil
}

// dropAbandonedClaims forgets a change that never got as far as a workflow, once no object asks for it.
func (p *pass) dropAbandonedClaims(objects []*object) {
	p.ledger.Changes = slices.DeleteFunc(p.ledger.Changes, func(e *entry) bool {
		return !e.started() && !slices.ContainsFunc(objects, func(o *object) bool { return o.digest == e.Digest })
	})
}

// publish writes an object's status, and has it hold back those that have yet to begin unless it is Ready.
func (p *pass) publish(ctx context.Context, o *object, status networkchange.Status, r report) error {
	if p.ahead == nil && r.condition != networkchange.Ready {
		p.ahead = new(reportBehind(o.title(), r))
	}
	return p.writeStatus(ctx, o, r.onto(status, o.GetGeneration(), p.cluster.Now()))
}

func (p *pass) followStarted(ctx context.Context, o *object, e *entry) (err error) {
	status, w := o.status, p.history.of(e.Digest)
	status.Digest, status.Workflow, status.Ending = e.Digest, e.Workflow, e.Ending
	var r report
	if e.Ending == nil {
		if r, err = p.steer(ctx, o, e, w); err != nil {
			return err
		}
	} else {
		r = reportOfEnding(e.Ending, o.abort)
		if inherited := e.UID != "" && e.UID != o.GetUID(); inherited {
			r.message = "an earlier object of this name began this change, and it is not run again under that name; " + r.message
		}
	}
	if newlyEnded := e.Ending != nil && o.status.Ending == nil; newlyEnded {
		if status.Commit, err = commitOf(e, w); err != nil {
			return err
		}
	}
	if o.digest != e.Digest {
		r = stalled(reasonSpecChanged, "the spec was edited after the change had begun, and that edit has no effect; "+r.message,
			"put the spec back, and make a new NetworkChange under another name")
	}
	return p.publish(ctx, o, status, r)
}

// commitOf says what to commit after a change that has ended. W is its workflow, or nil if none is on record.
func commitOf(e *entry, w *store.Workflow) (string, error) {
	if w == nil && e.Ending.Reason != reasonWritten {
		return "", nil
	}
	objects, err := commit.Of(w, commit.Direct{OperatorConfig: e.OperatorEdit, ClusterConfig: e.ClusterEdit})
	if err != nil {
		return "", err
	}
	return objects.YAML()
}

// await deals with an object that has yet to start. Claim is its entry, if an earlier try was cut short.
func (p *pass) await(ctx context.Context, o *object, claim *entry) error {
	if o.abort {
		message := "spec.abort was set before any workflow began"
		return p.end(ctx, o, &entry{Origin: o.origin(o.digest), UID: o.GetUID()}, ending(false, string(machine.Aborted), message, p.cluster.Now()))
	}
	var r report
	change, schedule, err := o.change()
	if err == nil {
		err = o.checkNoNulls()
	}
	switch {
	case err != nil:
		r = reportOfError(err)
	case schedule.Proceed != "":
		// It would be left over from another change, and would confirm what nobody has done for this one.
		r = stalled(reasonInvalid, "spec.schedule.proceed is set, but the change has not begun", "remove it until the change holds")
	case o.paused:
		r = stalled(names.CausePaused, "spec.paused is set, so the change does not start", "set it to false")
	case p.ahead != nil:
		r = *p.ahead
	case len(p.history) > 0 && !p.history[0].Phase.Ended():
		r = reportBehindWorkflow(p.history[0])
	default:
		change.Origin, change.CutShort = o.origin(o.digest), claim != nil && claim.editsDirectly()
		return p.try(ctx, o, change, schedule)
	}
	return p.publishWaiting(ctx, o, r)
}

// publishWaiting leaves the spec free to be corrected.
func (p *pass) publishWaiting(ctx context.Context, o *object, r report) error {
	status := o.status
	status.Digest = ""
	return p.publish(ctx, o, status, r)
}

// end closes a change that has no workflow.
func (p *pass) end(ctx context.Context, o *object, e *entry, how *networkchange.Ending) error {
	e.Ending = how
	p.ledger.put(e)
	if err := p.ledger.save(ctx, p.cluster.Live); err != nil {
		return err
	}
	return p.followStarted(ctx, o, e)
}

func (p *pass) sleepAtMost(limit time.Duration) { p.again = min(p.again, limit) }
