package mco

import (
	"context"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cnoctl/cnoctl/internal/names"
)

// restartSettles is how long after a reboot the kubelet may still show containers from before it.
// It is also how long one look at the pods is cached.
const restartSettles = 30 * time.Second

// restartInspector finds the nodes on which ovnkube has restarted with no reboot.
type restartInspector struct {
	live client.Reader

	mu        sync.Mutex
	since, at time.Time
	found     []string
	// rebooted has the nodes on which nothing has run since that time, which cannot change.
	rebooted map[string]bool
}

// RestartedWithoutReboot returns, sorted, the nodes on which ovnkube started after a time while some
// other container still runs from before it. It only informs, so on an error it repeats its last answer.
func (o *Observer) RestartedWithoutReboot(ctx context.Context, since, now time.Time) []string {
	r := o.restarts
	r.mu.Lock()
	defer r.mu.Unlock()
	if !since.Equal(r.since) {
		r.since, r.at, r.found, r.rebooted = since, time.Time{}, nil, map[string]bool{}
	}
	if now.Sub(r.at) < restartSettles {
		return r.found
	}
	r.at = now
	ctx, stop := context.WithTimeout(ctx, lookupTimeout)
	defer stop()
	if found, err := r.look(ctx); err != nil {
		log.FromContext(ctx).V(1).Info("cannot look for restarts of ovnkube", "error", err)
	} else {
		r.found = found
	}
	return r.found
}

func (r *restartInspector) look(ctx context.Context) (found []string, err error) {
	var plugins corev1.PodList
	if err := r.live.List(ctx, &plugins, fromWatchCache(), client.InNamespace(names.OVNNamespace), client.MatchingLabels{"app": names.OVNNode}); err != nil {
		return nil, err
	}
	lookups := 0
	for _, plugin := range plugins.Items {
		node := plugin.Spec.NodeName
		if r.rebooted[node] || !slices.ContainsFunc(plugin.Status.ContainerStatuses, r.isRestartedOVNKube) {
			continue
		}
		// A pod outlives a reboot, and its containers do not. One that was made anew shows nothing, so its neighbours must.
		witnesses := corev1.PodList{Items: []corev1.Pod{plugin}}
		if !plugin.CreationTimestamp.Time.Before(r.since) {
			if lookups++; lookups > maxLookups {
				continue
			}
			witnesses.Items = nil
			if err := r.live.List(ctx, &witnesses, fromWatchCache(), client.MatchingFields{"spec.nodeName": node}); err != nil {
				return nil, err
			}
		}
		if slices.ContainsFunc(witnesses.Items, r.runsFromBefore) {
			found = append(found, node)
		} else {
			r.rebooted[node] = true
		}
	}
	slices.Sort(found)
	return slices.Compact(found), nil
}

func (r *restartInspector) isRestartedOVNKube(c corev1.ContainerStatus) bool {
	// Before 4.14 the container had the pod's name.
	isOVNKube := c.Name == "ovnkube-controller" || c.Name == names.OVNNode
	running := c.State.Running
	return isOVNKube && running != nil && running.StartedAt.After(r.since) && r.at.Sub(running.StartedAt.Time) >= restartSettles
}

func (r *restartInspector) runsFromBefore(pod corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool {
		return c.State.Running != nil && !c.State.Running.StartedAt.After(r.since)
	})
}
