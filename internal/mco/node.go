package mco

import (
	"strings"
	"time"

	daemon "github.com/openshift/machine-config-operator/pkg/daemon/constants"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// node holds the fields of a Node that this package reads.
type node struct {
	name, bootID     string
	labels           map[string]string
	current, desired string
	state, reason    string
	system           System
	// layered is set if it runs, or is bound for, an image that was built on the cluster.
	layered      bool
	imagePending bool
	drainPending bool
	rebooting    bool
	cordoned     bool
	ready        bool
	// noPodNetwork is set if that is why it is not ready.
	noPodNetwork bool
	// pressure names a condition other than Ready that makes the MCO pass it over.
	pressure     corev1.NodeConditionType
	created      time.Time
	readyChanged time.Time
	// drain is filled in for a few of the nodes whose drain is pending.
	drain drainLookup
}

func readNode(n *corev1.Node) node {
	a := n.Annotations
	drain := a[daemon.DesiredDrainerAnnotationKey]
	out := node{
		name:         n.Name,
		labels:       n.Labels,
		bootID:       n.Status.NodeInfo.BootID,
		current:      a[daemon.CurrentMachineConfigAnnotationKey],
		desired:      a[daemon.DesiredMachineConfigAnnotationKey],
		state:        a[daemon.MachineConfigDaemonStateAnnotationKey],
		reason:       a[daemon.MachineConfigDaemonReasonAnnotationKey],
		system:       systemOf(n),
		layered:      a[daemon.CurrentImageAnnotationKey] != "" || a[daemon.DesiredImageAnnotationKey] != "",
		imagePending: a[daemon.CurrentImageAnnotationKey] != a[daemon.DesiredImageAnnotationKey],
		drainPending: strings.HasPrefix(drain, daemon.DrainerStateDrain+"-") && drain != a[daemon.LastAppliedDrainerAnnotationKey],
		rebooting:    a[daemon.MachineConfigDaemonPostConfigAction] == daemon.MachineConfigDaemonStateRebooting,
		cordoned:     n.Spec.Unschedulable,
		created:      n.CreationTimestamp.Time,
	}
	for _, c := range n.Status.Conditions {
		switch {
		case c.Type == corev1.NodeReady:
			out.ready, out.readyChanged = c.Status == corev1.ConditionTrue, c.LastTransitionTime.Time
			out.noPodNetwork = LacksPodNetwork(c)
		case isPressure(c.Type) && c.Status != corev1.ConditionFalse:
			out.pressure = c.Type
		}
	}
	return out
}

func isPressure(t corev1.NodeConditionType) bool {
	return t == corev1.NodeDiskPressure || t == corev1.NodeNetworkUnavailable
}

// done reports that the daemon has nothing left to do, whatever config that is on.
func (n *node) done() bool {
	return n.current != "" && n.current == n.desired && !n.imagePending &&
		n.state == daemon.MachineConfigDaemonStateDone
}

func (n *node) degraded() bool {
	return n.state == daemon.MachineConfigDaemonStateDegraded || n.state == daemon.MachineConfigDaemonStateUnreconcilable
}

// updating reports that the MCO has picked the node and not finished with it.
func (n *node) updating() bool {
	return n.current != n.desired || n.imagePending || n.state == daemon.MachineConfigDaemonStateWorking
}

// unavailability says why the MCO would not pick the node, or is empty.
func (n *node) unavailability() string {
	switch {
	case !n.ready:
		return "NotReady"
	case n.cordoned:
		return "cordoned"
	}
	return string(n.pressure)
}

// TrimNode is a cache transform that keeps only a Node's identity, labels, boot ID
// and the fields this package reads. Other objects pass through.
func TrimNode(obj any) (any, error) {
	if n, ok := obj.(*corev1.Node); ok {
		return trimmed(n), nil
	}
	return obj, nil
}

func trimmed(n *corev1.Node) *corev1.Node {
	out := &corev1.Node{
		TypeMeta: n.TypeMeta,
		ObjectMeta: metav1.ObjectMeta{
			Name:              n.Name,
			UID:               n.UID,
			ResourceVersion:   n.ResourceVersion,
			CreationTimestamp: n.CreationTimestamp,
			Labels:            n.Labels,
			Annotations:       map[string]string{},
		},
		Spec: corev1.NodeSpec{Unschedulable: n.Spec.Unschedulable},
		Status: corev1.NodeStatus{NodeInfo: corev1.NodeSystemInfo{
			BootID: n.Status.NodeInfo.BootID, OSImage: n.Status.NodeInfo.OSImage,
		}},
	}
	for _, key := range []string{
		daemon.CurrentMachineConfigAnnotationKey, daemon.DesiredMachineConfigAnnotationKey,
		daemon.CurrentImageAnnotationKey, daemon.DesiredImageAnnotationKey,
		daemon.MachineConfigDaemonStateAnnotationKey, daemon.MachineConfigDaemonReasonAnnotationKey,
		daemon.DesiredDrainerAnnotationKey, daemon.LastAppliedDrainerAnnotationKey,
		daemon.MachineConfigDaemonPostConfigAction,
	} {
		if value, ok := n.Annotations[key]; ok {
			out.Annotations[key] = value
		}
	}
	for _, c := range n.Status.Conditions {
		if c.Type == corev1.NodeReady || isPressure(c.Type) {
			kept := corev1.NodeCondition{Type: c.Type, Status: c.Status, LastTransitionTime: c.LastTransitionTime}
			if LacksPodNetwork(c) {
				kept.Message = noPodNetwork
			}
			out.Status.Conditions = append(out.Status.Conditions, kept)
		}
	}
	return out
}
