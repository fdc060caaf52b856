package workload

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/machine"
)

// The causes of a stuck workload, which are the stock operator's too.
const (
	CrashLoopBackOff = "CrashLoopBackOff"
	RolloutHung      = "RolloutHung"
)

const hungAfter = 10 * time.Minute

// Stuck names the first pod that will not become ready by itself, or returns nil.
// A pod that is merely down counts only in a rollout: otherwise its node may be rebooting.
func Stuck(s State, pods []corev1.Pod, now time.Time) *machine.Mark {
	pods = slices.SortedFunc(slices.Values(pods), func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
	var hung *machine.Mark
	for i := range pods {
		pod := &pods[i]
		where := fmt.Sprintf("%s %s/%s: pod %s on node %s", s.Kind, s.Namespace, s.Name, pod.Name, pod.Spec.NodeName)
		describe := fmt.Sprintf("oc -n %s describe pod %s", pod.Namespace, pod.Name)
		container, reason := failing(pod)
		switch {
		case reason == CrashLoopBackOff:
			return &machine.Mark{
				Cause: CrashLoopBackOff, Message: fmt.Sprintf("%s is in CrashLoopBackOff (container %s)", where, container),
				Next: fmt.Sprintf("oc -n %s logs %s -c %s --previous", pod.Namespace, pod.Name, container),
			}
		case reason != "":
			message := fmt.Sprintf("%s cannot start container %s: %s", where, container, reason)
			return &machine.Mark{Cause: RolloutHung, Message: message, Next: describe}
		case hung == nil && !s.Current() && unreadyFor(pod, now) > hungAfter:
			hung = &machine.Mark{Cause: RolloutHung, Message: where + " has not been ready for over 10 minutes", Next: describe}
		}
	}
	return hung
}

func failing(pod *corev1.Pod) (container, reason string) {
	lasting := []string{CrashLoopBackOff, "ImagePullBackOff", "InvalidImageName", "CreateContainerConfigError"}
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if waiting := status.State.Waiting; waiting != nil && slices.Contains(lasting, waiting.Reason) {
			return status.Name, waiting.Reason
		}
	}
	return "", ""
}

func unreadyFor(pod *corev1.Pod, now time.Time) time.Duration {
	for _, condition := range pod.Status.Conditions {
		if condition.Type != corev1.PodReady {
			continue
		}
		if condition.Status == corev1.ConditionTrue {
			return 0
		}
		return now.Sub(condition.LastTransitionTime.Time)
	}
	return now.Sub(pod.CreationTimestamp.Time)
}
