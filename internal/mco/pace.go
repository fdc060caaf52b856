package mco

import (
	"slices"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	"github.com/openshift/machine-config-operator/pkg/apihelpers"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/migrations"
)

// outlier is how many times the median a node may take and still count towards
// the pace. A longer wait was a pause or a fault, which the rest need not repeat.
const outlier = 5

// longestLead is how long the MCO can take to notice an edit. A pool that began later was held.
const longestLead = 30 * time.Minute

// Pace is how long a round of reboots takes, going by the nodes that have finished it.
type Pace struct {
	// Left is for this round, and Round for a whole further one, from its edit on.
	Left, Round time.Duration
	// Nodes is how many the figures rest on; 0 if there are no figures.
	Nodes int
}

// Pace estimates the round that leads to a goal and was asked for at since. A node's
// Ready condition dates its reboot, so nothing has to be remembered between calls.
func (s *Snapshot) Pace(goal migrations.Machines, since, now time.Time) Pace {
	arrived := runsOneOf(s.satisfying(requirementsOf(goal)))
	var pace Pace
	var slowest time.Duration
	rolls := make([]roll, len(s.pools))
	for i, p := range s.pools {
		rolls[i] = rollOf(p, arrived, since)
		pace.Nodes += len(rolls[i].finished)
		slowest = max(slowest, rolls[i].perNode())
	}
	if pace.Nodes == 0 {
		return Pace{}
	}
	for _, r := range rolls {
		perNode := slowest
		if len(r.finished) > 0 {
			perNode = r.perNode()
		}
		waves := (r.total + r.atOnce - 1) / r.atOnce
		pace.Left = max(pace.Left, r.left(perNode, now))
		pace.Round = max(pace.Round, r.lead()+time.Duration(waves)*perNode)
	}
	return pace
}

// roll is one pool's way through a round.
type roll struct {
	// began is when the first nodes were picked; zero if the pool no longer says.
	began, asked time.Time
	// finished has the times at which nodes came back, in order.
	finished               []time.Time
	pending, total, atOnce int
}

func rollOf(p *pool, arrived memberTest, since time.Time) roll {
	// Conditions are dated to the second.
	r := roll{asked: since.Truncate(time.Second), total: len(p.members), atOnce: p.budget()}
	for _, n := range p.members {
		if !arrived(p, n) {
			r.pending++
		} else if !n.readyChanged.Before(r.asked) && !n.created.After(since) {
			r.finished = append(r.finished, n.readyChanged)
		}
	}
	slices.SortFunc(r.finished, time.Time.Compare)
	c := apihelpers.GetMachineConfigPoolCondition(p.Status, mcfgv1.MachineConfigPoolUpdating)
	if c != nil && c.Status == corev1.ConditionTrue && (len(r.finished) == 0 || !c.LastTransitionTime.After(r.finished[0])) {
		r.began = later(r.asked, c.LastTransitionTime.Time)
	}
	return r
}

// lead is the time from the edit to the pool's first node; 0 if the pool no longer says.
func (r roll) lead() time.Duration { return min(later(r.asked, r.began).Sub(r.asked), longestLead) }

// perNode is the mean time for which a node takes up one of the pool's places.
// Each starts when the one that is atOnce places ahead of it finishes.
func (r roll) perNode() time.Duration {
	var spans []time.Duration
	for i, at := range r.finished {
		if i >= r.atOnce {
			spans = append(spans, at.Sub(r.finished[i-r.atOnce]))
		} else if !r.began.IsZero() || len(r.finished) <= r.atOnce {
			spans = append(spans, at.Sub(later(r.asked, r.began)))
		}
	}
	if len(spans) == 0 {
		return 0
	}
	slices.Sort(spans)
	limit := max(outlier*spans[(len(spans)-1)/2], time.Minute)
	spans = filter(spans, func(d time.Duration) bool { return d <= limit })
	var sum time.Duration
	for _, d := range spans {
		sum += d
	}
	return sum / time.Duration(len(spans))
}

// left plays the rest of the roll forward. A node that is overdue is taken to finish now.
func (r roll) left(perNode time.Duration, now time.Time) time.Duration {
	times, end := slices.Clone(r.finished), now
	for range r.pending {
		start := r.began
		if ahead := len(times) - r.atOnce; ahead >= 0 {
			start = times[ahead]
		} else if start.IsZero() {
			start = now
		}
		times = append(times, later(start.Add(perNode), now))
		end = later(end, times[len(times)-1])
	}
	return end.Sub(now)
}
