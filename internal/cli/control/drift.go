package control

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
	"github.com/cnoctl/cnoctl/internal/names"
)

const makeItAgain = "make the file again with --out, and have that approved"

// CheckMadeFor refuses a saved change that was made for another cluster, unless this is a sandbox's copy of that one.
func (s *Session) CheckMadeFor(ctx context.Context, change Change) error {
	if change.MadeFor == nil {
		return nil
	}
	here, err := s.Identify(ctx)
	if err != nil {
		return err
	}
	there := change.MadeFor.Cluster
	if here.IsCopyOf(there) {
		return nil
	}
	differences := slices.Concat(differs("the name", there.Name, here.Name), differs("the cluster ID", there.ID, here.ID))
	// An address may change, so it counts only where nothing else tells two clusters apart.
	if there.ID == "" {
		differences = append(differences, differs("the API address", there.API, here.API)...)
	}
	if len(differences) == 0 {
		return nil
	}
	reason := fmt.Sprintf("the change was made for another cluster (%s), and this is %s:", there, here)
	return &Refused{Reason: reason, Details: differences, Cause: names.CauseOtherCluster}
}

// checkDrift refuses a saved change whose plan is no longer the one that was approved.
func (s *Session) checkDrift(ctx context.Context, p *Proposal) error {
	madeFor := p.change.MadeFor
	if madeFor == nil {
		return nil
	}
	differences, err := p.driftFrom(madeFor.Plan)
	if err != nil {
		return fmt.Errorf("reading spec.madeFor.plan: %w", err)
	}
	if !p.Empty() && p.Running == nil {
		release, err := s.Cluster.Release(ctx)
		if err != nil {
			return err
		}
		differences = append(differs("the release", madeFor.Cluster.Release, release), differences...)
	}
	if len(differences) == 0 {
		return nil
	}
	reason := "the plan is no longer the one that was approved; " + makeItAgain + ":"
	return &Refused{Reason: reason, Details: differences, Cause: names.CausePlanChanged}
}

func differs(what, approved, now string) []string {
	if approved == now {
		return nil
	}
	return []string{fmt.Sprintf("%s was %s, and is now %s", what, cmp.Or(approved, "none"), cmp.Or(now, "none"))}
}

// driftFrom has a line for each way in which a proposal differs from an approved plan.
func (p *Proposal) driftFrom(approved networkchange.Plan) ([]string, error) {
	specs, err := specsOf(approved)
	if err != nil {
		return nil, err
	}
	start, goal := specs[0], specs[len(specs)-1]
	// The goal is reached, unless the cluster has come to rest somewhere else.
	atRest := p.Empty() || onlyWaits(p.Plan)
	if atRest && specdiff.AgreeWhereChanged(p.Plan.From, goal, start, goal) {
		return nil, nil
	}
	if p.Empty() {
		return fieldsThatDiffer("the goal's ", goal, p.Plan.From)
	}
	// Every step repeats a difference in the start, so that is named alone.
	differences, err := fieldsThatDiffer("", start, p.Plan.From)
	if err != nil {
		return nil, err
	}
	if len(differences) > 0 {
		return differences, nil
	}
	now, err := p.outline()
	if err != nil {
		return nil, err
	}
	if differences, err = p.stepsThatDiffer(approved, now, specs); err != nil {
		return nil, err
	}
	if p.Running != nil {
		return differences, nil
	}
	direct := differs("the direct edits' list", strings.Join(approved.DirectEdits, "; "), strings.Join(now.DirectEdits, "; "))
	if p.change.CutShort && len(now.DirectEdits) == 0 {
		direct = nil
	}
	return slices.Concat(differences, direct, poolsThatDiffer(approved.Pools, now.Pools)), nil
}

// specsOf returns the spec that a saved plan starts from, and the one after each step.
func specsOf(plan networkchange.Plan) ([]*operv1.NetworkSpec, error) {
	patches := []*runtime.RawExtension{plan.From}
	for _, step := range plan.Steps {
		patches = append(patches, step.Patch)
	}
	var specs []*operv1.NetworkSpec
	var spec *operv1.NetworkSpec
	for _, patch := range patches {
		if patch != nil {
			var err error
			if spec, err = specdiff.Apply(spec, patch.Raw); err != nil {
				return nil, err
			}
		}
		specs = append(specs, spec)
	}
	return specs, nil
}

func fieldsThatDiffer(prefix string, approved, now *operv1.NetworkSpec) (differences []string, err error) {
	// Both are compared as they read back: a merge patch drops the nulls in free-form fields.
	if now != nil {
		patch, err := specdiff.Patch(nil, now)
		if err != nil {
			return nil, err
		}
		if now, err = specdiff.Apply(nil, patch); err != nil {
			return nil, err
		}
	}
	changes, err := specdiff.Changes(approved, now)
	for _, change := range changes {
		differences = append(differences,
			fmt.Sprintf("%s%s was %.200s, and is now %.200s", prefix, change.Field, orUnset(change.From), orUnset(change.To)))
	}
	return differences, err
}

func orUnset(value json.RawMessage) string { return cmp.Or(string(value), "unset") }

func (p *Proposal) stepsThatDiffer(approved, now networkchange.Plan, specs []*operv1.NetworkSpec) (differences []string, err error) {
	if len(approved.Steps) != len(now.Steps) {
		return differs("the list of steps", summaries(approved), summaries(now)), nil
	}
	for i, step := range approved.Steps {
		name := fmt.Sprintf("step %d's ", i+1)
		fields, err := fieldsThatDiffer(name, specs[i+1], p.Plan.Steps[i].Spec)
		if err != nil {
			return nil, err
		}
		differences = slices.Concat(differences, fields,
			differs(name+"need for reboots", fmt.Sprint(step.Reboots), fmt.Sprint(now.Steps[i].Reboots)),
			differs(name+"list of proofs", strings.Join(step.Proofs, ", "), strings.Join(now.Steps[i].Proofs, ", ")))
	}
	if len(differences) == 0 {
		differences = differs("the digest of what the steps ask of the machines", approved.Digest, now.Digest)
	}
	return differences, nil
}

func summaries(plan networkchange.Plan) string {
	var all []string
	for _, step := range plan.Steps {
		all = append(all, step.Summary)
	}
	return fmt.Sprintf("%q", all)
}

// poolsThatDiffer lets pools grow and shrink, but names one that the approvers never saw, or that would lose more nodes at once.
func poolsThatDiffer(approved, now []networkchange.Pool) (differences []string) {
	for _, pool := range now {
		switch i := slices.IndexFunc(approved, func(a networkchange.Pool) bool { return a.Name == pool.Name }); {
		case i < 0:
			differences = append(differences, fmt.Sprintf("pool %s had no nodes, and now has %d", pool.Name, pool.Nodes))
		case pool.AtOnce > approved[i].AtOnce:
			differences = append(differences, fmt.Sprintf("pool %s was to reboot %d at a time, and would now reboot %d",
				pool.Name, approved[i].AtOnce, pool.AtOnce))
		}
	}
	return differences
}
