package control

import (
	"time"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/status"
)

// Event is what --on-event is given. Its JSON form is promised.
type Event struct {
	// Type, Reason and Message are those of the Kubernetes Event.
	Type    string `json:"type"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
	// Next is the command to run.
	Next     string        `json:"next,omitempty"`
	Workflow string        `json:"workflow"`
	Kind     string        `json:"kind"`
	Phase    machine.Phase `json:"phase"`
	Step     int           `json:"step"`
	Steps    int           `json:"steps"`
	// Time is when the follower saw it.
	Time time.Time `json:"time"`
}

// EventFinder finds the blocks, holds and end of a workflow in successive readings.
type EventFinder struct {
	// standing has the last reading's events.
	standing map[occurrence]bool
}

// occurrence tells an event from a later one with the same reason.
type occurrence struct {
	reason string
	since  int64
}

// Since returns the events that the last reading did not have. Whatever stands at the first reading is among them.
func (f *EventFinder) Since(st *Status, now time.Time) (events []Event) {
	wf, standing := st.Workflow, map[occurrence]bool{}
	add := func(e status.Event, next string, since time.Time) {
		key := occurrence{e.Reason, since.UnixMilli()}
		if !f.standing[key] && !standing[key] {
			events = append(events, Event{
				Type: e.Type, Reason: e.Reason, Message: e.Message, Next: next,
				Workflow: wf.ID, Kind: wf.Kind, Phase: wf.Phase, Step: wf.Step, Steps: wf.Steps, Time: now.UTC(),
			})
		}
		standing[key] = true
	}
	for _, mark := range []*machine.Mark{wf.Blocked, wf.Paused, wf.cause(names.CauseUpgradeUnderWay)} {
		if mark != nil {
			add(status.MarkEvent(wf.Record, *mark), mark.Next, mark.Since)
		}
	}
	if wf.Phase.Ended() {
		add(status.Events(wf.Record)[0], "", wf.EndedAt)
	}
	f.standing = standing
	return events
}
