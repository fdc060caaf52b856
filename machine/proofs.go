package machine

import (
	"slices"
	"time"
)

// ProofOutcome is what became of a proof.
type ProofOutcome string

// The outcomes of a proof.
const (
	ProofPassed ProofOutcome = "Passed"
	ProofFailed ProofOutcome = "Failed"
	// ProofSkipped means that a person waived it by name.
	ProofSkipped ProofOutcome = "Skipped"
	// ProofNotMade means that the cluster or the runner has no means to make it.
	ProofNotMade ProofOutcome = "NotMade"
)

// ProofResult is the latest outcome of one proof that a step asks for.
type ProofResult struct {
	Name    string       `json:"name"`
	Step    int          `json:"step"`
	Outcome ProofOutcome `json:"outcome"`
	// Detail says what was found, in a sentence of bounded length.
	Detail string `json:"detail,omitempty"`
	// Basis identifies what it was measured on. Without one, the result is history and must be made again.
	Basis string `json:"basis,omitempty"`
	// By is who skipped it.
	By string    `json:"by,omitempty"`
	At time.Time `json:"at"`
}

const maxProofDetail = 600

// Proof returns the result of a step's proof, or nil if it has none yet.
func (r *Record[P]) Proof(step int, name string) *ProofResult {
	i := slices.IndexFunc(r.Proofs, func(p ProofResult) bool { return p.Step == step && p.Name == name })
	if i < 0 {
		return nil
	}
	return &r.Proofs[i]
}

// NoteProof keeps a result in place of the same proof's last one, and reports whether it did.
// A waiver stands, and an ended workflow takes no result.
func (r *Record[P]) NoteProof(result ProofResult) bool {
	last := r.Proof(result.Step, result.Name)
	waived := last != nil && last.Outcome == ProofSkipped
	if waived || r.Phase.Ended() {
		return false
	}
	result.At = stamp(result.At)
	if detail := []rune(result.Detail); len(detail) > maxProofDetail {
		result.Detail = string(detail[:maxProofDetail-3]) + "..."
	}
	if last == nil {
		r.Proofs = append(r.Proofs, result)
	} else {
		*last = result
	}
	return true
}

// ExpireProofs has the running step's proofs measured again before they count, and reports whether there were any.
func (r *Record[P]) ExpireProofs() (changed bool) {
	for i, result := range r.Proofs {
		if result.Step == r.Step && result.Basis != "" {
			r.Proofs[i].Basis, changed = "", true
		}
	}
	return changed
}
