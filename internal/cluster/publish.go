package cluster

import (
	"context"
	"fmt"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/store"
	"github.com/cnoctl/cnoctl/status"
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

// Announce records the events for a workflow's latest move. They are a courtesy, so a failure is only logged.
func (c *Cluster) Announce(ctx context.Context, w *store.Workflow) {
	c.AnnounceOn(ctx, w, names.Namespace, names.AppliedConfigMap)
}

// AnnounceOn is Announce for a workflow that another ConfigMap records.
func (c *Cluster) AnnounceOn(ctx context.Context, w *store.Workflow, namespace, configMap string) {
	log.FromContext(ctx).Info("workflow moved", "id", w.ID, "kind", w.Kind, "step", w.Step, "phase", w.Phase, "message", w.Message)
	now := metav1.NewTime(c.Now())
	for i, e := range status.Events(w) {
		event := &corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprintf("workflow-%s.%04d.%d", w.ID, w.Revision, i)},
			// An event about a cluster-scoped object could not be kept in this namespace.
			InvolvedObject: corev1.ObjectReference{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: configMap},
			Source:         corev1.EventSource{Component: names.FieldManager},
			Type:           e.Type, Reason: e.Reason, Message: e.Message,
			FirstTimestamp: now, LastTimestamp: now, Count: 1,
		}
		if err := c.Live.Create(ctx, event); client.IgnoreAlreadyExists(err) != nil {
			log.FromContext(ctx).Error(err, "recording an event")
		}
	}
}

// DegradedMessage is the operator's message while it is Degraded, and else empty.
func (v *View) DegradedMessage() string {
	if degraded := v.Condition(operv1.OperatorStatusTypeDegraded); degraded.Status == operv1.ConditionTrue {
		return degraded.Message
	}
	return ""
}
