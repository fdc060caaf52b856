package networkchange

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// The conditions of a NetworkChange, as kstatus reads them. Exactly one is true.
const (
	Ready       = "Ready"
	Reconciling = "Reconciling"
	Stalled     = "Stalled"
)

// Status says where an object in a cluster stands.
type Status struct {
	// ObservedGeneration is -1 until a controller has seen the object.
	ObservedGeneration int64              `json:"observedGeneration"`
	Conditions         []metav1.Condition `json:"conditions,omitempty"`
	// Digest is set when the change begins, and covers its name and the part of the spec that is fixed from then on.
	Digest string `json:"digest,omitempty"`
	// Workflow is the ID of its workflow, if it has needed one.
	Workflow string `json:"workflow,omitempty"`
	// Ending is set once it has ended. It is then never run again.
	Ending *Ending `json:"ending,omitempty"`
	// Commit says what to commit to Git, once it has ended.
	Commit string `json:"commit,omitempty"`
}

// Ending is how a change ended.
type Ending struct {
	Succeeded bool        `json:"succeeded"`
	Reason    string      `json:"reason"`
	Message   string      `json:"message"`
	At        metav1.Time `json:"at"`
}
