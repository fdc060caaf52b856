// Package addons runs the workflows that deploy the add-ons of a NetworkAddonsConfig.
//
// They use the network's state machine, journal and way of applying objects, and
// have a record of their own, so that neither kind of workflow queues behind the other.
package addons

import (
	"cmp"
	"slices"
	"strings"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/release/objectdiff"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/render"
)

// The kinds of workflow. Each has one step.
const (
	Install migrations.Kind = "AddonsInstall"
	Update  migrations.Kind = "AddonsUpdate"
	Upgrade migrations.Kind = "AddonsUpgrade"
	Removal migrations.Kind = "AddonsRemoval"
)

// Release is what the operator's environment says about the add-ons.
type Release struct {
	Version string             `json:"version"`
	Images  render.AddonImages `json:"images"`
}

// State is all that the add-ons' objects are rendered from, the platform aside.
// It holds the images, so that new ones reach the pods only through a workflow.
type State struct {
	// Spec is defaulted; nil once the NetworkAddonsConfig is gone.
	Spec    *api.Spec `json:"spec,omitempty"`
	Release Release   `json:"release"`
	// MACRange is the last one in use. It outlives KubeMacPool, as the addresses from it do.
	MACRange api.KubeMacPool `json:"macRange,omitzero"`
}

// Plan is the frozen change from one State to another. The zero value has nothing to do.
type Plan struct {
	Kind     migrations.Kind     `json:"kind"`
	Summary  string              `json:"summary"`
	From     *api.Spec           `json:"from,omitempty"`
	To       State               `json:"to"`
	Objects  *objectdiff.Effects `json:"objects,omitempty"`
	Warnings []string            `json:"warnings,omitempty"`
}

// Len is the number of steps.
func (p Plan) Len() int {
	if p.Kind == "" {
		return 0
	}
	return 1
}

// RestartsPods reports whether the plan replaces pods that are running.
func (p Plan) RestartsPods() bool { return p.Objects != nil && len(p.Objects.Restarted) > 0 }

// disturbsMigrations reports whether the plan restarts pods, or adds nmstate or KubeMacPool,
// whose first start does the same harm as a restart.
func (p Plan) disturbsMigrations() bool {
	added := missingFrom(p.From, p.To.Spec)
	return p.RestartsPods() || slices.Contains(added, "nmstate") || slices.Contains(added, "kubeMacPool")
}

// SameGoal reports whether two plans lead to the same State.
func (p Plan) SameGoal(other Plan) bool { return equality.Semantic.DeepEqual(p.To, other.To) }

// Platform is the kind of cluster.
type Platform struct{ OpenShift, SecurityContextConstraints bool }

// Objects renders the State.
func (s State) Objects(on Platform) ([]*unstructured.Unstructured, error) {
	return render.Addons(s.Spec, render.AddonFacts{
		Images: s.Release.Images, OpenShift: on.OpenShift, SecurityContextConstraints: on.SecurityContextConstraints,
	})
}

// Request is a change to plan.
type Request struct {
	// Applied is the zero value if nothing has been.
	Applied State
	// Desired is nil if there is no NetworkAddonsConfig.
	Desired  *api.Spec
	Release  Release
	Platform Platform
	// Network is OpenShift's operator config, or nil.
	Network *operv1.NetworkSpec
	// FirstRange is used if neither Desired nor Applied has a range.
	FirstRange api.KubeMacPool
}

// For plans a change, or returns a *migrations.Refusal. A plan with nothing to do still has To and Warnings.
func For(req Request) (Plan, error) {
	from := req.Applied
	plan := Plan{From: from.Spec, To: State{Release: req.Release, MACRange: from.MACRange}}
	if req.Desired != nil {
		verdict := api.Judge(req.Desired, from.Spec, req.Network)
		if verdict.Verdict != config.OK {
			return Plan{}, &migrations.Refusal{Verdict: string(verdict.Verdict), Faults: verdict.Errors}
		}
		plan.To.Spec = api.Defaulted(req.Desired, from.Spec, cmp.Or(from.MACRange, req.FirstRange))
		plan.To.MACRange = *cmp.Or(plan.To.Spec.KubeMacPool, &from.MACRange)
		for _, warning := range append(verdict.Warnings, api.RangeWarning(&from.MACRange, &plan.To.MACRange)...) {
			plan.Warnings = append(plan.Warnings, warning.String())
		}
	}
	plan.Kind = kindOf(from, plan.To)
	if plan.Kind == "" {
		return plan, nil
	}
	return described(plan, from, req.Platform)
}

// described completes a plan with the objects that it changes, its summary and its warnings.
func described(plan Plan, from State, on Platform) (Plan, error) {
	before, err := from.Objects(on)
	if err != nil {
		return Plan{}, err
	}
	after, err := plan.To.Objects(on)
	if err != nil {
		return Plan{}, err
	}
	added, removed := missingFrom(from.Spec, plan.To.Spec), missingFrom(plan.To.Spec, from.Spec)
	plan.Objects, plan.Summary = objectdiff.Between(before, after), summary(plan, added, removed)
	plan.Warnings = append(plan.Warnings, consequences(added, removed, on)...)
	return plan, nil
}

func kindOf(from, to State) migrations.Kind {
	switch {
	case from.Spec == nil && to.Spec == nil:
		return ""
	case from.Spec == nil:
		return Install
	case to.Spec == nil:
		return Removal
	case !equality.Semantic.DeepEqual(from.Spec, to.Spec):
		return Update
	case from.Release != to.Release:
		return Upgrade
	}
	return ""
}

// missingFrom names the add-ons of other that spec lacks.
func missingFrom(spec, other *api.Spec) []string {
	return slices.DeleteFunc(other.Deployed(), func(name string) bool { return slices.Contains(spec.Deployed(), name) })
}

func summary(plan Plan, added, removed []string) string {
	var parts []string
	if len(added) > 0 {
		parts = append(parts, "deploy "+strings.Join(added, ", "))
	}
	if len(removed) > 0 {
		parts = append(parts, "remove "+strings.Join(removed, ", "))
	}
	if from := cmp.Or(plan.From, &api.Spec{}).KubeMacPool; from != nil && *from != plan.To.MACRange {
		parts = append(parts, "change the MAC range")
	}
	if plan.Kind == Upgrade {
		parts = append(parts, "roll out the add-ons of version "+plan.To.Release.Version)
	}
	text := cmp.Or(strings.Join(parts, "; "), "apply the add-ons' settings")
	return strings.ToUpper(text[:1]) + text[1:]
}

func consequences(added, removed []string, on Platform) (warnings []string) {
	for _, c := range []struct {
		applies bool
		text    string
	}{
		{
			on.OpenShift && slices.Contains(added, "multus"),
			"spec.multus: on OpenShift, Multus is part of the cluster network, so nothing is deployed for it",
		},
		{
			!on.OpenShift && slices.Contains(removed, "multus"),
			"spec.multus: once it is removed, new pods get no additional networks",
		},
		{
			slices.Contains(removed, "kubeMacPool"),
			"spec.kubeMacPool: once it is removed, nothing keeps new MAC addresses from colliding with those already handed out",
		},
		{
			slices.Contains(removed, "nmstate"),
			"spec.nmstate: once it is removed, its policies stay but nothing enforces them",
		},
	} {
		if c.applies {
			warnings = append(warnings, c.text)
		}
	}
	return warnings
}
