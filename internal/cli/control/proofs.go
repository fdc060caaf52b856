package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/proofs"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// unprovenWarning begins the warning of a plan that lacks its proofs. Format 1 has no other place to say so.
const unprovenWarning = "not proven: "

// proofPending is shown for a proof that has no result yet. It is never stored.
const proofPending machine.ProofOutcome = "Pending"

// planWithProofs plans a change with the proofs that whoever will advance it can make, and says which are missing.
func (s *Session) planWithProofs(ctx context.Context, request migrations.Request, skipped []string) (migrations.Plan, error) {
	request.Prove = true
	plan, err := migrations.For(request)
	if err != nil {
		return plan, err
	}
	wanted := proofs.Names(plan)
	if len(wanted) == 0 {
		return plan, nil
	}
	// A waiver of this proof is consent to the figure that it would have tested.
	takesFigureOnTrust := slices.Contains(skipped, string(migrations.ProveHosts))
	err = s.Cluster.Store.CheckFormat(ctx, machine.Version)
	if tooOld, is := errors.AsType[*store.OldReaderError](err); is {
		request.Prove = false
		if _, doubt := migrations.For(request); doubt != nil && !takesFigureOnTrust {
			return migrations.Plan{}, doubt
		}
		plan = store.WithoutProofs(plan)
		plan.Warnings = append(plan.Warnings, fmt.Sprintf(
			"%s%s, because %s is too old to make proofs; upgrade that to the release of this cnoctl",
			unprovenWarning, strings.Join(wanted, ", "), tooOld.Reader.Name))
		return plan, nil
	}
	if err != nil {
		return plan, err
	}
	missing, err := s.missingToProve(ctx)
	if len(missing) > 0 {
		plan.Warnings = append(plan.Warnings, fmt.Sprintf(
			"unless someone else advances this workflow, these proofs will not be made: %s; you lack %s",
			strings.Join(wanted, ", "), strings.Join(missing, ", and ")))
	}
	return plan, err
}

// missingToProve lists the permissions that this process would need to make proofs. Our own operator uses its own.
func (s *Session) missingToProve(ctx context.Context) ([]string, error) {
	if s.Operator.Mode != cluster.Stock {
		return nil, nil
	}
	return access.Missing(ctx, s.Cluster.Live, access.CheckMTU())
}

// SkipProofs waives proofs of the running workflow, in the user's name.
func (s *Session) SkipProofs(ctx context.Context, id string, skipped []string) error {
	if len(skipped) == 0 {
		return nil
	}
	user := s.whoAmI(ctx)
	return s.steer(ctx, id, func(_ *cluster.View, w *store.Workflow) (bool, error) {
		return proofs.Skip(w, skipped, user, s.Cluster.Now()), nil
	})
}

// SkippedProofs names the proofs that are waived in a workflow, which may be nil.
func SkippedProofs(w *store.Workflow) (skipped []string) {
	if w == nil {
		return nil
	}
	for _, result := range w.Proofs {
		if result.Outcome == machine.ProofSkipped {
			skipped = append(skipped, result.Name)
		}
	}
	return skipped
}

// ProofFailed reports whether a workflow is blocked on a proof.
func ProofFailed(w *store.Workflow) bool {
	return w.Blocked != nil && w.Blocked.Cause == names.CauseProofFailed
}

// Proof is where one of a workflow's proofs stands.
type Proof struct {
	Name    string               `json:"name"`
	Step    int                  `json:"step"`
	Outcome machine.ProofOutcome `json:"outcome"`
	Detail  string               `json:"detail,omitempty"`
	// By is who skipped it.
	By string    `json:"by,omitempty"`
	At time.Time `json:"at,omitzero"`
}

// proofsOf lists every proof that has a result or is still to come.
func proofsOf(w *store.Workflow) (all []Proof) {
	goingOn := !w.Phase.Ended() && !w.Aborting()
	for i, step := range proofs.PlanOf(w).Steps {
		for _, proof := range step.Proofs {
			shown := Proof{Name: string(proof.Name), Step: i + 1}
			toCome := shown.Step > w.Step || shown.Step == w.Step && (proof.After || !w.Phase.StepTookEffect())
			switch result := w.Proof(shown.Step, shown.Name); {
			case result != nil:
				shown.Outcome, shown.Detail, shown.By, shown.At = result.Outcome, result.Detail, result.By, result.At
			case goingOn && toCome:
				shown.Outcome = proofPending
			case goingOn || w.Phase == machine.Succeeded:
				shown.Outcome, shown.Detail = machine.ProofNotMade, "someone else had already made the step's edit"
			default:
				continue
			}
			all = append(all, shown)
		}
	}
	return all
}

// unproven has a clause for each proof that a workflow has gone, or will go, without.
func unproven(w *store.Workflow) (clauses []string) {
	for _, warning := range proofs.PlanOf(w).Warnings {
		if clause, is := strings.CutPrefix(warning, unprovenWarning); is {
			clauses = append(clauses, clause)
		}
	}
	for _, proof := range proofsOf(w) {
		switch proof.Outcome {
		case machine.ProofSkipped:
			clauses = append(clauses, proof.Name+", which was skipped by "+proof.By)
		case machine.ProofNotMade:
			clauses = append(clauses, proof.Name+", because "+proof.Detail)
		}
	}
	return clauses
}
