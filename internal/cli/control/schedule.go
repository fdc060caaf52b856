package control

import (
	"context"
	"time"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// asksForSchedule reports whether any part of a schedule, other than the time of a node, was given.
func asksForSchedule(asked machine.Schedule) bool {
	return asked.Order != nil || asked.HoldAfter != nil || asked.Windows != nil
}

// planSchedule checks the schedule that a proposal asks for, on top of that of a workflow if there is one, and forecasts it.
func (s *Session) planSchedule(ctx context.Context, p *Proposal, w *store.Workflow, machines *mco.Snapshot) (err error) {
	asked := p.change.Schedule
	if p.Plan.RebootsPerNode == 0 {
		if asksForSchedule(asked) && !p.Empty() {
			return errNothingToSchedule()
		}
		return nil
	}
	var stored machine.Schedule
	if w != nil {
		stored = w.Schedule
	}
	if p.Schedule, err = mergeSchedule(stored, asked, machines); err != nil {
		return err
	}
	p.Pools = machines.Sizes()
	pools, rounds := p.Pools, p.Plan.RebootsPerNode
	if w != nil {
		pools, rounds = workLeft(w, machines)
	}
	return s.forecast(ctx, p, pools, rounds)
}

func errNothingToSchedule() error {
	return refused("this change reboots no node, so --pool-order, --hold-after and --window would hold nothing back; " +
		"leave them out, and run it when it suits you")
}

func (s *Session) forecast(ctx context.Context, p *Proposal, pools []schedule.Pool, rounds int) error {
	now := s.Cluster.Now()
	forecast, err := schedule.Predict(p.Schedule, pools, rounds, now)
	if err != nil {
		// A stored schedule was checked when it was set, and must not stand in the way of resume or abort.
		if !asksForSchedule(p.change.Schedule) {
			return nil //nolint:nilerr // there is no forecast then
		}
		return refused("%v", err)
	}
	p.Forecast = &forecast
	if p.Schedule.IsZero() && p.change.Schedule.NodeTime == 0 {
		return nil
	}
	release, err := s.Cluster.Release(ctx)
	if err != nil {
		return err
	}
	p.Timetable = timetableOf(p.Schedule)
	p.Timetable.FinishesAt = schedule.InZone(p.Schedule, forecast.End).Truncate(time.Second)
	p.Timetable.WorkingSeconds = int64(forecast.Working.Seconds())
	p.Timetable.Notes = scheduleNotes(p.Schedule, p.Plan, release, s.Operator.Mode)
	return nil
}

// ScheduleNotes says what the administrator will see because of the schedule.
func (p *Proposal) ScheduleNotes() []string {
	if p.Timetable == nil {
		return nil
	}
	return p.Timetable.Notes
}

// mergeSchedule lays what was asked for over a stored schedule, and checks the result if that changes anything.
func mergeSchedule(s, asked machine.Schedule, machines *mco.Snapshot) (machine.Schedule, error) {
	s.Order = overlay(s.Order, asked.Order)
	s.HoldAfter = overlay(s.HoldAfter, asked.HoldAfter)
	s.Windows = overlay(s.Windows, asked.Windows)
	switch last := machines.LastNodeTime(); {
	case asked.NodeTime != 0:
		s.NodeTime, s.NodeTimeFrom = asked.NodeTime, schedule.Stated
	case s.NodeTime != 0:
	case last != 0:
		s.NodeTime, s.NodeTimeFrom = last, schedule.LastRollout
	default:
		s.NodeTime, s.NodeTimeFrom = schedule.DefaultNodeTime, schedule.Default
	}
	if !asksForSchedule(asked) && asked.NodeTime == 0 {
		return s, nil
	}
	if faults := schedule.Check(s, machines.AllPoolNames(), machines.PoolNames()); len(faults) > 0 {
		return s, &Refused{Reason: "the schedule cannot be followed:", Details: faults}
	}
	s.Left = nil
	if s.Paces() {
		s.Left = pausedByOthers(machines)
	}
	return s, nil
}

func pausedByOthers(machines *mco.Snapshot) (pools []string) {
	for _, work := range machines.Work(migrations.Machines{}) {
		if work.Paused && !work.Marked {
			pools = append(pools, work.Pool)
		}
	}
	return pools
}

// overlay returns the list that was asked for, without empty entries, or the stored one if none was.
func overlay(stored, asked []string) []string {
	if asked == nil {
		return stored
	}
	return schedule.Tidy(asked)
}

// ProposeResume shows a running workflow's plan, under its schedule as a change would leave that.
func (s *Session) ProposeResume(ctx context.Context, w *store.Workflow, change Change) (*Proposal, error) {
	machines, err := s.Cluster.Machines(ctx)
	if err != nil {
		return nil, err
	}
	p := &Proposal{Plan: w.Plan, Running: w, change: change}
	return p, s.planSchedule(ctx, p, w, machines)
}

// ScheduleAbort puts a way back under the running workflow's schedule or, with now, under none.
func (s *Session) ScheduleAbort(ctx context.Context, p *Proposal, now bool) error {
	p.now = now
	if now || p.view == nil || p.view.Records.Running() == nil || p.Plan.RebootsPerNode == 0 {
		return nil
	}
	machines, err := s.Cluster.Machines(ctx)
	if err != nil {
		return err
	}
	p.Schedule, p.Pools = p.view.Records.Running().Schedule, machines.Sizes()
	return s.forecast(ctx, p, p.Pools, p.Plan.RebootsPerNode)
}

// NoSchedule asks for every part of a schedule to be cleared.
func NoSchedule() machine.Schedule {
	return machine.Schedule{Order: []string{}, HoldAfter: []string{}, Windows: []string{}}
}
