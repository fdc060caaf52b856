package status

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
)

// Event is the content of a Kubernetes event.
type Event struct{ Type, Reason, Message string }

// Events returns the events for the move that a workflow has just made.
func Events(w *workflow) []Event {
	moved := Event{Type: corev1.EventTypeNormal, Reason: string(w.Phase), Message: "Workflow " + w.ID + ": " + Describe(w)}
	if w.Phase.Ended() && w.Phase != machine.Succeeded {
		moved.Type = corev1.EventTypeWarning
	}
	events := []Event{moved}
	firstStepJustAccepted := w.Step == 1 && w.Phase == machine.RollingOut
	if firstStepJustAccepted && w.Plan.Unchecked {
		events = append(events, Event{
			Type: corev1.EventTypeWarning, Reason: "SafetyCheckSkipped",
			Message: "Workflow " + w.ID + ": applied-cluster was deleted, so the check for unsafe changes was skipped",
		})
	}
	return events
}

// MarkEvent returns the event for a mark that a workflow has just been given. Its reason is the cause.
func MarkEvent(w *workflow, mark machine.Mark) Event {
	event := Event{
		Type: corev1.EventTypeWarning, Reason: mark.Cause,
		Message: fmt.Sprintf("Workflow %s: %s step %d of %d: %s", w.ID, w.Kind, w.Step, w.Plan.Len(), explain(&mark)),
	}
	// Whoever pauses a workflow need not be called to it.
	if mark.Cause == names.CausePaused {
		event.Type = corev1.EventTypeNormal
	}
	return event
}
