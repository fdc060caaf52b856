package proofs

import (
	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Owed returns the proofs that were to end a workflow whose record was lost, if it led to this spec.
// Without them, deleting applied-cluster would turn a failed proof into a success.
func Owed(lost *workflow, spec *operv1.NetworkSpec) (owed []migrations.Proof) {
	last := lost.Plan.Len()
	if last == 0 || !config.Equivalent(spec, lost.Plan.Goal()) {
		return nil
	}
	for _, proof := range lost.Plan.Steps[last-1].Proofs {
		if proof.After && resultOf(lost, last, proof).Outcome != machine.ProofSkipped {
			owed = append(owed, proof)
		}
	}
	return owed
}
