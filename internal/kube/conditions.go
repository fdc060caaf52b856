package kube

import (
	"slices"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// WithConditions returns the list with the given conditions set, and other people's left alone.
// A condition's lastTransitionTime moves only when its status does.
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

// WithClusterOperatorConditions is WithConditions for a ClusterOperator, whose conditions have a type of their own.
func WithClusterOperatorConditions(
	list []configv1.ClusterOperatorStatusCondition, set []operv1.OperatorCondition, now time.Time,
) []configv1.ClusterOperatorStatusCondition {
	var before []operv1.OperatorCondition
	for _, c := range list {
		before = append(before, operv1.OperatorCondition{
			Type: string(c.Type), Status: operv1.ConditionStatus(c.Status),
			Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime,
		})
	}
	var after []configv1.ClusterOperatorStatusCondition
	for _, c := range WithConditions(before, set, now) {
		after = append(after, configv1.ClusterOperatorStatusCondition{
			Type: configv1.ClusterStatusConditionType(c.Type), Status: configv1.ConditionStatus(c.Status),
			Reason: c.Reason, Message: c.Message, LastTransitionTime: c.LastTransitionTime,
		})
	}
	return after
}
