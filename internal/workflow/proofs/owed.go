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
	if lost.Plan.Steps[last-1].Takes(migrations.ReleasePools) {
		last--
	}
	for _, proof := range lost.Plan.Steps[last-1].Proofs {
		if proof.After && resultOf(lost, last, proof).Outcome != machine.ProofSkipped {
			owed = append(owed, proof)
		}
	}
	return owed
}

// OwedByUnknown returns the proofs that any workflow might owe that led to this spec, for one whose plan is lost too.
func OwedByUnknown(spec *operv1.NetworkSpec) []migrations.Proof {
	// Whatever ends the migration brings its own proofs.
	if config.MTUMigration(spec) != nil {
		return nil
	}
	owed := []migrations.Proof{{Name: migrations.ProveMTU, After: true}}
	if config.IPsecMode(spec) == operv1.IPsecModeFull {
		owed = append(owed, migrations.Proof{Name: migrations.ProveIPsec, After: true})
	}
	return owed
}
