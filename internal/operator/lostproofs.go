package operator

import (
	"slices"

	"github.com/cnoctl/cnoctl/internal/workflow/proofs"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/migrations"
)

// withLostProofs gives an install the proofs that a workflow whose record was lost still owes. Lost may be nil.
func withLostProofs(plan migrations.Plan, lost *store.Workflow) migrations.Plan {
	// A plan that finishes a live change has those proofs already.
	if !plan.Unchecked || plan.Live() || lost == nil || !store.ClosedAsOrphan(lost) {
		return plan
	}
	plan.Steps = slices.Clone(plan.Steps)
	last := &plan.Steps[plan.Len()-1]
	last.Proofs = slices.Clone(last.Proofs)
	for _, proof := range proofs.Owed(lost, plan.Goal()) {
		if !slices.ContainsFunc(last.Proofs, func(own migrations.Proof) bool { return own.Name == proof.Name }) {
			last.Proofs = append(last.Proofs, proof)
		}
	}
	return plan
}
