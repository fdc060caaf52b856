package proofs

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
)

const (
	// freshFor is how long a result may justify the start of a step.
	freshFor = 5 * time.Minute
	// A failed proof is made again after as long as the workflow has been blocked, within these bounds.
	firstRetry, slowestRetry = 30 * time.Second, 30 * time.Minute
	// measuring is the Progress of a survey, however far it has come, so that no node causes a write.
	measuring = "measuring"

	nodesKeepChanging = "nodes joined, left or rebooted during each of several measurements in a row " +
		"(hold the autoscaler, or find the node that keeps rebooting with: oc get nodes --watch)"
)

// Measuring reports whether a workflow waits for nothing but the pods of a proof.
func Measuring(w *workflow) bool { return w.Progress == measuring }

// PlanOf returns the plan that a workflow's results belong to. A way back asks for no proof.
func PlanOf(w *workflow) migrations.Plan {
	if w.Aborting() {
		return w.Abort.Plan
	}
	return w.Plan
}

// Names lists the proofs that a plan asks for, in order.
func Names(plan migrations.Plan) (all []string) {
	for _, step := range plan.Steps {
		for _, proof := range step.Proofs {
			all = append(all, string(proof.Name))
		}
	}
	return all
}

// Skip waives the named proofs wherever they are still to be made, and reports whether there was any.
func Skip(w *workflow, skipped []string, by string, now time.Time) (changed bool) {
	for n := w.Step; n <= w.Plan.Len(); n++ {
		for _, proof := range w.Plan.Steps[n-1].Proofs {
			behindUs := n == w.Step && !proof.After && w.Phase.StepTookEffect()
			if behindUs || !slices.Contains(skipped, string(proof.Name)) {
				continue
			}
			waiver := machine.ProofResult{Name: string(proof.Name), Step: n, Outcome: machine.ProofSkipped, By: by, At: now}
			if last := resultOf(w, n, proof); last.Outcome == machine.ProofFailed {
				waiver.Detail = "it had failed: " + last.Detail
			}
			changed = w.NoteProof(waiver) || changed
		}
	}
	return changed
}

// HeldBack reports whether a failed proof has stopped a step of no return in Rendering. No runner that reads such a
// record sends the step. A step that writes MachineConfigs never counts, since a runner may have written some already.
func HeldBack(w *workflow) bool {
	if w.Phase != machine.Rendering {
		return false
	}
	step := w.Plan.Steps[w.Step-1]
	return step.NoReturn != "" && step.Hosts == nil && len(failures(w, slices.Concat(bySurvey(w, false)...))) > 0
}

func resultOf(w *workflow, step int, proof migrations.Proof) machine.ProofResult {
	if result := w.Proof(step, string(proof.Name)); result != nil {
		return *result
	}
	return machine.ProofResult{}
}

// bySurvey groups the running step's proofs of one moment by the survey that serves them. Skipped ones are left out.
func bySurvey(w *workflow, after bool) (groups [][]migrations.Proof) {
	for _, proof := range w.Plan.Steps[w.Step-1].Proofs {
		if proof.After != after || resultOf(w, w.Step, proof).Outcome == machine.ProofSkipped {
			continue
		}
		if last := len(groups) - 1; last >= 0 && readsHosts(proof) && readsHosts(groups[last][0]) {
			groups[last] = append(groups[last], proof)
		} else {
			groups = append(groups, []migrations.Proof{proof})
		}
	}
	return groups
}

func listed(group []migrations.Proof) string {
	return strings.Join(Names(migrations.Plan{Steps: []migrations.Step{{Proofs: group}}}), " and ")
}

// due reports whether a survey must be made, because the stored results do not answer for these nodes at this time.
func due(w *workflow, group []migrations.Proof, basis string, now time.Time) bool {
	failed := len(failures(w, group)) > 0
	return slices.ContainsFunc(group, func(proof migrations.Proof) bool {
		result := resultOf(w, w.Step, proof)
		age := now.Sub(result.At).Abs() // runners on different machines disagree on the time
		switch {
		case result.Basis != basis:
			return true
		case failed:
			return age >= retryWait(w, result.At)
		}
		return !proof.After && age >= freshFor
	})
}

func retryWait(w *workflow, failedAt time.Time) time.Duration {
	if w.Blocked == nil {
		return firstRetry
	}
	return min(max(failedAt.Sub(w.Blocked.Since), firstRetry), slowestRetry)
}

func failures(w *workflow, group []migrations.Proof) (failed []machine.ProofResult) {
	for _, proof := range group {
		if result := resultOf(w, w.Step, proof); result.Outcome == machine.ProofFailed {
			failed = append(failed, result)
		}
	}
	return failed
}

func anyMade(w *workflow) bool {
	return slices.ContainsFunc(w.Proofs, func(result machine.ProofResult) bool {
		return result.Outcome == machine.ProofPassed || result.Outcome == machine.ProofFailed
	})
}

// answer is what the stored results say.
func answer(w *workflow, group []migrations.Proof) phases.Result {
	failed := failures(w, group)
	if len(failed) == 0 {
		return phases.Result{Done: true}
	}
	var messages []string
	waive := "cnoctl resume"
	for _, result := range failed {
		messages = append(messages, fmt.Sprintf("proof %s failed: %s", result.Name, result.Detail))
		waive += " --skip-proof " + result.Name
	}
	next := "put that right, then run: cnoctl resume"
	if w.Phase == machine.Validating || HeldBack(w) {
		next += "; or go back with: cnoctl abort"
	}
	return phases.Result{Message: "proof " + failed[0].Name + " to pass", Blocked: &machine.Mark{
		Cause: names.CauseProofFailed, Message: strings.Join(messages, "; "), Next: next + "; or waive it with: " + waive,
	}}
}

// conclusion is the answer to a survey that has just ended. A plan that rests on an untrue figure is rejected.
func conclusion(w *workflow, group []migrations.Proof) phases.Result {
	result := answer(w, group)
	ofHosts := func(failed machine.ProofResult) bool { return failed.Name == string(migrations.ProveHosts) }
	if w.CanReject() && slices.ContainsFunc(failures(w, group), ofHosts) {
		return phases.Result{Failed: true, Message: result.Blocked.Message}
	}
	return result
}

// underWay is the answer while pods run. A failed proof stays a block until it has passed.
func underWay(w *workflow, group []migrations.Proof) phases.Result {
	if result := answer(w, group); !result.Done {
		return result
	}
	return phases.Result{Message: "pods to measure every node", Progress: measuring}
}
