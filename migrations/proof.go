package migrations

// Proof is a measurement that pods make on every node, and that must come out right.
type Proof struct {
	Name ProofName `json:"name"`
	// After is set for a proof that ends the step. Any other must pass before the step starts.
	After bool `json:"after,omitempty"`
	// HostMTU is the figure that the name speaks of. The pods' figures are those of the step's spec.
	HostMTU uint32 `json:"hostMTU,omitempty"`
	// AtLeast, for ProveLastingMTU, lets a host boot with more than HostMTU.
	AtLeast bool `json:"atLeast,omitempty"`
	// Required is set if the plan has no other ground, and so must not go on where pods cannot run.
	Required bool `json:"required,omitempty"`
	// RaisedTo, for ProveHosts, is an MTU that every host's drivers must be able to take.
	RaisedTo uint32 `json:"raisedTo,omitempty"`
}

// ProofName says what a Proof shows. A step has at most one proof of each name.
type ProofName string

const (
	// ProveHosts shows that br-ex and every device under it have at least HostMTU now.
	ProveHosts ProofName = "hosts"
	// ProveLastingMTU shows that every host will boot with HostMTU once no migration forces it.
	ProveLastingMTU ProofName = "lasting-mtu"
	// ProvePaths shows that packets of HostMTU bytes cross between hosts, whatever the routes allow.
	ProvePaths ProofName = "paths"
	// ProveMTU shows that a new pod on every node has the spec's MTU, and that its host carries that.
	// If HostMTU is set, every host must have exactly that.
	ProveMTU ProofName = "mtu"
	// ProveIPsec shows that every node has its security associations, and that its ESP counters rise.
	ProveIPsec ProofName = "ipsec"
)
