package status

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// Pools past the largest maxPools are summed under otherPools, which is no valid name of a pool.
const (
	maxPools   = 30
	otherPools = "(other)"
)

// Reading is what the gauges are derived from.
type Reading struct {
	Time time.Time
	// Workflow is the running one, else the last; nil if there has been none.
	Workflow *workflow
	// Unfinished is set while the applied spec holds a migration, or some machines still do.
	Unfinished bool
	Pools      []Pool
	// MachinesMovedAt is the latest sign of movement in any pool.
	MachinesMovedAt time.Time
}

// Pool counts the machines of a pool, and those that run what the workflow waits for.
type Pool struct {
	Name              string
	Machines, Updated int
}

type series []prometheus.Metric

func (s *series) add(name, help string, value float64, labels prometheus.Labels) {
	desc := prometheus.NewDesc(name, help, nil, labels)
	*s = append(*s, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value))
}

func (r Reading) series() (s series) {
	s.add("cnoctl_cluster_read_timestamp_seconds", "When the cluster was last read for these gauges.", unix(r.Time), nil)
	s.add("cnoctl_migration_unfinished",
		"1 while the applied spec holds a migration, or some machines still do.", oneIf(r.Unfinished), nil)
	for _, pool := range bounded(r.Pools) {
		labels := prometheus.Labels{"pool": pool.Name}
		s.add("cnoctl_pool_machines", "Machines in the pool.", float64(pool.Machines), labels)
		s.add("cnoctl_pool_updated_machines",
			"Machines that run what the workflow waits for; with none, their pool's target.", float64(pool.Updated), labels)
	}
	r.addWorkflow(&s, networkPrefix)
	return s
}

func (r Reading) addonsSeries() (s series) {
	s.add(addonsPrefix+"read_timestamp_seconds",
		"When the add-ons' record was last read for these gauges.", unix(r.Time), nil)
	r.addWorkflow(&s, addonsPrefix)
	return s
}

func (r Reading) addWorkflow(s *series, prefix string) {
	if r.Workflow == nil {
		return
	}
	r.addPhases(s, prefix)
	if !r.Workflow.Phase.Ended() {
		r.addProgress(s, prefix)
	}
}

func (r Reading) addPhases(s *series, prefix string) {
	w := r.Workflow
	// Runners on different machines disagree on the time.
	spent := map[machine.Phase]float64{w.Phase: max(r.Time.Sub(w.PhaseSince), 0).Seconds()}
	for _, timing := range w.Timings {
		spent[timing.Phase] += timing.Seconds
	}
	for _, phase := range machine.Phases() {
		labels := prometheus.Labels{"kind": w.Kind, "phase": string(phase)}
		s.add(prefix+"workflow_phase",
			"1 for the phase of the running workflow, or of the last.", oneIf(phase == w.Phase), labels)
		if !phase.Ended() {
			s.add(prefix+"workflow_phase_spent_seconds",
				"Time that this workflow has spent in the phase, over all its steps.", spent[phase], labels)
		}
	}
}

func (r Reading) addProgress(s *series, prefix string) {
	w := r.Workflow
	kind := prometheus.Labels{"kind": w.Kind}
	s.add(prefix+"workflow_step", "The step of the running workflow, from 1.", float64(w.Step), kind)
	s.add(prefix+"workflow_steps", "Steps in the plan of the running workflow.", float64(w.Plan.Len()), kind)
	// The record notes a large pool's progress only every few dozen machines.
	progressed := w.ProgressedAt
	if w.Plan.RebootsPerNode > 0 && r.MachinesMovedAt.After(progressed) {
		progressed = r.MachinesMovedAt
	}
	// Waiting for a window is no stall.
	if strings.HasPrefix(w.Progress, names.AwaitsWindow) {
		progressed = r.Time
	}
	s.add(prefix+"workflow_last_progress_timestamp_seconds",
		"When the running workflow, or a machine that it reboots, last moved.", unix(progressed), kind)
	if hold := w.Hold(); hold != nil {
		cause := prometheus.Labels{"cause": hold.Cause}
		s.add(prefix+"workflow_blocked", "1 while the running workflow needs a person, by cause.", 1, cause)
		s.add(prefix+"workflow_blocked_since_timestamp_seconds",
			"When the running workflow began to need a person for this cause.", unix(cmp.Or(hold.Since, w.ProgressedAt)), cause)
	}
}

func bounded(pools []Pool) []Pool {
	if len(pools) <= maxPools {
		return pools
	}
	pools = slices.SortedStableFunc(slices.Values(pools), func(a, b Pool) int { return b.Machines - a.Machines })
	rest := Pool{Name: otherPools}
	for _, pool := range pools[maxPools:] {
		rest.Machines += pool.Machines
		rest.Updated += pool.Updated
	}
	return append(pools[:maxPools], rest)
}

func unix(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
