// Package migrations plans configuration changes. Everything here is pure:
// (applied spec, desired spec, cluster facts) in, an ordered list of steps out.
package migrations

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
)

// Kind names a plan after its most significant change.
type Kind string

// Plan is the frozen route from one applied spec to another.
type Plan struct {
	Kind Kind `json:"kind"`
	// From is the applied spec that the plan starts from; nil if there was none.
	From *operv1.NetworkSpec `json:"from,omitempty"`
	// Steps is empty when there is nothing to do.
	Steps          []Step `json:"steps"`
	RebootsPerNode int    `json:"rebootsPerNode"`
	// Edit is the merge patch that makes the user's spec name the goal.
	Edit json.RawMessage `json:"edit,omitempty"`
	// NeedsApproval is set when the plan reboots nodes for an edit that did not ask for it.
	NeedsApproval bool `json:"needsApproval,omitempty"`
	// ApprovalReason says why the edit cannot be applied directly, for whoever is asked to approve.
	ApprovalReason string `json:"approvalReason,omitempty"`
	// Undoes is the goal that a way back gives up.
	Undoes *operv1.NetworkSpec `json:"undoes,omitempty"`
	// Uplink is the permanent host MTU that we had set before this plan sets another.
	Uplink Uplink `json:"uplink,omitzero"`
	// Release is the one that an Upgrade leads to.
	Release string `json:"release,omitempty"`
	// Unchecked is set when a running network's spec is replaced with no check for unsafe changes.
	Unchecked bool `json:"unchecked,omitempty"`
	// Forced lists the unsafe changes that a ForceReset lets through.
	Forced   []Fault  `json:"forced,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// HostMTU is the reading that the plan's arithmetic rests on, if any does.
	HostMTU HostMTU `json:"hostMTU,omitzero"`
}

// Fault is one thing wrong with a spec, with the path of its field.
type Fault = config.Fault

// Step is one spec to reach, and the proof that it was reached.
type Step struct {
	Summary string `json:"summary"`
	// Spec is stored as a patch against the step before: see Plan.MarshalJSON.
	Spec *operv1.NetworkSpec `json:"-"`
	// MachineConfigs names those that the step creates or removes.
	MachineConfigs []string `json:"machineConfigs,omitempty"`
	Reboots        bool     `json:"reboots"`
	// Requires must hold of the machines before the step takes effect.
	Requires Machines `json:"requires,omitzero"`
	// Quiet holds the step back until every pool is idle and healthy.
	Quiet bool `json:"quiet,omitempty"`
	// Machines must hold before the step is over.
	Machines Machines `json:"machines,omitzero"`
	// Targets, if set, keeps the pools paused until each targets a config that meets it.
	Targets Machines `json:"targets,omitzero"`
	// AtRest holds the step back until no node is in the middle of an update.
	AtRest bool `json:"atRest,omitempty"`
	// Hosts makes the hosts' MTU permanent, or undoes that.
	Hosts *HostConfig `json:"hosts,omitempty"`
	// HostMTU is the hosts' own MTU once the step is over, if it changes.
	HostMTU uint32 `json:"hostMTU,omitempty"`
	// Confirm is what the administrator must do, and confirm, before the step starts.
	Confirm string `json:"confirm,omitempty"`
	// ManualReboot means that the administrator reboots the nodes, and not the MCO.
	ManualReboot bool `json:"manualReboot,omitempty"`
	// NoReturn is set if the step cannot be undone once it has begun. It gives the way forward.
	NoReturn string `json:"noReturn,omitempty"`
	// Allows lists the fields that the step may change although that is unsafe. A path
	// covers everything below it, so "spec" covers all.
	Allows []string `json:"allows,omitempty"`
	// Actions are what the step does besides changing the spec.
	Actions []Action `json:"actions,omitempty"`
}

// Action is one thing that a step does besides changing the spec.
type Action struct {
	Kind ActionKind `json:"kind"`
}

// ActionKind says what an Action does.
type ActionKind string

// DropRecord deletes applied-cluster. The stock operator accepts an unsafe change in no other way.
const DropRecord ActionKind = "DropRecord"

// Takes reports whether the step has an action of this kind.
func (s Step) Takes(kind ActionKind) bool {
	return slices.ContainsFunc(s.Actions, func(action Action) bool { return action.Kind == kind })
}

// AllowsAll reports whether the step is exempt from every check for unsafe changes.
func (s Step) AllowsAll() bool { return slices.Contains(s.Allows, wholeSpec) }

const wholeSpec = "spec"

// IsZero reports whether nothing is asked of the machines.
func (m Machines) IsZero() bool { return reflect.ValueOf(m).IsZero() }

// Len is the number of steps.
func (p Plan) Len() int { return len(p.Steps) }

// SpecAfter returns the applied spec once n steps have taken effect.
func (p Plan) SpecAfter(n int) *operv1.NetworkSpec {
	if n == 0 {
		return p.From
	}
	return p.Steps[n-1].Spec
}

// Goal returns the spec at the plan's end.
func (p Plan) Goal() *operv1.NetworkSpec { return p.SpecAfter(p.Len()) }

type planFields Plan

type storedPlan struct {
	planFields
	Steps []storedStep `json:"steps"`
}

type storedStep struct {
	Step
	Patch json.RawMessage `json:"patch,omitempty"`
}

// MarshalJSON writes each step's spec as a merge patch against the one before,
// so that a large spec is stored once and the record fits its ConfigMap.
func (p Plan) MarshalJSON() ([]byte, error) {
	stored := storedPlan{planFields: planFields(p), Steps: []storedStep{}}
	for i, step := range p.Steps {
		patch, err := specdiff.Patch(p.SpecAfter(i), step.Spec)
		if err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
		stored.Steps = append(stored.Steps, storedStep{Step: step, Patch: patch})
	}
	return json.Marshal(stored)
}

// UnmarshalJSON rebuilds each step's spec from its patch.
func (p *Plan) UnmarshalJSON(data []byte) error {
	var stored storedPlan
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*p = Plan(stored.planFields)
	for i, step := range stored.Steps {
		spec, err := specdiff.Apply(p.SpecAfter(i), step.Patch)
		if err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
		step.Spec = spec
		p.Steps = append(p.Steps, step.Step)
	}
	return nil
}
