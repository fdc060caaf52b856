package mco

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/names"
)

// terminationSlack is how long a pod may outlast its grace period before it counts as stuck.
const terminationSlack = 2 * time.Minute

// DrainBlocker is a pod that keeps a drain from finishing.
type DrainBlocker struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	// Budgets forbid its eviction: one that is at zero, or several, which the API
	// server always refuses. With none, the pod was evicted and will not terminate.
	Budgets []string `json:"budgets,omitempty"`
}

func (b DrainBlocker) String() string {
	pod := "pod " + b.Namespace + "/" + b.Pod
	switch len(b.Budgets) {
	case 0:
		return pod + " (stuck terminating)"
	case 1:
		return fmt.Sprintf("%s (PodDisruptionBudget %s allows no eviction)", pod, b.Budgets[0])
	}
	return fmt.Sprintf("%s (PodDisruptionBudgets %s overlap, which forbids eviction)", pod, names.Few(b.Budgets))
}

// Next is the command that shows why.
func (b DrainBlocker) Next() string {
	if len(b.Budgets) == 0 {
		return fmt.Sprintf("oc -n %s describe pod %s", b.Namespace, b.Pod)
	}
	return fmt.Sprintf("oc -n %s describe poddisruptionbudget %s", b.Namespace, b.Budgets[0])
}

// heldBy describes the first few blockers and counts the rest.
func heldBy(blockers []DrainBlocker) string {
	described := make([]string, len(blockers))
	for i, b := range blockers {
		described[i] = b.String()
	}
	return "held by " + names.Few(described)
}

// blockersAmong picks, from a draining node's pods, those that cannot leave.
func blockersAmong(pods []corev1.Pod, budgets []policyv1.PodDisruptionBudget, now time.Time) []DrainBlocker {
	var blockers []DrainBlocker
	for i := range pods {
		pod := &pods[i]
		if staysInDrain(pod) {
			continue
		}
		forbidding := forbidEviction(pod, budgets)
		stuckTerminating := pod.DeletionTimestamp != nil && now.Sub(pod.DeletionTimestamp.Time) > terminationSlack
		if len(forbidding) > 0 || stuckTerminating {
			blockers = append(blockers, DrainBlocker{Namespace: pod.Namespace, Pod: pod.Name, Budgets: forbidding})
		}
	}
	slices.SortFunc(blockers, func(a, b DrainBlocker) int { return strings.Compare(a.String(), b.String()) })
	return blockers
}

func staysInDrain(pod *corev1.Pod) bool {
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOf(pod)
	ofDaemonSet := owner != nil && owner.Kind == "DaemonSet"
	return static || ofDaemonSet
}

// forbidEviction follows the API server's eviction rules, and names the budgets that say no.
func forbidEviction(pod *corev1.Pod, budgets []policyv1.PodDisruptionBudget) (names []string) {
	notRunning := []corev1.PodPhase{corev1.PodPending, corev1.PodSucceeded, corev1.PodFailed}
	if pod.DeletionTimestamp != nil || slices.Contains(notRunning, pod.Status.Phase) {
		return nil
	}
	allowed := false
	for i := range budgets {
		if b := &budgets[i]; b.Namespace == pod.Namespace && selects(b, pod) {
			names, allowed = append(names, b.Name), allows(b, pod)
		}
	}
	if len(names) == 1 && allowed {
		return nil
	}
	slices.Sort(names)
	return names
}

// selects differs from a pool's selector: an empty one picks every pod.
func selects(b *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	s, err := metav1.LabelSelectorAsSelector(b.Spec.Selector)
	return err == nil && s.Matches(labels.Set(pod.Labels))
}

func allows(b *policyv1.PodDisruptionBudget, pod *corev1.Pod) bool {
	ready := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
	if b.Status.DisruptionsAllowed > 0 {
		return true
	}
	alwaysEvictsUnready := ptr.Deref(b.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
	enoughHealthy := b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy
	return !ready && (alwaysEvictsUnready || enoughHealthy)
}
