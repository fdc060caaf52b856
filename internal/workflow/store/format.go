package store

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// A workflow is stored in the oldest format that can express it, so that a runner
// of an earlier release goes on working for as long as it would do the right thing.
//
// Format 2 lets a step say what it needs. In format 1 that followed from the plan's kind,
// neither a proof nor a schedule could be asked for, and no object could ask.

const firstFormat = 1

// FormatOf returns the format that a workflow of the network is stored in.
func FormatOf(w *Workflow) int { return inOldestFormat(*w).Version }

// inOldestFormat returns the workflow as it is stored.
func inOldestFormat(w Workflow) Workflow {
	old := withoutWords(withPlans(w, planInFormat1))
	old.Version, old.Proofs = firstFormat, nil
	old.Schedule, old.Origin = machine.Schedule{}, machine.Origin{}
	if !hasWords(&w) && sameInstructions(upgraded(old), w) {
		return old
	}
	w.Version = machine.Version
	return w
}

// upgraded returns a stored workflow in the newest format.
func upgraded(w Workflow) Workflow {
	if w.Version == firstFormat {
		w = withPlans(w, planFromFormat1)
	}
	w.Version = machine.Version
	return w
}

// withPlans converts a copy of a workflow's plan, and of the one that an abort has left.
func withPlans(w Workflow, convert func(migrations.Plan) migrations.Plan) Workflow {
	converted := func(plan migrations.Plan) migrations.Plan {
		plan.Steps = slices.Clone(plan.Steps)
		return convert(plan)
	}
	w.Plan = converted(w.Plan)
	if w.Abort != nil {
		abort := *w.Abort
		abort.Plan = converted(abort.Plan)
		w.Abort = &abort
	}
	return w
}

// WithoutProofs returns a plan as a runner that reads only format 1 can carry it out.
func WithoutProofs(plan migrations.Plan) migrations.Plan {
	plan.Steps = slices.Clone(plan.Steps)
	for i := range plan.Steps {
		plan.Steps[i].Proofs = nil
	}
	return plan
}

func planInFormat1(plan migrations.Plan) migrations.Plan {
	plan.ApprovalReason = ""
	for i := range plan.Steps {
		plan.Steps[i].Allows, plan.Steps[i].Actions, plan.Steps[i].Proofs = nil, nil, nil
	}
	return withoutHostDevices(plan)
}

func planFromFormat1(plan migrations.Plan) migrations.Plan {
	if plan.Kind == migrations.ForceReset && plan.Len() > 0 {
		plan.Steps[0].Allows = []string{"spec"}
		plan.Steps[0].Actions = []migrations.Action{{Kind: migrations.DropRecord}}
	}
	if plan.NeedsApproval {
		plan.ApprovalReason = approvalReasonInFormat1(plan)
	}
	return plan
}

// approvalReasonInFormat1 knows the three plans that could need approval in format 1.
func approvalReasonInFormat1(plan migrations.Plan) string {
	from, goal := plan.From, plan.Goal()
	switch {
	case from == nil || goal == nil:
		return ""
	case from.DefaultNetwork.Type != goal.DefaultNetwork.Type:
		return fmt.Sprintf("spec.defaultNetwork.type cannot go from %s to %s directly", from.DefaultNetwork.Type, goal.DefaultNetwork.Type)
	case plan.Kind == migrations.IPsecEnable && len(plan.Edit) > 0:
		return fmt.Sprintf("IPsec needs the MTU lowered from %d to %d first", config.PodMTU(from), config.PodMTU(goal))
	}
	return fmt.Sprintf("%s cannot go from %d to %d directly", config.MTUField(goal), config.PodMTU(from), config.PodMTU(goal))
}

// sameInstructions reports whether a runner would do the same with two workflows. Words for people do not count.
func sameInstructions(a, b Workflow) bool {
	withoutReason := func(plan migrations.Plan) migrations.Plan {
		plan.ApprovalReason = ""
		return plan
	}
	a.Version = b.Version
	return reflect.DeepEqual(withPlans(a, withoutReason), withPlans(b, withoutReason))
}

// addonsFormatOf returns the format that a workflow of the add-ons is stored in.
// The keys are the same in both, but an operator that reads only format 1 would ignore a pause or an abort.
func addonsFormatOf[P machine.Plan](w *machine.Record[P]) int {
	steered := w.Paused != nil || w.Aborting()
	if hasWords(w) || steered && !w.Phase.Ended() {
		return machine.Version
	}
	return firstFormat
}

// Reader is whoever advances workflows, as far as stored formats go.
type Reader struct {
	// Name says who it is and where it runs, and Format is the newest that it reads.
	Name   string
	Format int
}

// OldReaderError reports a record that was not written, because it would stop whoever advances workflows.
type OldReaderError struct {
	Reader Reader
	Format int
}

func (e *OldReaderError) Error() string {
	return fmt.Sprintf("this needs format %d of the workflow record, and %s reads only format %d; upgrade that to the release of this cnoctl first",
		e.Format, e.Reader.Name, e.Reader.Format)
}

// CheckFormat returns an *OldReaderError if whoever advances workflows does not read a format.
func (s *Store) CheckFormat(ctx context.Context, format int) error {
	if format == firstFormat || s.FindReader == nil {
		return nil
	}
	reader, err := s.FindReader(ctx)
	if err != nil {
		return fmt.Errorf("finding out which format the runner reads: %w", err)
	}
	if reader != nil && reader.Format < format {
		return &OldReaderError{Reader: *reader, Format: format}
	}
	return nil
}
