package rehearsal

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/cnoctl/cnoctl/internal/cli/control"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox"
)

// The kinds of fault.
const (
	BlockDrain = "block-drain"
	NotReady   = "not-ready"
	Degrade    = "degrade"
)

// FaultKinds lists the faults that can be staged.
func FaultKinds() []string { return []string{BlockDrain, NotReady, Degrade} }

// Fault is trouble on one node. Its JSON form is promised.
type Fault struct {
	Kind string `json:"kind"`
	Node string `json:"node"`
}

func (f Fault) String() string { return f.Kind + " on " + f.Node }

// Healed lists the faults that were ended. Its JSON form is promised.
type Healed struct {
	Healed []Fault `json:"healed"`
}

// Report is what the simulator has seen so far. Its JSON form is promised.
type Report struct {
	// Reboots counts those that each node has begun.
	Reboots    map[string]int `json:"reboots"`
	Violations []string       `json:"violations"`
	// Faults are those in force.
	Faults []Fault `json:"faults"`
}

// drills stages faults, and remembers them so that they can be healed.
type drills struct {
	cluster *sandbox.Cluster
	hosted  bool
	reboots func() map[string]int

	mu     sync.Mutex
	faults []Fault
}

// drill is how one kind of fault begins and ends. Either may be repeated.
type drill struct {
	begin, end func(ctx context.Context, node string) error
}

func (d *drills) byKind() map[string]drill {
	degrade := func(reason string) func(context.Context, string) error {
		return func(_ context.Context, node string) error {
			d.cluster.DegradeNode(node, reason)
			return nil
		}
	}
	return map[string]drill{
		BlockDrain: {d.cluster.GuardNode, d.cluster.UnguardNode},
		NotReady:   {d.cluster.KeepDown, d.cluster.BringBack},
		Degrade:    {degrade("a drill has made this node's daemon fail; end it with: cnoctl sandbox heal"), degrade("")},
	}
}

// objection says why a fault would do nothing on this cluster, if it would.
func (d *drills) objection(fault Fault) string {
	nodes := slices.Sorted(maps.Keys(d.cluster.Machines()))
	switch {
	case !slices.Contains(FaultKinds(), fault.Kind):
		return fmt.Sprintf("the running sandbox knows no fault %q", fault.Kind)
	case !slices.Contains(nodes, fault.Node):
		return fmt.Sprintf("the sandbox has no Linux node named %q; it has %s", fault.Node, names.Few(nodes))
	case d.hosted && fault.Kind != NotReady:
		return "a hosted cluster has no Machine Config Operator to drain or degrade a node"
	case len(nodes) == 1 && fault.Kind == BlockDrain:
		return "a cluster's only node is never drained"
	}
	return ""
}

func (d *drills) stage(ctx context.Context, fault Fault) (Fault, error) {
	if reason := d.objection(fault); reason != "" {
		return fault, &control.Refused{Reason: reason}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	// It is noted first, so that one which is only half staged is healed too.
	if !slices.Contains(d.faults, fault) {
		d.faults = append(d.faults, fault)
	}
	return fault, d.byKind()[fault.Kind].begin(ctx, fault.Node)
}

func (d *drills) heal(ctx context.Context, _ nothing) (Healed, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	result := Healed{Healed: []Fault{}}
	for len(d.faults) > 0 {
		fault := d.faults[0]
		if err := d.byKind()[fault.Kind].end(ctx, fault.Node); err != nil {
			return result, fmt.Errorf("ending %s: %w", fault, err)
		}
		d.faults, result.Healed = d.faults[1:], append(result.Healed, fault)
	}
	return result, nil
}

func (d *drills) report(context.Context, nothing) (Report, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return Report{
		Reboots:    d.reboots(),
		Violations: append([]string{}, d.cluster.Violations()...),
		Faults:     append([]Fault{}, d.faults...),
	}, nil
}

// FollowViolations passes on each violation once, soon after it happens, until ctx ends.
func (r *Rehearsal) FollowViolations(ctx context.Context, tell func(violation string)) {
	told := 0
	wait.UntilWithContext(ctx, func(context.Context) {
		for _, violation := range r.Cluster.Violations()[told:] {
			tell(violation)
			told++
		}
	}, 100*time.Millisecond)
}
