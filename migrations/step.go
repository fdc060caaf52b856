package migrations

import (
	"slices"

	operv1 "github.com/openshift/api/operator/v1"
)

// Step is one spec to reach, and the proof that it was reached. Its fields are the whole
// list of instructions that the phases and the drivers follow, in this order:
//
//	What it may change   Allows, judged against Spec
//	Proofs before        Confirm, Requires, Quiet, AtRest, then Proofs
//	What it does         Hosts, Spec, Actions
//	Proofs after         Targets, then Machines or ManualReboot, then Proofs
//	What it leaves       HostMTU, NoReturn
//
// Summary, MachineConfigs and Reboots describe the step. Requires, Targets and Machines
// are the same sort of proof, asked at three moments. A new proof from the machines' configs
// is therefore a field of Machines, a new measurement is a ProofName, and a new thing to do is
// an ActionKind; none is a new field here.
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
	// Proofs are measured on the nodes, in this order, before the step starts or at its end.
	Proofs []Proof `json:"proofs,omitempty"`
}

// Action is one thing that a step does besides changing the spec.
type Action struct {
	Kind ActionKind `json:"kind"`
	// Cap, for SetPods, is the MTU of every route; 0 for none. Link is that of the link; 0 leaves it alone.
	Cap  uint32 `json:"cap,omitempty"`
	Link uint32 `json:"link,omitempty"`
	// MTU, for RestartPlugin, is what ovnkube must accept, and RoutableMTU what it must send if that is less.
	MTU         uint32 `json:"mtu,omitempty"`
	RoutableMTU uint32 `json:"routableMTU,omitempty"`
}

// ActionKind says what an Action does.
type ActionKind string

// DropRecord deletes applied-cluster. The stock operator accepts an unsafe change in no other way.
const DropRecord ActionKind = "DropRecord"

// The actions of a live change of the MTU.
const (
	// SetPods changes every running pod. The step ends only once a fresh sweep of all nodes finds them so.
	SetPods ActionKind = "SetPods"
	// RestartPlugin restarts ovnkube-node, in batches, wherever it runs with other figures.
	RestartPlugin ActionKind = "RestartPlugin"
	// HoldPools keeps every pool paused. A Quiet step pauses them as it is written, and any other finds them so.
	HoldPools ActionKind = "HoldPools"
	// ReleasePools unpauses them, once each targets a config without the migration.
	ReleasePools ActionKind = "ReleasePools"
)

// Takes reports whether the step has an action of this kind.
func (s Step) Takes(kind ActionKind) bool {
	return slices.ContainsFunc(s.Actions, func(action Action) bool { return action.Kind == kind })
}

// AllowsAll reports whether the step is exempt from every check for unsafe changes.
func (s Step) AllowsAll() bool { return slices.Contains(s.Allows, wholeSpec) }

const wholeSpec = "spec"
