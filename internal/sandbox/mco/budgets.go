package mco

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// guardedPod is a pod that a drain would evict, and the PodDisruptionBudgets that select it.
type guardedPod struct {
	*corev1.Pod
	budgets []policyv1.PodDisruptionBudget
}

func guardedPods(ctx context.Context, c client.Reader, node string) (guarded []guardedPod, _ error) {
	var budgets policyv1.PodDisruptionBudgetList
	if err := c.List(ctx, &budgets); err != nil || len(budgets.Items) == 0 {
		return nil, err
	}
	var pods corev1.PodList
	if err := c.List(ctx, &pods); err != nil {
		return nil, err
	}
	for i := range pods.Items {
		pod := guardedPod{Pod: &pods.Items[i]}
		if pod.Spec.NodeName != node || !isEvicted(pod.Pod) {
			continue
		}
		for _, budget := range budgets.Items {
			selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
			if err == nil && budget.Namespace == pod.Namespace && selector.Matches(labels.Set(pod.Labels)) {
				pod.budgets = append(pod.budgets, budget)
			}
		}
		if len(pod.budgets) > 0 {
			guarded = append(guarded, pod)
		}
	}
	return guarded, nil
}

// isEvicted reports whether a drain has to ask for this pod's eviction.
func isEvicted(pod *corev1.Pod) bool {
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOf(pod)
	ofDaemonSet := owner != nil && owner.Kind == "DaemonSet"
	return pod.Status.Phase == corev1.PodRunning && !static && !ofDaemonSet
}

// budgetsAllow has the API server judge each eviction in a dry run. The pods stay, since nothing would replace them.
func budgetsAllow(ctx context.Context, live client.Client, pods []guardedPod) (bool, error) {
	uncounted := func(b policyv1.PodDisruptionBudget) bool { return b.Status.ObservedGeneration < b.Generation }
	for _, pod := range pods {
		// The server refuses these too, but tells the client to wait and retry, which would hold up every other drain.
		if len(pod.budgets) > 1 || slices.ContainsFunc(pod.budgets, uncounted) {
			return false, nil
		}
		eviction := &policyv1.Eviction{DeleteOptions: &metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}}
		switch err := live.SubResource("eviction").Create(ctx, pod.Pod, eviction); {
		case apierrors.IsTooManyRequests(err):
			return false, nil
		case client.IgnoreNotFound(err) != nil:
			return false, fmt.Errorf("evict pod %s/%s: %w", pod.Namespace, pod.Name, err)
		}
	}
	return true, nil
}
