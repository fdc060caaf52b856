package control

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/gate"
	"github.com/cnoctl/cnoctl/internal/workflow/schedule"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Timetable is a schedule as people see it. Its JSON form is promised.
type Timetable struct {
	Order     []string `json:"order,omitempty"`
	HoldAfter []string `json:"holdAfter,omitempty"`
	Windows   []string `json:"windows,omitempty"`
	// NodeSeconds is the time that one node is taken to need. NodeTimeFrom is Stated, LastRollout or Default.
	NodeSeconds  int64               `json:"nodeSeconds"`
	NodeTimeFrom string              `json:"nodeTimeFrom"`
	PausedPools  []machine.PoolPause `json:"pausedPools,omitempty"`

	// A plan has these. WorkingSeconds leaves out the time between windows, and neither figure counts a hold.
	FinishesAt     time.Time `json:"finishesAt,omitzero"`
	WorkingSeconds int64     `json:"workingSeconds,omitempty"`
	Notes          []string  `json:"notes,omitempty"`

	// A status has these: the pools with work left, and the next opening that is awaited.
	Pools       []gate.Standing `json:"pools,omitempty"`
	NextOpening time.Time       `json:"nextOpening,omitzero"`
}

func timetableOf(s machine.Schedule) *Timetable {
	return &Timetable{
		Order: s.Order, HoldAfter: s.HoldAfter, Windows: s.Windows, PausedPools: s.Paused,
		NodeSeconds: int64(schedule.NodeTime(s).Seconds()), NodeTimeFrom: cmp.Or(s.NodeTimeFrom, schedule.Default),
	}
}

// addSchedule shows a running workflow's schedule, and makes its estimate follow that.
func (wf *Workflow) addSchedule(machines *mco.Snapshot, now time.Time) {
	w := wf.Record
	if e := wf.Estimate; e != nil {
		e.FinishesAt = now.UTC().Add(time.Duration(e.SecondsLeft) * time.Second).Truncate(time.Second)
	}
	if w.Schedule.IsZero() || w.Phase.Ended() {
		return
	}
	wf.Schedule = timetableOf(w.Schedule)
	wf.Schedule.Pools = gate.Survey(w, machines, now)
	wf.Schedule.NextOpening = nextOpening(w, wf.Schedule.Pools, machines, now)
	if w.Schedule.Paces() {
		wf.Estimate = scheduledEstimate(w, wf.Schedule.Pools, machines, now)
	}
}

// nextOpening is the opening that a pool, or the next step, waits for; zero if none does.
func nextOpening(w *store.Workflow, pools []gate.Standing, machines *mco.Snapshot, now time.Time) time.Time {
	if first := workflow.FirstToOpen(pools); first != nil {
		return first.OpensAt
	}
	windows, err := schedule.ParseWindows(w.Schedule.Windows)
	if err != nil || w.Phase.StepBegun() {
		return time.Time{}
	}
	if opens := windows.FirstOpening(machines.PoolNames(), now); opens.After(now) {
		return opens
	}
	return time.Time{}
}

// scheduledEstimate is nil while the workflow, or a pool with work left, waits for a person.
func scheduledEstimate(w *store.Workflow, standings []gate.Standing, machines *mco.Snapshot, now time.Time) *Estimate {
	awaitsPerson := func(pool gate.Standing) bool {
		return pool.Reason == gate.PoolPaused || pool.Reason == gate.PausedByOthers
	}
	pools, rounds := workLeft(w, machines)
	if !w.Approved || w.Hold() != nil || rounds == 0 || slices.ContainsFunc(standings, awaitsPerson) {
		return nil
	}
	forecast, err := schedule.Predict(w.Schedule, pools, rounds, now)
	if err != nil {
		return nil
	}
	return &Estimate{
		SecondsLeft: int64(forecast.End.Sub(now).Seconds()), Rounds: rounds,
		NodeSeconds: int64(schedule.NodeTime(w.Schedule).Seconds()),
		FinishesAt:  schedule.InZone(w.Schedule, forecast.End).Truncate(time.Second),
	}
}

// workLeft returns the rounds that a workflow has yet to finish, and how far the pools are through the first.
// A node that is under way counts as done, since no window holds it back.
func workLeft(w *store.Workflow, machines *mco.Snapshot) (pools []schedule.Pool, rounds int) {
	for _, step := range w.Plan.Steps[w.Step-1:] {
		if step.Reboots {
			rounds++
		}
	}
	pools = machines.Sizes()
	step := w.Plan.Steps[w.Step-1]
	if !step.Reboots || !w.Phase.StepTookEffect() || step.Machines.IsZero() {
		return pools, rounds
	}
	for i, progress := range machines.Progress(step.Machines) {
		pools[i].Done = progress.Done
		for _, node := range progress.Active {
			if slices.Contains([]string{"draining", "rebooting", "updating"}, node.Activity) {
				pools[i].Done++
			}
		}
	}
	return pools, rounds
}

// scheduleNotes says what comes of keeping pools paused.
func scheduleNotes(s machine.Schedule, plan migrations.Plan, release string, mode cluster.Mode) (notes []string) {
	for _, pool := range s.Left {
		notes = append(notes, fmt.Sprintf("pool %s was paused by someone else and is left to them; "+
			"each round will wait for it, and so will the pools that come after it", pool))
	}
	if !s.Paces() {
		return notes
	}
	notes = append(notes, "pools stay paused outside their turn and window, which also holds back any other MachineConfig",
		"while pool master is paused with work pending, ClusterOperator machine-config is Degraded "+
			"(RequiredPoolsFailed), its alerts may fire, and no upgrade should be started; "+
			"that ends when the masters have had their turn")
	// A build that is no release has the version 0.
	if running, err := version.ParseGeneric(release); err == nil && running.Major() == 4 && running.Minor() < 13 {
		notes = append(notes, "before OpenShift 4.13 a paused pool misses a rotation of the kubelet CA; "+
			"if the old CA expires meanwhile, oc logs and oc exec fail on that pool's nodes until it has run")
	}
	if workflow.ChangesPlugin(plan) {
		notes = append(notes, "the schedule does not govern the reboots that you make by hand")
	}
	if len(s.Windows) > 0 && plan.Live() {
		notes = append(notes, "a live step too starts only within a window, and until the next the pods are held to the lower MTU")
	}
	if len(s.Windows) > 0 && mode == cluster.Stock {
		notes = append(notes, "a window opens and closes only while a runner is running, and one that is killed leaves it open; "+
			"install the in-cluster runner, so that this does not rest on your terminal")
	}
	return notes
}
