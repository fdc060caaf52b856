package operator

import (
	"slices"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// withLostProofs gives an install the proofs that were to end the workflow whose record was lost, if both have
// one goal. Otherwise, deleting applied-cluster would turn a failed proof into a success. Lost may be nil.
func withLostProofs(plan migrations.Plan, lost *store.Workflow) migrations.Plan {
	followsLoss := plan.Unchecked && lost != nil && store.ClosedAsOrphan(lost) && lost.Plan.Len() > 0
	if !followsLoss || !config.Equivalent(plan.Goal(), lost.Plan.Goal()) {
		return plan
	}
	plan.Steps = slices.Clone(plan.Steps)
	last := &plan.Steps[plan.Len()-1]
	last.Proofs = slices.Clone(last.Proofs)
	for _, proof := range lost.Plan.Steps[lost.Plan.Len()-1].Proofs {
		result := lost.Proof(lost.Plan.Len(), string(proof.Name))
		waived := result != nil && result.Outcome == machine.ProofSkipped
		planned := slices.ContainsFunc(last.Proofs, func(own migrations.Proof) bool { return own.Name == proof.Name })
		if proof.After && !waived && !planned {
			last.Proofs = append(last.Proofs, proof)
		}
	}
	return plan
}
