package changes

import (
	"context"
	"slices"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
)

// steer does to an object's running workflow what the object newly asks for, and reports on it.
func (p *pass) steer(ctx context.Context, o *object, e *entry, w *store.Workflow) (report, error) {
	p.session.User = o.title()
	// A pause comes first and is lifted last, so that no node starts under the old schedule, or before an abort.
	if o.paused && !e.Paused {
		if err := p.session.Pause(ctx, w.ID); err != nil {
			return report{}, err
		}
	}
	e.Paused = o.paused
	var abortErr, scheduleErr error
	if o.abort && !w.Aborting() {
		abortErr = p.session.AbortUnasked(ctx, w.ID)
	}
	// A schedule that comes with an abort is meant for the way back.
	if abortErr == nil {
		scheduleErr = p.steerSchedule(ctx, o, e, w)
	}
	// Whoever resumes with a new schedule or an abort does not want the workflow to go on without it.
	if !o.paused && control.PausedBy(w, o.title()) && scheduleErr == nil && abortErr == nil {
		if err := p.session.LiftOwnPause(ctx, w.ID); err != nil {
			return report{}, err
		}
	}
	if p.ledger.find(e.Digest) == nil {
		p.ledger.put(e)
	}
	if err := p.ledger.save(ctx, p.cluster.Live); err != nil {
		return report{}, err
	}

	// The status is about to vouch for this generation, so it must show the workflow as that has left it.
	records, err := p.cluster.Store.Open(ctx)
	if err != nil {
		return report{}, err
	}
	if now := records.Running(); now != nil && now.ID == w.ID {
		return reportOfSteering(reportOfRunning(now, o.title(), o.paused), abortErr, scheduleErr)
	}
	return report{}, store.ErrStale
}

// reportOfSteering puts what was refused before the report on the workflow.
func reportOfSteering(running report, abortErr, scheduleErr error) (report, error) {
	for _, move := range []struct {
		err          error
		reason, what string
	}{
		{abortErr, reasonAbortRefused, "spec.abort is refused"}, {scheduleErr, reasonInvalid, "spec.schedule is refused"},
	} {
		if move.err == nil {
			continue
		}
		cause, refused := refusalOf(move.err)
		if !needsPerson(cause) {
			return report{}, move.err
		}
		return stalled(move.reason, move.what+", because "+refused+"; "+running.message, "take that edit back, or correct it"), nil
	}
	return running, nil
}

func (p *pass) steerSchedule(ctx context.Context, o *object, e *entry, w *store.Workflow) error {
	_, asked, err := o.change()
	if err != nil {
		return err
	}
	if err := p.session.Reschedule(ctx, w.ID, editedParts(e.Schedule, asked)); err != nil {
		return err
	}
	e.Schedule = asked
	if asked.Proceed == "" || asked.Proceed != control.HoldName(w) {
		return nil
	}
	return p.session.Proceed(ctx, w.ID, asked.Proceed)
}

// editedParts asks for the parts of a schedule that differ, and leaves the others as the workflow has them.
func editedParts(before, after networkchange.Schedule) (edited machine.Schedule) {
	ifEdited := func(before, after []string) []string {
		if slices.Equal(before, after) {
			return nil
		}
		return append([]string{}, after...)
	}
	from, to := control.ScheduleOf(before), control.ScheduleOf(after)
	edited.Order, edited.HoldAfter = ifEdited(from.Order, to.Order), ifEdited(from.HoldAfter, to.HoldAfter)
	edited.Windows = ifEdited(from.Windows, to.Windows)
	if from.NodeTime != to.NodeTime {
		edited.NodeTime = to.NodeTime
	}
	return edited
}
