package nodetask

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// NotReady is the reason given for a node on which no pod was tried.
const NotReady = "the kubelet is not Ready"

// Coverage says which nodes a measurement leaves out, and who made it. Its JSON form is promised.
type Coverage struct {
	// Simulated is true if a sandbox answered, and no script ran.
	Simulated bool `json:"simulated,omitempty"`
	// Partial is true if a selector left Linux nodes out.
	Partial bool `json:"partial,omitempty"`
	// Windows names the nodes on which the scripts cannot run.
	Windows []string `json:"windows,omitempty"`
}

// Nodes are a cluster's Linux nodes, in the order of their names.
type Nodes struct {
	Linux, Selected []corev1.Node
	Coverage
}

// ListNodes reads the nodes. A nil selector selects all. It is a BrokenError if no Linux node is selected or Ready.
func ListNodes(ctx context.Context, api client.Reader, selector labels.Selector) (Nodes, error) {
	var list corev1.NodeList
	if err := api.List(ctx, &list); err != nil {
		return Nodes{}, fmt.Errorf("listing nodes: %w", err)
	}
	slices.SortFunc(list.Items, func(a, b corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	var nodes Nodes
	for _, node := range list.Items {
		selected := selector == nil || selector.Matches(labels.Set(node.Labels))
		windows := node.Labels[corev1.LabelOSStable] == string(corev1.Windows)
		switch {
		case windows && selected:
			nodes.Windows = append(nodes.Windows, node.Name)
		case windows:
		case selected:
			nodes.Linux, nodes.Selected = append(nodes.Linux, node), append(nodes.Selected, node)
		default:
			nodes.Linux, nodes.Partial = append(nodes.Linux, node), true
		}
	}
	if !slices.ContainsFunc(nodes.Linux, Ready) {
		return Nodes{}, &BrokenError{"no Linux node is Ready"}
	}
	if len(nodes.Selected) == 0 {
		return Nodes{}, &BrokenError{fmt.Sprintf("no Linux node matches %s", selector)}
	}
	return nodes, nil
}

// FromNodes is a Round that reads the nodes, as ListNodes does, and makes its jobs from them.
func FromNodes(api client.Reader, selector labels.Selector, jobs func(Nodes) []*Job) Round {
	return func(ctx context.Context) ([]*Job, error) {
		nodes, err := ListNodes(ctx, api, selector)
		if err != nil {
			return nil, err
		}
		return jobs(nodes), nil
	}
}

// Ready reports whether a node's kubelet can be expected to start a pod.
func Ready(node corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}

// Address returns a node's first internal address, which is of the cluster's primary IP family, or nothing.
func Address(node corev1.Node) string {
	for _, address := range node.Status.Addresses {
		if address.Type == corev1.NodeInternalIP {
			return address.Address
		}
	}
	return ""
}
