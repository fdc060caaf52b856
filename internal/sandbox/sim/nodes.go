package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Nodes lists the nodes by name. They may be the cache's own: copy one before changing it.
func Nodes(ctx context.Context, c client.Reader) ([]*corev1.Node, error) {
	var list corev1.NodeList
	if err := c.List(ctx, &list, client.UnsafeDisableDeepCopy); err != nil {
		return nil, fmt.Errorf("list nodes: %w", err)
	}
	nodes := make([]*corev1.Node, len(list.Items))
	for i := range list.Items {
		nodes[i] = &list.Items[i]
	}
	slices.SortFunc(nodes, func(a, b *corev1.Node) int { return strings.Compare(a.Name, b.Name) })
	return nodes, nil
}

// IsUp reports whether the node's Ready condition is True.
func IsUp(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// noNetwork is the kubelet's message while its node has no pod network.
const noNetwork = "container runtime network not ready: NetworkReady=false reason:NetworkPluginNotReady " +
	"message:Network plugin returns error: no CNI configuration file in /etc/kubernetes/cni/net.d/. " +
	"Has your network provider started?"

// LacksNetwork reports whether the node is NotReady for want of a pod network.
func LacksNetwork(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Message == noNetwork
	})
}

// KubeletRuns reports whether the node can run pods on the host's network, the MCO's daemon among them.
func KubeletRuns(node *corev1.Node) bool { return IsUp(node) || LacksNetwork(node) }

// Address returns the node's first InternalIP, or "".
func Address(node *corev1.Node) string {
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			return address.Address
		}
	}
	return ""
}

// IsWindows reports whether the node is one that no pool takes.
func IsWindows(node *corev1.Node) bool { return node.Labels[corev1.LabelOSStable] == "windows" }

// SetUp sets the Ready condition on the object, as the kubelet would.
func SetUp(node *corev1.Node, up bool, now time.Time) {
	ready := corev1.NodeCondition{
		Type: corev1.NodeReady, Status: corev1.ConditionTrue,
		Reason: "KubeletReady", Message: "kubelet is posting ready status",
		LastHeartbeatTime: metav1.NewTime(now), LastTransitionTime: metav1.NewTime(now),
	}
	if !up {
		ready.Status, ready.Reason, ready.Message = corev1.ConditionUnknown, "NodeStatusUnknown", "Kubelet stopped posting node status."
	}
	setReady(node, ready)
}

// SetNetworkDown sets the Ready condition on the object, as a kubelet with no pod network would.
func SetNetworkDown(node *corev1.Node, now time.Time) {
	setReady(node, corev1.NodeCondition{
		Type: corev1.NodeReady, Status: corev1.ConditionFalse, Reason: "KubeletNotReady", Message: noNetwork,
		LastHeartbeatTime: metav1.NewTime(now), LastTransitionTime: metav1.NewTime(now),
	})
}

func setReady(node *corev1.Node, ready corev1.NodeCondition) {
	i := slices.IndexFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	if i < 0 {
		node.Status.Conditions = append(node.Status.Conditions, ready)
	} else if node.Status.Conditions[i].Status != ready.Status {
		node.Status.Conditions[i] = ready
	}
}
