package kube

import (
	"slices"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WithConditions returns the list with the given conditions set, and other people's left alone.
func WithConditions(list, set []operv1.OperatorCondition, now time.Time) []operv1.OperatorCondition {
	list = slices.Clone(list)
	for _, condition := range set {
		condition.LastTransitionTime = metav1.NewTime(now).Rfc3339Copy()
		i := slices.IndexFunc(list, func(c operv1.OperatorCondition) bool { return c.Type == condition.Type })
		if i < 0 {
			list = append(list, condition)
			continue
		}
		if list[i].Status == condition.Status {
			condition.LastTransitionTime = list[i].LastTransitionTime
		}
		list[i] = condition
	}
	return list
}
