package nodetask

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
)

// collect ends the jobs that can be ended, deletes their pods, and returns how many more pods may be started.
func (r *Run) collect(ctx context.Context) (room int, err error) {
	now := r.options.Now()
	own, others, err := r.observe(ctx, now)
	if err != nil {
		return 0, err
	}
	inUse := map[string]bool{}
	for _, job := range r.held {
		// Whatever relies on it would fail, and sound nodes be blamed.
		if faultOf(own[job.podName]) != "" {
			return 0, &BrokenError{fmt.Sprintf(
				"the %s on %s is gone: its node was drained, or another check began; check again", job.What, job.Node)}
		}
	}
	for _, job := range r.round {
		pod := own[job.podName]
		if job.state == waiting && pod != nil {
			// The answer to its creation was lost.
			job.state, job.accepted, job.deadline = active, true, now.Add(r.options.NodeTimeout)
		}
		if job.state == active {
			r.endIfDue(job, pod, now)
		}
		if job.state == active {
			inUse[job.podName] = true
		}
	}
	for _, job := range r.held {
		inUse[job.podName] = true
	}
	for name, pod := range own {
		if inUse[name] || pod.DeletionTimestamp != nil {
			continue
		}
		if err := r.api.Delete(ctx, pod); client.IgnoreNotFound(err) != nil {
			return 0, unavailableIfRefused(fmt.Errorf("deleting pod %s: %w", name, err))
		}
	}
	return PodsAtOnce - others - len(inUse), nil
}

// observe returns this run's pods by name, and counts those of other runs that may still be at work.
func (r *Run) observe(ctx context.Context, now time.Time) (own map[string]*corev1.Pod, others int, err error) {
	var list corev1.PodList
	if err := r.api.List(ctx, &list, client.InNamespace(names.Namespace), client.HasLabels{runLabel}); err != nil {
		return nil, 0, unavailableIfRefused(fmt.Errorf("listing the probe pods: %w", err))
	}
	policy, err := kube.Find[networkingv1.NetworkPolicy](ctx, r.api, names.Namespace, r.name())
	if err != nil {
		return nil, 0, unavailableIfRefused(err)
	}
	if policy == nil {
		return nil, 0, &BrokenError{"this check's pods were removed: another check began, or this one stood still for minutes"}
	}
	own = map[string]*corev1.Pod{}
	for i := range list.Items {
		pod := &list.Items[i]
		if pod.Labels[runLabel] == r.id {
			own[pod.Name] = pod
		} else if mayBeAtWork(pod, now) {
			others++
		}
	}
	return own, others, nil
}

// mayBeAtWork goes by the pod's deadline too, or what a killed run left on a dead node would take up room for ever.
func mayBeAtWork(pod *corev1.Pod, now time.Time) bool {
	lifetime := time.Duration(ptr.Deref(pod.Spec.ActiveDeadlineSeconds, 0)) * time.Second
	stopped := pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	return !stopped && now.Before(pod.CreationTimestamp.Add(lifetime))
}

func (r *Run) endIfDue(job *Job, pod *corev1.Pod, now time.Time) {
	fault := faultOf(pod)
	switch {
	case fault != "":
		job.lacksImage = pod != nil && slices.Contains(imageFaults, standing(pod))
		r.end(job, pod, fault)
	case job.hasAnswer(pod):
		r.end(job, pod, "")
	case !now.Before(job.deadline):
		r.end(job, pod, fmt.Sprintf("was still %s after %s", standing(pod), r.options.NodeTimeout))
	}
}

// The kubelet's reasons for a container that will not start.
var (
	imageFaults     = []string{"ImagePullBackOff", "InvalidImageName"}
	containerFaults = []string{"CreateContainerError", "CreateContainerConfigError"}
)

// faultOf says why a pod will never do its work, or nothing while it still may.
func faultOf(pod *corev1.Pod) string {
	if pod == nil || pod.DeletionTimestamp != nil {
		return "was deleted, as by a drain"
	}
	state := stateOf(pod)
	switch {
	case state.Terminated != nil && state.Terminated.ExitCode != 0:
		return fmt.Sprintf("ended with status %d: %.200s", state.Terminated.ExitCode,
			oneLine(cmp.Or(state.Terminated.Message, state.Terminated.Reason)))
	case pod.Status.Phase == corev1.PodFailed:
		return fmt.Sprintf("failed: %.200s", oneLine(pod.Status.Reason+" "+pod.Status.Message))
	case state.Waiting != nil && slices.Contains(slices.Concat(imageFaults, containerFaults), state.Waiting.Reason):
		return fmt.Sprintf("cannot start: %.200s", oneLine(state.Waiting.Reason+" "+state.Waiting.Message))
	}
	return ""
}

func stateOf(pod *corev1.Pod) corev1.ContainerState {
	if len(pod.Status.ContainerStatuses) == 0 {
		return corev1.ContainerState{}
	}
	return pod.Status.ContainerStatuses[0].State
}

func standing(pod *corev1.Pod) string {
	if waiting := stateOf(pod).Waiting; waiting != nil {
		return waiting.Reason
	}
	return string(cmp.Or(pod.Status.Phase, corev1.PodPending))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// WhyNotRunning is a clause about a pod that is meant to go on running, or nothing if it does.
func WhyNotRunning(pod *corev1.Pod) string {
	if fault := faultOf(pod); fault != "" {
		return fault
	}
	if pod.Status.Phase == corev1.PodRunning && stateOf(pod).Waiting == nil && stateOf(pod).Terminated == nil {
		return ""
	}
	return "is " + standing(pod)
}
