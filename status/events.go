package status

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// Event is the content of a Kubernetes event.
type Event struct{ Type, Reason, Message string }

// title names a workflow and, if an object asked for it, that object and its ticket.
func title(w *workflow) string {
	switch {
	case w.Origin.Name == "":
		return "Workflow " + w.ID
	case w.Ticket == "":
		return fmt.Sprintf("Workflow %s (NetworkChange %s)", w.ID, w.Origin.Name)
	}
	return fmt.Sprintf("Workflow %s (NetworkChange %s, ticket %s)", w.ID, w.Origin.Name, w.Ticket)
}

// Events returns the events for the move that a workflow has just made.
func Events(w *workflow) []Event {
	moved := Event{Type: corev1.EventTypeNormal, Reason: string(w.Phase), Message: title(w) + ": " + Describe(w)}
	if w.Phase.Ended() && w.Phase != machine.Succeeded {
		moved.Type = corev1.EventTypeWarning
	}
	events := []Event{moved}
	firstStepJustAccepted := w.Step == 1 && w.Phase == machine.RollingOut
	if firstStepJustAccepted && w.Plan.Unchecked {
		events = append(events, Event{
			Type: corev1.EventTypeWarning, Reason: "SafetyCheckSkipped",
			Message: title(w) + ": applied-cluster was deleted, so the check for unsafe changes was skipped",
		})
	}
	return events
}

// MarkEvent returns the event for a mark that a workflow has just been given. Its reason is the cause.
func MarkEvent(w *workflow, mark machine.Mark) Event {
	event := Event{
		Type: corev1.EventTypeWarning, Reason: mark.Cause,
		Message: fmt.Sprintf("%s: %s step %d of %d: %s", title(w), w.Kind, w.Step, w.Plan.Len(), explain(&mark)),
	}
	// Whoever pauses a workflow need not be called to it.
	if mark.Cause == names.CausePaused {
		event.Type = corev1.EventTypeNormal
	}
	return event
}
