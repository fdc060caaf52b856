package mtucheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	// podsAtOnce bounds the load on the API server and the plugin, whatever the number of nodes.
	podsAtOnce  = 100
	firstPoll   = 25 * time.Millisecond
	slowestPoll = time.Second
)

// task is one pod to run.
type task struct {
	pod      *corev1.Pod
	finished func(*corev1.Pod) bool
	// end hears the pod's last state, or why it did not finish.
	end func(*corev1.Pod, error)
	// keep leaves the pod running after that.
	keep     bool
	deadline time.Time
}

// perform runs the tasks, starting the next as each one ends, so a silent node holds up no other.
func (r *run) perform(ctx context.Context, waiting []*task) (err error) {
	var active []*task
	for pause := firstPoll; len(waiting)+len(active) > 0; pause = min(2*pause, slowestPoll) {
		for ; len(waiting) > 0 && len(active) < podsAtOnce; waiting = waiting[1:] {
			next := waiting[0]
			if err := r.create(ctx, next.pod); err != nil {
				return fmt.Errorf("creating a probe pod on %s: %w", next.pod.Spec.NodeName, err)
			}
			next.deadline = time.Now().Add(r.NodeTimeout)
			active, pause = append(active, next), firstPoll
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
		if active, err = r.collect(ctx, active); err != nil {
			return err
		}
	}
	return nil
}

// create is never cut short, or its object could appear after the clean-up.
func (r *run) create(ctx context.Context, obj client.Object) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return r.api.Create(context.WithoutCancel(ctx), obj)
}

// collect ends the tasks that can be ended, and returns the rest.
func (r *run) collect(ctx context.Context, active []*task) (rest []*task, err error) {
	now := time.Now()
	pods, err := r.pods(ctx)
	if err != nil {
		return nil, err
	}
	for _, t := range active {
		pod := pods[t.pod.Name]
		fault := errDeleted
		if pod != nil {
			fault = failure(pod)
		}
		if fault == nil && !t.finished(pod) {
			if now.Before(t.deadline) {
				rest = append(rest, t)
				continue
			}
			fault = fmt.Errorf("was still %s after %s", standing(pod), r.NodeTimeout)
		}
		t.end(pod, fault)
		if t.keep && fault == nil {
			continue
		}
		if err := r.api.Delete(ctx, t.pod); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("deleting pod %s: %w", t.pod.Name, err)
		}
	}
	for _, target := range r.targets {
		// Every later ping to it would be lost, and sound nodes blamed.
		if pod := pods[target.Name]; pod == nil || failure(pod) != nil {
			return nil, fmt.Errorf("the target pod on %s is gone: its node was drained, or another check began; check again", target.Spec.NodeName)
		}
	}
	return rest, nil
}

// pods returns this run's pods by name.
func (r *run) pods(ctx context.Context) (map[string]*corev1.Pod, error) {
	var list corev1.PodList
	if err := r.api.List(ctx, &list, client.InNamespace(names.Namespace), client.MatchingLabels{runLabel: r.id}); err != nil {
		return nil, fmt.Errorf("listing the probe pods: %w", err)
	}
	policy, err := kube.Find[networkingv1.NetworkPolicy](ctx, r.api, names.Namespace, r.meta("").Name)
	if policy == nil {
		return nil, cmp.Or(err, errors.New("another check began, and removed this one's pods"))
	}
	pods := make(map[string]*corev1.Pod, len(list.Items))
	for i := range list.Items {
		pods[list.Items[i].Name] = &list.Items[i]
	}
	return pods, nil
}

func standing(pod *corev1.Pod) string {
	if waiting := stateOf(pod).Waiting; waiting != nil {
		return waiting.Reason
	}
	return string(cmp.Or(pod.Status.Phase, corev1.PodPending))
}
