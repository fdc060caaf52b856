package config

import (
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
)

// Fault is one thing wrong with a configuration.
type Fault struct {
	// Field is a path such as spec.clusterNetwork[0].hostPrefix.
	Field string `json:"field"`
	// Message gives the value and what would be right.
	Message string `json:"message"`
}

// String returns "field: message".
func (f Fault) String() string {
	if f.Field == "" {
		return f.Message
	}
	return f.Field + ": " + f.Message
}

// Verdict says whether a configuration may be applied.
type Verdict string

const (
	// OK means the spec is valid and safe to apply.
	OK Verdict = "ok"
	// Invalid means no cluster could run the spec.
	Invalid Verdict = "invalid"
	// Unsafe means the spec is valid, but changing to it would break the cluster.
	Unsafe Verdict = "unsafe"
	// Incomplete means a file holds only part of a spec. Judge never returns it.
	Incomplete Verdict = "incomplete"
)

// Cluster holds the facts about a cluster that the rules depend on.
type Cluster struct {
	// Platform is empty when unknown.
	Platform configv1.PlatformType
	// HostMTU is the smallest MTU of the hosts' links, or 0 when unknown.
	HostMTU uint32
	// DualStackGate says that the platform's dual-stack feature gate is on.
	// Only AWS, Azure and GCP have one.
	DualStackGate bool
}

// Result is the judgement of a spec.
type Result struct {
	Verdict  Verdict `json:"verdict"`
	Errors   []Fault `json:"errors"`
	Warnings []Fault `json:"warnings"`
	// Spec is the defaulted spec. It is set when the verdict is OK or Unsafe.
	Spec *operv1.NetworkSpec `json:"spec,omitempty"`
}

// Invalidate adds faults to an invalid result, and has them replace those of a lesser verdict.
func (r *Result) Invalidate(faults ...Fault) {
	if r.Verdict != Invalid {
		*r = Result{Verdict: Invalid, Warnings: r.Warnings}
	}
	r.Errors = append(r.Errors, faults...)
}

// Allowing returns the result with unsafe changes of these fields let through.
// A path covers everything below it. An invalid spec stays invalid.
func (r Result) Allowing(paths []string) Result {
	if r.Verdict != Unsafe {
		return r
	}
	r.Errors = slices.DeleteFunc(slices.Clone(r.Errors), func(fault Fault) bool {
		return slices.ContainsFunc(paths, fault.within)
	})
	if len(r.Errors) == 0 {
		r.Verdict = OK
	}
	return r
}

// within reports whether the fault is in the field at a path, or below it.
func (f Fault) within(path string) bool {
	rest, found := strings.CutPrefix(f.Field, path)
	return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
}
