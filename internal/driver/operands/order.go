package operands

import (
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/cnoctl/cnoctl/internal/kube/apply"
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
	familyChanges := node.family != "" && node.family != family
	if familyChanges {
		controlPlaneReady := controlPlane.family == family && controlPlane.rolledOut
		return Order{holdNode: !controlPlaneReady}
	}
	running, wanted := semanticOrNil(node.release), semanticOrNil(release)
	if running == nil || wanted == nil {
		return Order{}
	}
	if node.release == release {
		previous := semanticOrNil(controlPlane.release)
		controlPlaneIsOlder := previous != nil && previous.LessThan(wanted)
		return Order{holdControlPlane: controlPlaneIsOlder && !node.rolledOut}
	}
	upgrade, downgrade := running.LessThan(wanted), wanted.LessThan(running)
	if downgrade && !controlPlane.doneWith(release) {
		return Order{holdNode: true}
	}
	return Order{prePull: true, holdNode: !prePuller.doneWith(release), holdControlPlane: upgrade}
}

// semanticOrNil returns nil for a release, such as "latest", that cannot be compared with another.
func semanticOrNil(release string) *version.Version {
	parsed, err := version.ParseSemantic(release)
	if err != nil {
		return nil
	}
	return parsed
}

// Holds reports whether a workload must wait for its turn.
func (o Order) Holds(key apply.Ref) bool {
	switch key {
	case nodeRef():
		return o.holdNode
	case controlPlaneRef():
		return o.holdControlPlane
	}
	return false
}
