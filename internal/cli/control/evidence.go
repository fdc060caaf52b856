package control

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/internal/workflow"
	"github.com/cnoctl/cnoctl/internal/workflow/proofs"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// noteAction logs what the user has just done to a workflow, with the reason that they gave.
func (s *Session) noteAction(w interface{ Note(machine.LogEntry) }, action machine.LogAction, user string) {
	w.Note(machine.LogEntry{At: s.Cluster.Now(), Action: action, By: user, Detail: s.Reason})
}

// noteConsent opens the log of a workflow that the user has submitted. A change with no ticket,
// no reboots and no live step needs none, and so stays in a format that every release reads.
func (s *Session) noteConsent(w *store.Workflow, change Change, user string) {
	w.Ticket = change.Ticket
	if w.Ticket == "" && !workflow.Migrates(w.Plan) && change.MadeFor == nil {
		return
	}
	var terms []string
	if change.MadeFor != nil {
		terms = append(terms, "as saved in a NetworkChange")
	}
	if change.PauseAfterStep {
		terms = append(terms, "hold between steps")
	}
	if !w.Schedule.IsZero() {
		terms = append(terms, summary(w.Schedule))
	}
	w.Note(machine.LogEntry{At: w.CreatedAt, Action: machine.LogApproved, By: user, Detail: strings.Join(terms, "; ")})
}

// countCutRound counts the reboots of the round that an abort cuts short. A migration begun by hand has no round on record.
func (s *Session) countCutRound(ctx context.Context, view *cluster.View, w *store.Workflow) error {
	if w.Plan.Len() == 0 {
		return nil
	}
	return s.runner(view).CountReboots(ctx, w)
}

// SetTicket gives a running workflow a ticket. It fails if whoever advances the workflow could not read one.
func (s *Session) SetTicket(ctx context.Context, id, ticket string) error {
	if err := s.Cluster.Store.CheckFormat(ctx, machine.Version); err != nil {
		return err
	}
	user := s.whoAmI(ctx)
	return s.steer(ctx, id, func(_ *cluster.View, w *store.Workflow) (bool, error) {
		if w.Ticket == ticket {
			return false, nil
		}
		detail := ticket
		if w.Ticket != "" {
			detail += ", in place of " + w.Ticket
		}
		w.Ticket = ticket
		w.Note(machine.LogEntry{At: s.Cluster.Now(), Action: machine.LogTicketSet, By: user, Detail: detail})
		return true, nil
	})
}

// rebootsOf adds up the reboots of a workflow's rounds so far. It is nil if one of them was not counted.
func rebootsOf(w *store.Workflow) *int {
	total := 0
	for _, count := range w.Log.Reboots {
		total += count.Nodes
	}
	forward, back := proofs.PlanOf(w), w.Plan
	for _, timing := range w.Timings {
		plan := forward
		if timing.Back {
			plan = back
		}
		began := timing.Phase == machine.Rendering && timing.Step <= plan.Len() && plan.Steps[timing.Step-1].Reboots
		stillRunning := !w.Phase.Ended() && timing.Step == w.Step && timing.Back == w.Aborting()
		counted := slices.ContainsFunc(w.Log.Reboots, func(c machine.RebootCount) bool {
			return c.Step == timing.Step && c.Back == timing.Back
		})
		if began && !stillRunning && !counted && w.Phase != machine.Rejected {
			return nil
		}
	}
	return &total
}

// ApprovedPlan is the plan that a workflow began with, which an abort has not replaced.
func ApprovedPlan(w *store.Workflow) migrations.Plan { return proofs.PlanOf(w) }

// Timeline is all that is on record of a workflow's course, oldest first: its log, and what follows from its other fields.
func Timeline(w *store.Workflow) []machine.LogEntry {
	entries := []machine.LogEntry{{At: w.CreatedAt, Action: "Requested", By: w.RequestedBy, Step: 1}}
	for i, entry := range w.Log.Entries {
		if i == machine.KeptFirst && w.Log.Dropped > 0 {
			entries = append(entries, droppedNote(w, entry.At))
		}
		entries = append(entries, entry)
	}
	if len(w.Log.Entries) == 0 && w.Log.Dropped > 0 {
		entries = append(entries, droppedNote(w, w.CreatedAt))
	}
	for _, proof := range w.Proofs {
		entries = append(entries, machine.LogEntry{
			At: proof.At, Action: machine.LogAction("Proof" + proof.Outcome), By: proof.By, Step: proof.Step,
			Detail: strings.TrimSuffix(proof.Name+": "+proof.Detail, ": "),
		})
	}
	for _, count := range w.Log.Reboots {
		entries = append(entries, machine.LogEntry{
			At: count.At, Action: "Rebooted", Step: count.Step, Back: count.Back, Detail: terminal.Count(count.Nodes, "node"),
		})
	}
	if w.Phase.Ended() {
		entries = append(entries, machine.LogEntry{
			At: w.EndedAt, Action: "Ended", Step: w.Step, Back: w.Aborting(), Detail: strings.TrimSuffix(string(w.Phase)+": "+w.Message, ": "),
		})
	}
	slices.SortStableFunc(entries, func(a, b machine.LogEntry) int { return a.At.Compare(b.At) })
	return entries
}

func droppedNote(w *store.Workflow, at time.Time) machine.LogEntry {
	return machine.LogEntry{
		At: at, Action: "Dropped", Detail: fmt.Sprintf("%d of the log's entries, to keep the record small", w.Log.Dropped),
	}
}
