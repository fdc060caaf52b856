package store

import (
	"encoding/json"
	"fmt"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

// An aborted workflow holds the spec three times: in its own plan, in the plan that it left, and as the goal that it
// undoes. Where that is too much, the last two are stored shorter and rebuilt on reading. The way back itself stays
// whole, so a release that rebuilds nothing can still carry it out.

// encode returns the fullest form of a workflow that fits in room bytes, or else the shortest.
func encode(w *Workflow, room int) ([]byte, error) {
	stored := inOldestFormat(*w)
	text, err := json.Marshal(stored)
	if err == nil && len(text) > room {
		stored.Log, err = logBeside(stored.Log, len(text)-room)
	}
	if err == nil && stored.Log.Dropped != w.Log.Dropped {
		text, err = json.Marshal(stored)
	}
	for _, shorten := range []func(Workflow) Workflow{withoutRepeats, withoutLeftSpecs} {
		if err == nil && len(text) > room && w.Aborting() {
			text, err = json.Marshal(shorten(stored))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("encoding workflow %s: %w", w.ID, err)
	}
	return text, nil
}

// decode reads what encode wrote.
func decode(text []byte) (*Workflow, error) {
	stored, err := machine.Decode[migrations.Plan](text)
	if err != nil {
		return nil, err
	}
	w := new(upgraded(*stored))
	if shortened := w.Aborting() && w.Plan.Undoes == nil && w.Plan.From != nil; !shortened {
		return w, nil
	}
	left := w.Abort.Plan
	if left.From == nil {
		w.Plan.Undoes = w.Plan.From
		return w, nil
	}
	if specs := specsOf(left); allHaveBulk(specs, &operv1.NetworkSpec{}) {
		for _, spec := range specs {
			setBulk(spec, w.Plan.From)
		}
	}
	w.Plan.Undoes = left.Goal()
	return w, nil
}

// withoutRepeats loses nothing: the undone goal is the left plan's, and bulk that no step changes is in the way back too.
func withoutRepeats(w Workflow) Workflow {
	abort := *w.Abort
	if abort.Plan.From == nil {
		return w
	}
	if allHaveBulk(specsOf(abort.Plan), w.Plan.From) {
		abort.Plan = withSpecs(abort.Plan, func(spec *operv1.NetworkSpec) *operv1.NetworkSpec {
			lean := *spec
			setBulk(&lean, &operv1.NetworkSpec{})
			return &lean
		})
	}
	w.Abort, w.Plan.Undoes = &abort, nil
	return w
}

// withoutLeftSpecs is for a plan that changed the bulk itself. Of that plan, the history then keeps the outline alone.
func withoutLeftSpecs(w Workflow) Workflow {
	abort := *w.Abort
	abort.Plan = withSpecs(abort.Plan, func(*operv1.NetworkSpec) *operv1.NetworkSpec { return nil })
	abort.Plan.Edit = nil
	if equality.Semantic.DeepEqual(w.Plan.Undoes, w.Plan.From) {
		w.Plan.Edit = nil // it only repeats the steps
	}
	w.Abort, w.Plan.Undoes = &abort, nil
	return w
}

// setBulk copies the fields whose size has no bound.
func setBulk(spec, from *operv1.NetworkSpec) {
	spec.AdditionalNetworks = from.AdditionalNetworks
	spec.UnsupportedConfigOverrides, spec.ObservedConfig = from.UnsupportedConfigOverrides, from.ObservedConfig
}

func allHaveBulk(specs []*operv1.NetworkSpec, of *operv1.NetworkSpec) bool {
	return !slices.ContainsFunc(specs, func(spec *operv1.NetworkSpec) bool {
		same := *spec
		setBulk(&same, of)
		return !equality.Semantic.DeepEqual(&same, spec)
	})
}

func specsOf(plan migrations.Plan) (specs []*operv1.NetworkSpec) {
	for n := range plan.Len() + 1 {
		specs = append(specs, plan.SpecAfter(n))
	}
	return specs
}

func withSpecs(plan migrations.Plan, replace func(*operv1.NetworkSpec) *operv1.NetworkSpec) migrations.Plan {
	plan.From, plan.Steps = replace(plan.From), slices.Clone(plan.Steps)
	for i := range plan.Steps {
		plan.Steps[i].Spec = replace(plan.Steps[i].Spec)
	}
	return plan
}

// stubOf is the checkpoint of an ended workflow that the journal holds. It has no plan, and so leaves applied-cluster
// to the applied spec. Its revision is the one before, so that every release prefers the journal's entry.
func stubOf(w Workflow) *Workflow {
	w = withoutWords(w)
	w.Revision--
	w.Plan, w.Proofs, w.Timings = migrations.Plan{Kind: w.Plan.Kind, Release: w.Plan.Release}, nil, nil
	if w.Aborting() {
		w.Abort = &machine.Abort[migrations.Plan]{By: w.Abort.By, Step: w.Abort.Step, Phase: w.Abort.Phase}
	}
	return &w
}
