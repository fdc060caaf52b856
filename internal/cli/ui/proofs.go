package ui

import (
	"fmt"
	"io"
	"slices"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/terminal"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// Proof is a measurement that a Step asks for.
type Proof struct {
	Name string `json:"name"`
	// After is set for a proof that ends the step. Any other precedes it.
	After bool `json:"after,omitempty"`
	// Shows says what must be true.
	Shows string `json:"shows"`
	// Skipped is set if someone waives it.
	Skipped bool `json:"skipped,omitempty"`
}

func proofsOf(step migrations.Step) (shown []Proof) {
	for _, proof := range step.Proofs {
		shown = append(shown, Proof{Name: string(proof.Name), After: proof.After, Shows: claimOf(proof, step)})
	}
	return shown
}

func claimOf(proof migrations.Proof, step migrations.Step) string {
	switch name := proof.Name; {
	case name == migrations.ProveHosts && proof.RaisedTo == 0:
		return fmt.Sprintf("every host has an MTU of at least %d", proof.HostMTU)
	case name == migrations.ProveHosts && proof.HostMTU == 0:
		return fmt.Sprintf("every host's devices can take MTU %d", proof.RaisedTo)
	case name == migrations.ProveHosts:
		return fmt.Sprintf("every host has an MTU of at least %d, and can take %d", proof.HostMTU, proof.RaisedTo)
	case name == migrations.ProveLastingMTU && proof.AtLeast:
		return fmt.Sprintf("every host will boot with an MTU of at least %d", proof.HostMTU)
	case name == migrations.ProveLastingMTU:
		return fmt.Sprintf("every host will boot with MTU %d", proof.HostMTU)
	case name == migrations.ProvePaths:
		return fmt.Sprintf("packets of %d bytes cross between hosts", proof.HostMTU)
	case name == migrations.ProveMTU && proof.HostMTU != 0:
		return fmt.Sprintf("every host has MTU %d, and a new pod on it has %d", proof.HostMTU, config.PodMTU(step.Spec))
	case name == migrations.ProveMTU:
		return fmt.Sprintf("a new pod on every node has MTU %d, and its host carries that", config.PodMTU(step.Spec))
	case name == migrations.ProveIPsec:
		return "every node's security associations are up, and carry ESP"
	}
	return "what a later release asks for"
}

// Skip marks the proofs that a command waives.
func (p Plan) Skip(skipped []string) {
	for _, step := range p.Steps {
		for i, proof := range step.Proofs {
			step.Proofs[i].Skipped = slices.Contains(skipped, proof.Name)
		}
	}
}

func (s Step) printProofs(w io.Writer, number int, after bool) {
	for _, proof := range s.Proofs {
		switch {
		case proof.After != after:
		case proof.Skipped:
			terminal.Line(w, "     Proof %s is skipped, so nothing shows that %s.", proof.Name, proof.Shows)
		case after:
			terminal.Line(w, "     Proof %s: %s.", proof.Name, proof.Shows)
		default:
			terminal.Line(w, "     Proof %s, before step %d: %s.", proof.Name, number, proof.Shows)
		}
	}
}

func proofRows(wf *control.Workflow) [][]string {
	var standings []string
	for _, proof := range wf.Proofs {
		standings = append(standings, proof.Name+" "+standingOf(proof, wf))
	}
	rows := labelled("Proofs:", standings)
	// A plan for an old runner has no proofs, and a warning in their place.
	if len(wf.Proofs) == 0 {
		for _, clause := range wf.Unproven {
			rows = append(rows, []string{"Not proven:", clause})
		}
	}
	return rows
}

func standingOf(proof control.Proof, wf *control.Workflow) string {
	switch proof.Outcome {
	case machine.ProofPassed:
		return "passed: " + proof.Detail
	case machine.ProofFailed:
		// The block or the rejection has just given the detail.
		if control.ProofFailed(wf.Record) || wf.Phase == machine.Rejected {
			return "failed"
		}
		return "failed: " + proof.Detail
	case machine.ProofSkipped:
		if proof.Detail != "" {
			return "was skipped by " + proof.By + "; " + proof.Detail
		}
		return "was skipped by " + proof.By
	case machine.ProofNotMade:
		return "was not made: " + proof.Detail
	}
	return "is still to be made"
}
