//go:build linux

package kubelet

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
)

func running() corev1.ContainerState {
	return corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now().Rfc3339Copy()}}
}

func waiting(reason, message string) corev1.ContainerState {
	return corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}}
}

// touch has the pod's status written soon.
func (p *pod) touch() {
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

func (p *pod) report(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.changed:
			p.kubelet.persist(ctx, p.Name+": reporting", func() error { return p.kubelet.updatePod(ctx, p.Pod, p.describe) })
		}
	}
}

func (p *pod) describe(status *corev1.PodStatus) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if status.StartTime == nil {
		status.StartTime = new(metav1.Now())
	}
	status.HostIP, status.HostIPs, status.PodIP, status.PodIPs = p.kubelet.Addresses[0].String(), nil, "", nil
	for _, address := range p.kubelet.Addresses {
		status.HostIPs = append(status.HostIPs, corev1.HostIP{IP: address.String()})
	}
	for _, address := range p.addresses {
		status.PodIP, status.PodIPs = p.addresses[0], append(status.PodIPs, corev1.PodIP{IP: address})
	}
	status.InitContainerStatuses, status.ContainerStatuses = statuses(p.inits), statuses(p.containers)
	status.Phase = phaseOf(p.inits, p.containers)
	ready := !slices.ContainsFunc(p.containers, func(c *container) bool { return !c.status.Ready })
	setCondition(status, corev1.ContainersReady, ready)
	setCondition(status, corev1.PodReady, ready)
}

func statuses(containers []*container) (all []corev1.ContainerStatus) {
	for _, c := range containers {
		all = append(all, *c.status.DeepCopy())
	}
	return all
}

func phaseOf(inits, containers []*container) corev1.PodPhase {
	failed := func(c *container) bool {
		return c.status.State.Terminated != nil && c.status.State.Terminated.ExitCode != 0
	}
	unfinished := func(c *container) bool { return c.status.State.Terminated == nil }
	neverRan := func(c *container) bool {
		return c.status.State.Waiting != nil && c.status.LastTerminationState.Terminated == nil
	}
	switch {
	case slices.ContainsFunc(inits, failed):
		return corev1.PodFailed
	case slices.ContainsFunc(containers, neverRan):
		return corev1.PodPending
	case slices.ContainsFunc(containers, unfinished):
		return corev1.PodRunning
	case slices.ContainsFunc(containers, failed):
		return corev1.PodFailed
	}
	return corev1.PodSucceeded
}

func setCondition(status *corev1.PodStatus, kind corev1.PodConditionType, holds bool) {
	want := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if holds {
		want.Status = corev1.ConditionTrue
	}
	i := slices.IndexFunc(status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		status.Conditions = append(status.Conditions, want)
	} else if status.Conditions[i].Status != want.Status {
		status.Conditions[i] = want
	}
}

func (k *Kubelet) reportPodsDown(ctx context.Context) error {
	pods, err := k.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: k.ownPods().String()})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		err = errors.Join(err, k.updatePod(ctx, &pod, func(status *corev1.PodStatus) { setCondition(status, corev1.PodReady, false) }))
	}
	return err
}

func (k *Kubelet) updatePod(ctx context.Context, pod *corev1.Pod, change func(*corev1.PodStatus)) error {
	pods := k.Client.CoreV1().Pods(pod.Namespace)
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		live, err := pods.Get(ctx, pod.Name, metav1.GetOptions{})
		if err != nil || live.UID != pod.UID {
			return err
		}
		before := live.Status.DeepCopy()
		if change(&live.Status); !equality.Semantic.DeepEqual(before, &live.Status) {
			_, err = pods.UpdateStatus(ctx, live, metav1.UpdateOptions{})
		}
		return err
	})
}
