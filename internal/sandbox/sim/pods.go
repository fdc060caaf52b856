package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// PodReadiness returns the conditions of a pod that has just become ready, or unready.
func PodReadiness(ready bool, now time.Time) []corev1.PodCondition {
	condition := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.NewTime(now)}
	if ready {
		condition.Status = corev1.ConditionTrue
	}
	return []corev1.PodCondition{condition}
}

// PodIsReady reports whether the pod's Ready condition is True.
func PodIsReady(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
