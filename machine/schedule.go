package machine

import (
	"reflect"
	"slices"
	"time"
)

// Schedule says when each pool of machines may take its part in a round of reboots.
type Schedule struct {
	// Order names the pools that go one after the other. The rest go last, together.
	Order []string `json:"order,omitempty"`
	// HoldAfter names the pools after which each round waits for a person.
	HoldAfter []string `json:"holdAfter,omitempty"`
	// Windows are as they were typed, such as "gpu=Sat 08:00-20:00 Europe/Berlin".
	Windows []string `json:"windows,omitempty"`
	// NodeTime is how long one node is taken to need, and NodeTimeFrom says where that figure came from.
	NodeTime     time.Duration `json:"nodeTime,omitempty"`
	NodeTimeFrom string        `json:"nodeTimeFrom,omitempty"`
	// Left names the pools that someone else had paused, and that each round waits for them to unpause.
	Left []string `json:"left,omitempty"`

	// Paused holds the pools that a person has paused.
	Paused []PoolPause `json:"paused,omitempty"`
	// Released holds the last step at which a person lifted each hold.
	Released []PoolRelease `json:"released,omitempty"`
}

// PoolPause is a person's pause of one pool.
type PoolPause struct {
	Pool   string `json:"pool"`
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// PoolRelease lifts the hold after a pool, for one step.
type PoolRelease struct {
	Pool string `json:"pool"`
	Step int    `json:"step"`
}

// IsZero reports whether the schedule lets every pool run at any time. NodeTime alone restricts nothing.
func (s Schedule) IsZero() bool {
	return len(s.Order)+len(s.HoldAfter)+len(s.Windows)+len(s.Left)+len(s.Paused) == 0
}

// Paces reports whether the schedule has an order or windows, which only pausing the pools can keep.
func (s Schedule) Paces() bool { return len(s.Order)+len(s.Windows) > 0 }

// PauseOf returns a person's pause of a pool; nil if there is none.
func (s Schedule) PauseOf(pool string) *PoolPause {
	i := slices.IndexFunc(s.Paused, func(p PoolPause) bool { return p.Pool == pool })
	if i < 0 {
		return nil
	}
	return &s.Paused[i]
}

// HoldsAfter reports whether a step waits for a person once a pool has finished it.
func (s Schedule) HoldsAfter(pool string, step int) bool {
	return slices.Contains(s.HoldAfter, pool) && !slices.Contains(s.Released, PoolRelease{Pool: pool, Step: step})
}

// Reschedule replaces the order, the holds and the windows. Pauses, and holds that were lifted, stay as they are.
func (r *Record[P]) Reschedule(s Schedule) bool {
	s.Paused, s.Released = r.Schedule.Paused, r.Schedule.Released
	return r.setSchedule(reschedule, s)
}

// PausePool lets no further node of one pool start until ResumePool. An earlier pause is kept.
func (r *Record[P]) PausePool(p PoolPause) bool {
	s := r.Schedule
	if s.PauseOf(p.Pool) == nil {
		s.Paused = append(slices.Clone(s.Paused), p)
	}
	return r.setSchedule(pausePool, s)
}

// ResumePool lifts the pause of one pool.
func (r *Record[P]) ResumePool(pool string) bool {
	s := r.Schedule
	s.Paused = without(s.Paused, func(p PoolPause) bool { return p.Pool == pool })
	return r.setSchedule(resumePool, s)
}

// ReleasePool lifts the hold after a pool. It names the step, so that consent never carries over to a later round.
func (r *Record[P]) ReleasePool(pool string, step int) bool {
	s := r.Schedule
	if step != r.Step || !s.HoldsAfter(pool, step) {
		return false
	}
	s.Released = without(s.Released, func(p PoolRelease) bool { return p.Pool == pool })
	s.Released = append(s.Released, PoolRelease{Pool: pool, Step: step})
	if !r.setSchedule(releasePool, s) {
		return false
	}
	r.Blocked = nil
	return true
}

func (r *Record[P]) setSchedule(e event, s Schedule) bool {
	if s.IsZero() {
		s = Schedule{}
	}
	if !r.canSteer(e) || reflect.DeepEqual(s, r.Schedule) {
		return false
	}
	r.Schedule = s
	return true
}

// without returns a copy that lacks some items; nil if none is left, as it would be once stored and read.
func without[T any](items []T, drop func(T) bool) (kept []T) {
	for _, item := range items {
		if !drop(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
