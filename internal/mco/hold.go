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

// Hold is a pod that keeps a drain from finishing.
type Hold struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	// Budgets forbid its eviction: one that is at zero, or several, which the API
	// server always refuses. With none, the pod was evicted and will not terminate.
	Budgets []string `json:"budgets,omitempty"`
}

func (h Hold) String() string {
	pod := "pod " + h.Namespace + "/" + h.Pod
	switch len(h.Budgets) {
	case 0:
		return pod + " (stuck terminating)"
	case 1:
		return fmt.Sprintf("%s (PodDisruptionBudget %s allows no eviction)", pod, h.Budgets[0])
	}
	return fmt.Sprintf("%s (PodDisruptionBudgets %s overlap, which forbids eviction)", pod, names.Few(h.Budgets))
}

// Next is the command that shows why.
func (h Hold) Next() string {
	if len(h.Budgets) == 0 {
		return fmt.Sprintf("oc -n %s describe pod %s", h.Namespace, h.Pod)
	}
	return fmt.Sprintf("oc -n %s describe poddisruptionbudget %s", h.Namespace, h.Budgets[0])
}

// heldBy describes the first few holds and counts the rest.
func heldBy(holds []Hold) string {
	described := make([]string, len(holds))
	for i, h := range holds {
		described[i] = h.String()
	}
	return "held by " + names.Few(described)
}

// holdsAmong picks, from a draining node's pods, those that cannot leave.
func holdsAmong(pods []corev1.Pod, budgets []policyv1.PodDisruptionBudget, now time.Time) []Hold {
	var holds []Hold
	for i := range pods {
		pod := &pods[i]
		switch forbidding := forbidEviction(pod, budgets); {
		case staysInDrain(pod):
		case len(forbidding) > 0, pod.DeletionTimestamp != nil && now.Sub(pod.DeletionTimestamp.Time) > terminationSlack:
			holds = append(holds, Hold{pod.Namespace, pod.Name, forbidding})
		}
	}
	slices.SortFunc(holds, func(a, b Hold) int { return strings.Compare(a.String(), b.String()) })
	return holds
}

func staysInDrain(pod *corev1.Pod) bool {
	_, static := pod.Annotations[corev1.MirrorPodAnnotationKey]
	owner := metav1.GetControllerOf(pod)
	return static || owner != nil && owner.Kind == "DaemonSet"
}

// forbidEviction follows the API server's eviction rules, and names the budgets that say no.
func forbidEviction(pod *corev1.Pod, budgets []policyv1.PodDisruptionBudget) (names []string) {
	if pod.DeletionTimestamp != nil || slices.Contains([]corev1.PodPhase{corev1.PodPending, corev1.PodSucceeded, corev1.PodFailed}, pod.Status.Phase) {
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
	sparesUnready := ptr.Deref(b.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow ||
		b.Status.DesiredHealthy > 0 && b.Status.CurrentHealthy >= b.Status.DesiredHealthy
	return b.Status.DisruptionsAllowed > 0 || !ready && sparesUnready
}
