package addons

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"time"

	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Workflow is the record of one change to the add-ons.
type Workflow = machine.Record[Plan]

// Records holds the applied State and the workflows.
type Records = store.AddonRecords[Plan, State]

// next returns a Pending workflow for the view's edit. The "a" sets its ID apart from the network's.
// It needs no approval: nothing reboots, so the edit is consent.
func (v *View) next(plan Plan, now time.Time) (*Workflow, error) {
	text, err := json.Marshal(plan)
	if err != nil {
		return nil, fmt.Errorf("encoding the plan: %w", err)
	}
	sequence := v.Records.LastSequence() + 1
	w := machine.New(fmt.Sprintf("a%d-%.3x", sequence, sha256.Sum256(text)), string(plan.Kind), plan, now)
	w.Sequence, w.Basis, w.RequestedBy = sequence, SpecRevision(v.Object), v.lastEditor()
	w.Approve("")
	if plan.Kind == Upgrade {
		w.RequestedBy = "the operator"
	}
	return w, nil
}

// Outline returns a workflow in the network's form, for all that describes and shows workflows.
// Only the plans lose anything: they keep their kind and summary. Nil gives nil.
func Outline(w *Workflow) *store.Workflow {
	if w == nil {
		return nil
	}
	outline := &store.Workflow{
		Version: w.Version, ID: w.ID, Sequence: w.Sequence, Revision: w.Revision, Kind: w.Kind, Basis: w.Basis,
		Phase: w.Phase, Step: w.Step, Message: w.Message, Progress: w.Progress, Standing: w.Standing,
		Blocked: w.Blocked, Paused: w.Paused, PauseAfterStep: w.PauseAfterStep, Released: w.Released,
		RequestedBy: w.RequestedBy, Approved: w.Approved, ApprovedBy: w.ApprovedBy,
		CreatedAt: w.CreatedAt, PhaseSince: w.PhaseSince, ProgressedAt: w.ProgressedAt, EndedAt: w.EndedAt,
		Plan: w.Plan.outline(), Proofs: w.Proofs, Timings: w.Timings, Schedule: w.Schedule,
		Ticket: w.Ticket, Log: w.Log, Origin: w.Origin,
	}
	if abort := w.Abort; abort != nil {
		outline.Abort = &machine.Abort[migrations.Plan]{
			By: abort.By, Step: abort.Step, Phase: abort.Phase, Plan: abort.Plan.outline(),
		}
	}
	return outline
}

func (p Plan) outline() migrations.Plan {
	return migrations.Plan{Kind: p.Kind, Steps: []migrations.Step{{Summary: p.Summary}}}
}
