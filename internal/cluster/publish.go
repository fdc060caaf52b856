package cluster

import (
	"context"
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/names"
)

// EditOperatorStatus changes the operator config's status, and writes only if that changes it.
func (c *Cluster) EditOperatorStatus(ctx context.Context, v *View, change func(*operv1.NetworkStatus)) error {
	edited := v.Operator.DeepCopy()
	change(&edited.Status)
	if equality.Semantic.DeepEqual(edited.Status, v.Operator.Status) {
		return nil
	}
	patch := client.MergeFromWithOptions(v.Operator, client.MergeFromWithOptimisticLock{})
	err := c.Live.Status().Patch(ctx, edited, patch, client.FieldOwner(names.FieldManager))
	if apierrors.IsNotFound(err) {
		// Before OpenShift 4.18 this kind has no status subresource, so this write raises the generation.
		// A status that answers the spec must name the new one, or every pass would write again.
		if edited.Status.ObservedGeneration == edited.Generation {
			edited.Status.ObservedGeneration++
		}
		err = c.Live.Patch(ctx, edited, patch, client.FieldOwner(names.FieldManager))
	}
	if err != nil {
		return fmt.Errorf("writing the operator config's status: %w", err)
	}
	v.Operator = edited
	return nil
}

// Condition returns the operator config's condition of a type; the zero value if it has none.
func (v *View) Condition(conditionType string) operv1.OperatorCondition {
	if v.Operator != nil {
		for _, condition := range v.Operator.Status.Conditions {
			if condition.Type == conditionType {
				return condition
			}
		}
	}
	return operv1.OperatorCondition{}
}

// DegradedMessage is the operator's message while it is Degraded, and else empty.
func (v *View) DegradedMessage() string {
	if degraded := v.Condition(operv1.OperatorStatusTypeDegraded); degraded.Status == operv1.ConditionTrue {
		return degraded.Message
	}
	return ""
}
