package control

import (
	"context"
	"slices"
	"strings"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config/configfile"
	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/gate"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/status"
)

// A NetworkChange in a cluster is planned and submitted as its file would be. This is what it needs beside.

// checkAsked refuses a NetworkChange, which may be nil, that asks not to be made, or waives a proof that does not exist.
func checkAsked(spec *networkchange.Spec) error {
	switch {
	case spec == nil:
		return nil
	case spec.Abort:
		return refused("spec.abort is set, so this change is not to be made; remove that key to make it")
	case spec.Paused:
		return refused("spec.paused is set, so this change is not to start; remove that key to start it")
	}
	for _, name := range spec.Options.SkipProofs {
		if !slices.Contains(configfile.KnownProofs(), name) {
			return refused("spec.options.skipProofs has %q, and each must be one of %s", name, strings.Join(configfile.KnownProofs(), ", "))
		}
	}
	return nil
}

// checkTurn keeps an object from joining or replacing another's workflow, and from having two of its own.
// The journal is written only if it still reads as it does here.
func checkTurn(view *cluster.View, change Change) error {
	if change.Origin == (machine.Origin{}) {
		return nil
	}
	if w := view.Records.Running(); w != nil {
		return refused("workflow %s is under way (%s), and one runs at a time", w.ID, status.Describe(w)).over(names.CauseWorkflowUnderWay)
	}
	history, err := view.Records.History()
	if i := slices.IndexFunc(history, func(w *store.Workflow) bool { return w.Origin == change.Origin }); i >= 0 {
		return refused("workflow %s was made for this change", history[i].ID).over(names.CauseClusterChanged)
	}
	return err
}

// ScheduleOf returns the schedule that a NetworkChange asks for. An empty list asks for nothing, as an absent one does.
func ScheduleOf(asked networkchange.Schedule) machine.Schedule {
	listed := func(list []string) []string { return append([]string(nil), list...) }
	s := machine.Schedule{Order: listed(asked.PoolOrder), HoldAfter: listed(asked.HoldAfter), Windows: listed(asked.Windows)}
	if asked.NodeTime != nil {
		s.NodeTime = asked.NodeTime.Duration
	}
	return s
}

// HoldName names the hold at which a workflow waits for cnoctl resume; empty if it waits at none.
// No two holds of one workflow have the same name, so consent never carries over.
func HoldName(w *store.Workflow) string {
	if !AwaitsResume(w) {
		return ""
	}
	hold := networkchange.Hold{Step: w.Step, Back: w.Aborting()}
	if HeldAfterPool(w) {
		hold.AfterPool = gate.HeldAfter(w)
	}
	return hold.Name()
}

// Proceed lets a workflow pass the hold of this name, if it waits there. It lifts no pause.
func (s *Session) Proceed(ctx context.Context, id, hold string) error {
	entry := machine.LogEntry{Action: machine.LogReleased, By: s.whoAmI(ctx)}
	return s.steerPools(ctx, id, func(w *store.Workflow) (bool, error) {
		switch {
		case hold == "" || HoldName(w) != hold:
			return false, nil
		case HeldAfterPool(w):
			entry.Pool = gate.HeldAfter(w)
			return s.logged(w, w.ReleasePool(entry.Pool, w.Step), entry), nil
		}
		return s.logged(w, w.Release(w.Step), entry), nil
	})
}

// PausedBy reports whether a workflow's pause is that of a user who gave no reason.
func PausedBy(w *store.Workflow, user string) bool {
	return w.Paused != nil && w.Paused.Message == pausedBy+user
}

func pausedByObject(w *store.Workflow) bool { return PausedBy(w, networkchange.Kind+" "+w.Origin.Name) }

// LiftOwnPause lifts a pause that this session's user has made, and nobody else's.
func (s *Session) LiftOwnPause(ctx context.Context, id string) error {
	entry := machine.LogEntry{Action: machine.LogResumed, By: s.whoAmI(ctx)}
	return s.steerPools(ctx, id, func(w *store.Workflow) (bool, error) {
		return s.logged(w, PausedBy(w, entry.By) && w.Resume(), entry), nil
	})
}

// AbortUnasked is cnoctl abort --yes for one workflow, and no other.
func (s *Session) AbortUnasked(ctx context.Context, id string) error {
	p, err := s.ProposeAbort(ctx)
	if err != nil {
		return err
	}
	alreadyEnding := p == nil || p.Running != nil
	if alreadyEnding {
		return nil
	}
	if w := p.view.Records.Running(); w == nil || w.ID != id || w.Aborting() {
		return nil
	}
	if err := s.ScheduleAbort(ctx, p, false); err != nil {
		return err
	}
	_, err = s.Abort(ctx, p)
	return err
}
