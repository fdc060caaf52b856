// Package migrations plans configuration changes. Everything here is pure:
// (applied spec, desired spec, cluster facts) in, an ordered list of steps out.
package migrations

import (
	"encoding/json"
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/specdiff"
)

// Kind names a plan after its most significant change. It is a label for people:
// what a plan needs of the phases and the drivers is in its steps.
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
	// NeedsApproval is set when the plan reboots nodes, or makes an unsafe change, for an edit that did not ask for it.
	NeedsApproval bool `json:"needsApproval,omitempty"`
	// ApprovalReason says why the edit cannot be applied directly, for whoever is asked to approve.
	ApprovalReason string `json:"approvalReason,omitempty"`
	// Undoes is the goal that a way back gives up.
	Undoes *operv1.NetworkSpec `json:"undoes,omitempty"`
	// Uplink is the permanent host MTU that we had set before this plan sets another.
	Uplink Uplink `json:"uplink,omitzero"`
	// Devices stands in for Uplink if the plan's own settings are given by role.
	Devices HostDevices `json:"devices,omitempty"`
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
