// Package proofs makes the measurements that a workflow's steps ask for, and notes their results in its record.
//
// A survey under way lives only in memory. Results are stored, so that any runner can go on from them.
package proofs

import (
	"context"
	"errors"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/mco/machines"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/phases"
)

type workflow = machine.Record[migrations.Plan]

const (
	// abandonedAfter is how long a survey may go untended before its answers so far are too old to use.
	abandonedAfter = 15 * time.Minute
	// quickestPoll follows a pod's answer. The wait then grows to nodetask.PollInterval.
	quickestPoll = 100 * time.Millisecond
	// mostRestarts is how many surveys in a row may be overtaken by a change of the nodes before that is reported.
	mostRestarts = 3
	// noWorkflow stands for a workflow's ID where there is no record.
	noWorkflow = "none"
)

// Prover is one runner's memory of the survey under way. Only the runner's own loop may use it.
type Prover struct {
	api client.Client
	now func() time.Time

	current *attempt
	// bases has, for the surveys begun since the proofs last had an answer, each new state of the nodes.
	bases []string
	// swept names the workflow for which this runner has looked for an earlier runner's pods.
	swept string
}

// attempt is one survey, and the proofs that it serves.
type attempt struct {
	survey
	subject subject
	// basis identifies the nodes and their boots when it began.
	basis string
	// tended is set if the present pass has stepped it.
	tended               bool
	progress             nodetask.Progress
	tendedAt, progressAt time.Time
}

// subject is what an attempt is made for. A skip or an abort changes it.
type subject struct {
	workflow string
	step     int
	proofs   string
}

// NewProver returns a Prover over a client that does not cache.
func NewProver(api client.Client, now func() time.Time) *Prover { return &Prover{api: api, now: now} }

// Prove does what can be done now for the running step's proofs: those that end it, or those that precede it.
// It notes their results in the workflow, which the caller must save.
func (p *Prover) Prove(ctx context.Context, w *workflow, after bool) (phases.Result, error) {
	wasHeldBack := HeldBack(w)
	for _, group := range bySurvey(w, after) {
		result, err := p.proveGroup(ctx, w, group)
		if err != nil {
			return phases.Result{}, err
		}
		if !result.Done {
			if answered := p.current == nil; answered {
				p.bases = nil
			}
			return result, nil
		}
	}
	p.bases = nil
	if wasHeldBack {
		// An abort relies on the stored failure, so the step is not sent until that has been replaced.
		return phases.Result{Message: "the proofs' results to be saved"}, nil
	}
	return phases.Result{Done: true}, nil
}

// proveGroup settles proofs that one survey serves.
func (p *Prover) proveGroup(ctx context.Context, w *workflow, group []migrations.Proof) (phases.Result, error) {
	wanted := subject{workflow: w.ID, step: w.Step, proofs: listed(group)}
	a := p.current
	if a != nil && a.subject == wanted && p.now().Sub(a.tendedAt) < abandonedAfter {
		return p.tend(ctx, w, group)
	}
	basis, err := readBasis(ctx, p.api)
	if err != nil {
		return phases.Result{}, err
	}
	if !due(w, group, basis, p.now()) {
		return answer(w, group), nil
	}
	return p.begin(ctx, w, group, wanted, basis)
}

// begin starts a survey, which first removes the pods of any earlier one. If nodes keep changing, it says so instead.
func (p *Prover) begin(
	ctx context.Context, w *workflow, group []migrations.Proof, wanted subject, basis string,
) (phases.Result, error) {
	p.bases = slices.Compact(append(p.bases, basis))
	if len(p.bases) > mostRestarts {
		if err := p.dropAttempt(ctx); err != nil {
			return phases.Result{}, err
		}
		for _, proof := range group {
			p.note(w, proof, machine.ProofFailed, nodesKeepChanging, basis)
		}
		return answer(w, group), nil
	}
	p.current = &attempt{survey: p.surveyFor(w, group), subject: wanted, basis: basis, progressAt: p.now()}
	return p.tend(ctx, w, group)
}

// tend steps the survey, and notes the results once it is over.
func (p *Prover) tend(ctx context.Context, w *workflow, group []migrations.Proof) (phases.Result, error) {
	a := p.current
	a.tended, a.tendedAt = true, p.now()
	progress, err := a.Step(ctx)
	switch {
	case nodetask.Final(err):
		p.current = nil
		return p.noteUnmeasured(w, group, a.basis, err), nil
	case err != nil:
		return phases.Result{}, err
	case !progress.Finished:
		if progress != a.progress {
			a.progress, a.progressAt = progress, p.now()
		}
		return underWay(w, group), nil
	}
	basis, err := readBasis(ctx, p.api)
	if err != nil {
		return phases.Result{}, err
	}
	if basis != a.basis {
		// A node has joined or rebooted meanwhile, and is unproven.
		return p.begin(ctx, w, group, a.subject, basis)
	}
	return p.noteMeasured(ctx, w, group)
}

func (p *Prover) noteMeasured(ctx context.Context, w *workflow, group []migrations.Proof) (phases.Result, error) {
	a := p.current
	roles, err := p.readRoles(ctx, w.Plan.Steps[w.Step-1])
	if err != nil {
		return phases.Result{}, err
	}
	measuredFault := false
	for _, proof := range group {
		found := a.judge(proof, roles)
		measuredFault = measuredFault || !found.passed && !found.unanswered
		if found.passed && found.hostMTU != 0 {
			if err := (machines.Client{Live: p.api}).RecordHostMTU(ctx, found.hostMTU, w.ID, p.now()); err != nil {
				return phases.Result{}, err
			}
		}
		outcome := machine.ProofFailed
		if found.passed {
			outcome = machine.ProofPassed
		}
		p.note(w, proof, outcome, found.detail, a.basis)
	}
	p.current = nil
	// A command can be run again. An edit that stands in the cluster would never be retried, so it waits for a silent node.
	if answersEdit := len(w.Plan.Edit) == 0; answersEdit && !measuredFault {
		return answer(w, group), nil
	}
	return conclusion(w, group), nil
}

// noteUnmeasured deals with a survey that could not run to its end.
func (p *Prover) noteUnmeasured(w *workflow, group []migrations.Proof, basis string, why error) phases.Result {
	_, noMeans := errors.AsType[*nodetask.UnavailableError](why)
	// Where pods have run, a runner with fewer permissions must not be a way round a proof.
	excused := noMeans && !anyMade(w)
	for _, proof := range group {
		switch {
		case excused && !proof.Required:
			p.note(w, proof, machine.ProofNotMade, "its pods cannot run here: "+why.Error(), basis)
		case proof.Required:
			p.note(w, proof, machine.ProofFailed, "the host MTU is in doubt, and nothing measured it: "+why.Error(), basis)
		default:
			p.note(w, proof, machine.ProofFailed, "nothing was measured: "+why.Error(), basis)
		}
	}
	if noMeans {
		return conclusion(w, group)
	}
	return answer(w, group)
}

func (p *Prover) note(w *workflow, proof migrations.Proof, outcome machine.ProofOutcome, detail, basis string) {
	w.NoteProof(machine.ProofResult{
		Name: string(proof.Name), Step: w.Step, Outcome: outcome, Detail: detail, Basis: basis, At: p.now(),
	})
}

// EndPass removes the pods that the pass had no use for, as after a pause, an abort or the workflow's end.
// The workflow is the newest one, and may be nil.
func (p *Prover) EndPass(ctx context.Context, w *workflow) error {
	if a := p.current; a != nil && a.tended {
		a.tended = false
		return nil
	}
	if err := p.dropAttempt(ctx); err != nil {
		return err
	}
	id := noWorkflow
	if w != nil {
		id = w.ID
	}
	if p.swept == id {
		return nil
	}
	if err := Sweep(ctx, p.api); err != nil {
		return err
	}
	p.swept = id
	return nil
}

// Stop is for a runner that gives up its Lease. Whatever it fails to remove, the next runner does.
func (p *Prover) Stop(ctx context.Context) error {
	err := p.dropAttempt(ctx)
	p.current, p.swept = nil, ""
	return err
}

func (p *Prover) dropAttempt(ctx context.Context) error {
	if p.current == nil {
		return nil
	}
	// Should the removal fail, the attempt stays to be closed again, but serves no proof.
	p.current.subject = subject{}
	if err := p.current.Close(ctx); err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	p.current = nil
	return nil
}

// NextLook is how soon the next pass is wanted, or 0 if no survey is under way. No watch shows its pods.
func (p *Prover) NextLook() time.Duration {
	if p.current == nil || p.now().Sub(p.current.tendedAt) >= abandonedAfter {
		return 0
	}
	return min(max(p.now().Sub(p.current.progressAt), quickestPoll), nodetask.PollInterval)
}
