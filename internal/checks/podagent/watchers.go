package podagent

import (
	"context"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	// WatcherLabel marks the watchers. They have none of a run's labels, so that they outlive every run and runner.
	WatcherLabel = "cnoctl.io/mtu-watcher"
	// startsAtOnce keeps one call short on a large cluster.
	startsAtOnce = 50
)

// Watching is what KeepWatchers did and found.
type Watching struct {
	// Started names the nodes that have just been given a watcher. Each needs a sweep, which tells it the stage.
	Started []string
	// NotRunning has the nodes whose watcher does not run yet, those in Started among them.
	NotRunning []*nodetask.NoAnswerError
}

// KeepWatchers gives each of these nodes one watcher for its present boot, and removes all others. It waits for
// nothing, so call it until none is NotRunning. An empty image stands for nodetask.Image.
// The result holds beside an error too. The error is nodetask.Final if the cluster refuses the pods.
func KeepWatchers(ctx context.Context, api client.Client, image string, nodes []corev1.Node) (watching Watching, err error) {
	found, err := listWatchers(ctx, api)
	if err != nil {
		return watching, nodetask.Classify(err)
	}
	notRunning := func(node corev1.Node, why string) {
		watching.NotRunning = append(watching.NotRunning, &nodetask.NoAnswerError{Node: node.Name, Reason: "the watcher of new pods " + why})
	}
	var lacking []corev1.Node
	for _, node := range nodes {
		pod := found[watcherName(node)]
		switch {
		case pod == nil:
			lacking = append(lacking, node)
			notRunning(node, "has not started")
		case hasEnded(pod):
			lacking = append(lacking, node)
			notRunning(node, nodetask.WhyNotRunning(pod))
		default:
			delete(found, pod.Name)
			if why := nodetask.WhyNotRunning(pod); why != "" {
				notRunning(node, why)
			}
		}
	}
	for _, pod := range found {
		if err := api.Delete(ctx, pod); client.IgnoreNotFound(err) != nil {
			return watching, nodetask.Classify(fmt.Errorf("deleting the watcher on %s: %w", pod.Spec.NodeName, err))
		}
	}
	watching.Started, err = startWatchers(ctx, api, image, lacking[:min(len(lacking), startsAtOnce)])
	return watching, nodetask.Classify(err)
}

func startWatchers(ctx context.Context, api client.Client, image string, nodes []corev1.Node) (started []string, err error) {
	if image == "" && len(nodes) > 0 {
		if image, err = nodetask.Image(ctx, api); err != nil {
			return nil, err
		}
	}
	for _, node := range nodes {
		// A request that fails may still have made the pod, which the next call would then take for an old one.
		started = append(started, node.Name)
		if err := api.Create(ctx, Watcher(node, image)); client.IgnoreAlreadyExists(err) != nil {
			return started, fmt.Errorf("creating the watcher on %s: %w", node.Name, err)
		}
	}
	return started, nil
}

// RemoveWatchers removes them from every node.
func RemoveWatchers(ctx context.Context, api client.Writer) error {
	if err := api.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(names.Namespace), client.HasLabels{WatcherLabel}); err != nil {
		return fmt.Errorf("removing the watchers of new pods: %w", err)
	}
	return nil
}

// WatchersLeft reports whether any node has a watcher, which means that pods may still be capped.
func WatchersLeft(ctx context.Context, api client.Reader) (bool, error) {
	found, err := listWatchers(ctx, api)
	return len(found) > 0, err
}

func listWatchers(ctx context.Context, api client.Reader) (map[string]*corev1.Pod, error) {
	var list corev1.PodList
	if err := api.List(ctx, &list, client.InNamespace(names.Namespace), client.HasLabels{WatcherLabel}); err != nil {
		return nil, fmt.Errorf("listing the watchers of new pods: %w", err)
	}
	found := map[string]*corev1.Pod{}
	for i := range list.Items {
		found[list.Items[i].Name] = &list.Items[i]
	}
	return found, nil
}

// Watcher is a node's watcher. The kubelet restarts its script, so that it needs no runner to stay alive.
func Watcher(node corev1.Node, image string) *corev1.Pod {
	spec := nodetask.PodSpec(newJob(node.Name, WatchContainer, "watcher of new pods"), image)
	spec.RestartPolicy = corev1.RestartPolicyAlways
	meta := metav1.ObjectMeta{Namespace: names.Namespace, Name: watcherName(node), Labels: map[string]string{WatcherLabel: ""}}
	return &corev1.Pod{ObjectMeta: meta, Spec: spec}
}

// watcherName changes with each boot, since a node forgets its stage then.
func watcherName(node corev1.Node) string {
	return fmt.Sprintf("mtu-watch-%.8x", sha256.Sum256([]byte(node.Name+" "+node.Status.NodeInfo.BootID)))
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}
