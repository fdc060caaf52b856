package live

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/podagent"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
)

func listLinuxNodes(ctx context.Context, api client.Reader) ([]corev1.Node, error) {
	var list corev1.NodeList
	if err := api.List(ctx, &list); err != nil {
		return nil, fmt.Errorf("listing nodes: %w", err)
	}
	slices.SortFunc(list.Items, func(a, b corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	return slices.DeleteFunc(list.Items, func(n corev1.Node) bool {
		return n.Labels[corev1.LabelOSStable] == string(corev1.Windows)
	}), nil
}

// setNodes takes in a listing. Nothing that was known of a node outlasts its reboot.
func (s *standing) setNodes(listed []corev1.Node) {
	known := s.byName()
	s.nodes = make([]*node, len(listed))
	for i, object := range listed {
		n, boot := known[object.Name], string(object.UID)+" "+object.Status.NodeInfo.BootID
		if n == nil || n.boot != boot {
			n = &node{name: object.Name, boot: boot, untold: n != nil}
		}
		// A kubelet is NotReady while ovnkube-node restarts, and still starts pods on the host's network.
		n.reachable = nodetask.Ready(object) || slices.ContainsFunc(object.Status.Conditions, mco.LacksPodNetwork)
		if !n.reachable {
			n.outdate()
		}
		s.nodes[i] = n
	}
}

// setWatchers takes in what became of the watchers. A pod may have been missed wherever one did not run.
func (s *standing) setWatchers(watching podagent.Watching, now time.Time) {
	reasons := map[string]string{}
	for _, fault := range watching.NotRunning {
		reasons[fault.Node] = fault.Reason
	}
	for _, n := range s.nodes {
		if n.unwatched == "" || !n.reachable {
			n.unwatchedSince = now
		}
		n.unwatched = reasons[n.name]
		if n.unwatched != "" {
			n.untold = true
			n.outdate()
		}
	}
}

// setPlugins takes in the pods of ovnkube-node. A sweep does not speak for a plugin that has started since.
func (s *standing) setPlugins(pods []corev1.Pod, began, now time.Time) {
	found := map[string]pluginPod{}
	for _, pod := range pods {
		if pod.DeletionTimestamp == nil {
			found[pod.Spec.NodeName] = pluginPod{
				name: pod.Name, uid: pod.UID, ready: slices.ContainsFunc(pod.Status.Conditions, isReady),
				ofThisStage: !pod.CreationTimestamp.Time.Before(began.Truncate(time.Second)),
			}
		}
	}
	for _, n := range s.nodes {
		if found[n.name] != n.plugin {
			n.outdate()
		}
		if n.plugin.ready || n.awaySince.IsZero() || !n.reachable {
			n.awaySince = now
		}
		n.plugin = found[n.name]
	}
}

func isReady(c corev1.PodCondition) bool {
	return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
}

func (s *standing) byName() map[string]*node {
	byName := make(map[string]*node, len(s.nodes))
	for _, n := range s.nodes {
		byName[n.name] = n
	}
	return byName
}

// readPlugins returns ovnkube-node's pods, and how many of them may be unavailable at once.
func readPlugins(ctx context.Context, api client.Reader, nodes int) (pods []corev1.Pod, budget int, err error) {
	set, err := kube.Find[appsv1.DaemonSet](ctx, api, names.OVNNamespace, names.OVNNode)
	if err != nil {
		return nil, 0, fmt.Errorf("reading DaemonSet %s: %w", names.OVNNode, err)
	}
	pods, err = listPlugins(ctx, api)
	return pods, MaxUnavailable(set, nodes), err
}

func listPlugins(ctx context.Context, api client.Reader, options ...client.ListOption) ([]corev1.Pod, error) {
	var list corev1.PodList
	options = append(options, client.InNamespace(names.OVNNamespace), client.MatchingLabels{"app": names.OVNNode})
	if err := api.List(ctx, &list, options...); err != nil {
		return nil, fmt.Errorf("listing the pods of %s: %w", names.OVNNode, err)
	}
	return list.Items, nil
}

// MaxUnavailable is the size of a batch of restarts, and never below one. It rounds a percentage up, as the DaemonSet's controller does.
func MaxUnavailable(set *appsv1.DaemonSet, nodes int) int {
	if set == nil || set.Spec.UpdateStrategy.RollingUpdate == nil {
		return 1
	}
	budget, err := intstr.GetScaledValueFromIntOrPercent(set.Spec.UpdateStrategy.RollingUpdate.MaxUnavailable, nodes, true)
	if err != nil { // unset, most often
		return 1
	}
	return max(budget, 1)
}
