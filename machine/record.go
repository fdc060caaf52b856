package machine

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"
)

// Version is the newest record format that this release reads and writes.
const Version = 2

// Plan is what the machine needs to know of the work it sequences.
type Plan interface {
	// Len is the number of steps.
	Len() int
}

// Record holds one workflow's place. Its size depends on the plan alone.
type Record[P Plan] struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	// Sequence orders workflows, and Revision the saved copies of one of them.
	Sequence int64  `json:"sequence"`
	Revision int64  `json:"revision"`
	Kind     string `json:"kind"`
	Phase    Phase  `json:"phase"`
	// Step counts from 1.
	Step int `json:"step"`
	// Message says what the phase waits for, or how the workflow ended.
	Message string `json:"message,omitempty"`
	// Progress changes when the wait has moved far enough to be worth saving.
	Progress string `json:"progress,omitempty"`
	// Blocked is set while a person should look. It clears without losing the place.
	Blocked *Mark `json:"blocked,omitempty"`
	// Paused is set while a person lets nothing further start.
	Paused *Mark `json:"paused,omitempty"`
	// PauseAfterStep holds every later step until it is released.
	PauseAfterStep bool `json:"pauseAfterStep,omitempty"`
	// Released is the last step that a person has let start.
	Released int `json:"released,omitempty"`
	// Schedule says when each pool may run. An abort keeps it.
	Schedule Schedule `json:"schedule,omitzero"`
	// Abort is set once Plan is the way back.
	Abort       *Abort[P] `json:"abort,omitempty"`
	RequestedBy string    `json:"requestedBy,omitempty"`
	// Origin is set if an object in the cluster asked for the workflow.
	Origin Origin `json:"origin,omitzero"`
	// Approved is consent to carry the plan out.
	Approved bool `json:"approved"`
	// ApprovedBy is set where consent came later than the request.
	ApprovedBy string `json:"approvedBy,omitempty"`
	// Standing is the fault that was already reported when the workflow began, and so is no answer to it.
	Standing string `json:"standing,omitempty"`
	// Basis identifies the stored configuration that the workflow works on.
	Basis string `json:"basis,omitempty"`
	Plan  P      `json:"plan"`
	// Proofs holds one result at most for each proof of the plan. After an abort they are those of the plan that was left.
	Proofs []ProofResult `json:"proofs,omitempty"`
	// Ticket names the change in its owner's own system. Like the Log, it is only ever shown.
	Ticket string `json:"ticket,omitempty"`
	Log    Log    `json:"log,omitzero"`

	CreatedAt    time.Time `json:"createdAt"`
	PhaseSince   time.Time `json:"phaseSince"`
	ProgressedAt time.Time `json:"progressedAt"`
	EndedAt      time.Time `json:"endedAt,omitzero"`
	Timings      []Timing  `json:"timings,omitempty"`
}

// Origin identifies an object by its name and what it asks for, so that it is known again if it is deleted and made anew.
type Origin struct {
	Name   string `json:"name"`
	Digest string `json:"digest"`
}

// Abort says who turned a workflow back, where it stood, and the plan that it left.
type Abort[P Plan] struct {
	By    string `json:"by"`
	Step  int    `json:"step"`
	Phase Phase  `json:"phase"`
	Plan  P      `json:"plan"`
}

// Mark says why a phase is held and what to do about it.
type Mark struct {
	// Cause is one CamelCase word from a fixed set.
	Cause   string `json:"cause"`
	Message string `json:"message"`
	// Next is the command to run.
	Next  string    `json:"next,omitempty"`
	Since time.Time `json:"since,omitzero"`
}

// Timing is how long a finished phase took.
type Timing struct {
	Step    int     `json:"step"`
	Phase   Phase   `json:"phase"`
	Seconds float64 `json:"seconds"`
	// Back marks a step of the way back.
	Back bool `json:"back,omitempty"`
}

// New returns a Pending record.
func New[P Plan](id, kind string, plan P, now time.Time) *Record[P] {
	now = stamp(now)
	return &Record[P]{
		Version: Version, ID: id, Kind: kind, Phase: Pending, Step: 1, Plan: plan,
		CreatedAt: now, PhaseSince: now, ProgressedAt: now,
	}
}

func stamp(t time.Time) time.Time { return t.UTC().Truncate(time.Millisecond) }

// NewerError reports stored data that a later release wrote. It must not be overwritten.
type NewerError struct{ Found, Known int }

func (e *NewerError) Error() string {
	return fmt.Sprintf("format version %d was written by a newer release (this one reads up to version %d); upgrade before going on",
		e.Found, e.Known)
}

// Decode reads a stored record and checks that a workflow can resume from it.
func Decode[P Plan](data []byte) (*Record[P], error) {
	// The version is read alone: a newer format may give other fields other types.
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &header); err != nil {
		return nil, fmt.Errorf("not a workflow record: %w", err)
	}
	if header.Version > Version {
		return nil, &NewerError{Found: header.Version, Known: Version}
	}
	if header.Version < 1 {
		return nil, fmt.Errorf("not a workflow record: version is %d", header.Version)
	}
	var r Record[P]
	if err := json.Unmarshal(data, &r); err != nil {
		return nil, fmt.Errorf("not a workflow record: %w", err)
	}
	if !slices.Contains(Phases(), r.Phase) {
		return nil, fmt.Errorf("workflow %q has the unknown phase %q", r.ID, r.Phase)
	}
	if !r.Phase.Ended() && (r.Step < 1 || r.Step > r.Plan.Len()) {
		return nil, fmt.Errorf("workflow %q is at step %d of a plan with %d", r.ID, r.Step, r.Plan.Len())
	}
	return &r, nil
}
