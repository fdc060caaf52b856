package operands

import (
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/cnoctl/cnoctl/internal/kube/apply"
	"github.com/cnoctl/cnoctl/internal/names"
)

// workloadState is a live workload, as far as the order of a rollout depends on it. The zero value is an absent one.
type workloadState struct {
	exists, rolledOut bool
	release, family   string
}

func (s workloadState) doneWith(release string) bool { return s.rolledOut && s.release == release }

// Order says what a pass leaves for later.
type Order struct {
	holdNode, holdControlPlane bool
	// prePull renders the DaemonSet that pulls the new image before any node's network restarts.
	prePull bool
}

// orderOf decides from the live workloads alone, so a restart loses nothing.
//
// The control plane must know a new address family before any node uses it. In
// an upgrade the nodes go first, and in a downgrade last, so that no node is ever
// older than the control plane.
func orderOf(node, controlPlane, prePuller workloadState, release, family string) Order {
	if !node.exists || !controlPlane.exists {
		return Order{}
	}
	if node.family != "" && node.family != family {
		return Order{holdNode: controlPlane.family != family || !controlPlane.rolledOut}
	}
	running, err1 := version.ParseSemantic(node.release)
	wanted, err2 := version.ParseSemantic(release)
	switch {
	case err1 != nil || err2 != nil:
		return Order{}
	case node.release == release:
		previous, err := version.ParseSemantic(controlPlane.release)
		return Order{holdControlPlane: err == nil && previous.LessThan(wanted) && !node.rolledOut}
	case wanted.LessThan(running) && !controlPlane.doneWith(release):
		return Order{holdNode: true}
	}
	return Order{prePull: true, holdNode: !prePuller.doneWith(release), holdControlPlane: running.LessThan(wanted)}
}

// Holds reports whether a workload must wait for its turn.
func (o Order) Holds(r apply.Ref) bool {
	return r.Namespace == names.OVNNamespace &&
		(r.Kind == "DaemonSet" && r.Name == names.OVNNode && o.holdNode || r.Kind == "Deployment" && r.Name == names.OVNControlPlane && o.holdControlPlane)
}
