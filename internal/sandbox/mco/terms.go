// Package mco simulates the Machine Config Operator as separate loops that talk
// only through the API, one write at a time, as the real ones do.
//
// It agrees with the real template, render and node controllers on the order of writes, and on the pools' counts and
// conditions. It differs in these:
//
//   - A rendered config has 1 to 2 kB, with the units that matter and the same decoy strings. A real one has about
//     160 kB.
//   - The render and node controllers wait their whole delay from when there is work. The real ones wait up to 5 s,
//     from any event for the pool.
//   - Nodes get no taint and no topology annotation.
//   - A config is refused only for an unknown Ignition version or extension, or a relative path.
//   - The daemon writes no MachineConfigNode, so a real node controller logs that each is missing and leaves the
//     message of NodeDegraded empty.
package mco

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// The annotations through which a node's daemon and the controllers talk.
const (
	CurrentConfig    = "machineconfiguration.openshift.io/currentConfig"
	DesiredConfig    = "machineconfiguration.openshift.io/desiredConfig"
	State            = "machineconfiguration.openshift.io/state"
	Reason           = "machineconfiguration.openshift.io/reason"
	DesiredDrain     = "machineconfiguration.openshift.io/desiredDrain"
	LastAppliedDrain = "machineconfiguration.openshift.io/lastAppliedDrain"
	PostConfigAction = "machineconfiguration.openshift.io/post-config-action"
)

// ControllerConfigName is the name of the one ControllerConfig.
const ControllerConfigName = "machine-config-controller"

const (
	stateDone           = "Done"
	stateWorking        = "Working"
	stateDegraded       = "Degraded"
	stateUnreconcilable = "Unreconcilable"

	drainPrefix    = "drain-"
	uncordonPrefix = "uncordon-"

	master  = "master"
	worker  = "worker"
	arbiter = "arbiter"
)

// SettledOn returns the annotations of a node at rest on a rendered config.
func SettledOn(config string) map[string]string {
	return map[string]string{
		CurrentConfig: config, DesiredConfig: config, State: stateDone, Reason: "",
		DesiredDrain: uncordonPrefix + config, LastAppliedDrain: uncordonPrefix + config,
	}
}

func isDone(node *corev1.Node) bool {
	a := node.Annotations
	return a[CurrentConfig] != "" && a[CurrentConfig] == a[DesiredConfig] && a[State] == stateDone
}

func isDegraded(node *corev1.Node) bool {
	return node.Annotations[State] == stateDegraded || node.Annotations[State] == stateUnreconcilable
}

func isFailing(node *corev1.Node) bool {
	return isDegraded(node) && node.Annotations[CurrentConfig] != node.Annotations[DesiredConfig]
}

func isReady(node *corev1.Node) bool {
	troubled := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return (c.Type == corev1.NodeDiskPressure || c.Type == corev1.NodeNetworkUnavailable) && c.Status != corev1.ConditionFalse
	})
	return sim.IsUp(node) && !troubled && !node.Spec.Unschedulable
}

func isUnavailable(node *corev1.Node) bool {
	return !isReady(node) || !isDone(node) && !isFailing(node)
}

// selectorOf treats an empty, absent or invalid selector as matching nothing.
func selectorOf(s *metav1.LabelSelector) labels.Selector {
	selector, err := metav1.LabelSelectorAsSelector(s)
	if err != nil || selector.Empty() {
		return labels.Nothing()
	}
	return selector
}

// Members sorts nodes into pools, by pool name. A node is in one pool at most.
func Members(pools []mcfgv1.MachineConfigPool, nodes []*corev1.Node) map[string][]*corev1.Node {
	selectors := map[string]labels.Selector{}
	for i := range pools {
		selectors[pools[i].Name] = selectorOf(pools[i].Spec.NodeSelector)
	}
	members := map[string][]*corev1.Node{}
	for _, node := range nodes {
		if pool := poolOf(selectors, node); pool != "" {
			members[pool] = append(members[pool], node)
		}
	}
	return members
}

func poolOf(selectors map[string]labels.Selector, node *corev1.Node) string {
	var isMaster, isWorker bool
	var custom []string
	for pool, selector := range selectors {
		switch {
		case !selector.Matches(labels.Set(node.Labels)):
		case pool == master:
			isMaster = true
		case pool == worker:
			isWorker = true
		default:
			custom = append(custom, pool)
		}
	}
	switch {
	case sim.IsWindows(node) || len(custom) > 1:
		return ""
	case isMaster:
		return master
	case len(custom) == 1:
		return custom[0]
	case isWorker:
		return worker
	}
	return ""
}

// Pools lists the pools by name.
func Pools(ctx context.Context, c client.Reader) ([]mcfgv1.MachineConfigPool, error) {
	var list mcfgv1.MachineConfigPoolList
	if err := c.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("list pools: %w", err)
	}
	slices.SortFunc(list.Items, func(a, b mcfgv1.MachineConfigPool) int { return strings.Compare(a.Name, b.Name) })
	return list.Items, nil
}

// PoolIs reports whether a condition of the pool is True.
func PoolIs(pool *mcfgv1.MachineConfigPool, kind mcfgv1.MachineConfigPoolConditionType) bool {
	return slices.ContainsFunc(pool.Status.Conditions, func(c mcfgv1.MachineConfigPoolCondition) bool {
		return c.Type == kind && c.Status == corev1.ConditionTrue
	})
}

func setPoolCondition(pool *mcfgv1.MachineConfigPool, kind mcfgv1.MachineConfigPoolConditionType, is bool, reason, message string, now time.Time) {
	next := mcfgv1.MachineConfigPoolCondition{
		Type: kind, Status: conditionStatus(is), Reason: reason, Message: message, LastTransitionTime: metav1.NewTime(now),
	}
	for i, old := range pool.Status.Conditions {
		if old.Type == kind {
			if old.Status == next.Status {
				next.LastTransitionTime = old.LastTransitionTime
			}
			pool.Status.Conditions[i] = next
			return
		}
	}
	pool.Status.Conditions = append(pool.Status.Conditions, next)
}

func conditionStatus(is bool) corev1.ConditionStatus {
	if is {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

// patchNode writes a change to a copy of node. A deleted node is no error.
func patchNode(ctx context.Context, c client.Client, node *corev1.Node, change func(*corev1.Node)) error {
	changed := node.DeepCopy()
	change(changed)
	if err := c.Patch(ctx, changed, client.MergeFrom(node)); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("patch node %s: %w", node.Name, err)
	}
	return nil
}

func annotate(ctx context.Context, c client.Client, node *corev1.Node, annotations map[string]string) error {
	return patchNode(ctx, c, node, func(n *corev1.Node) {
		for key, value := range annotations {
			metav1.SetMetaDataAnnotation(&n.ObjectMeta, key, value)
		}
	})
}
