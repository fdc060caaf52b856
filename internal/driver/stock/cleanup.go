package stock

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/driver"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/workflow/gate"
	"github.com/cnoctl/cnoctl/status"
)

func ourCondition(conditionType string) bool {
	return conditionType == status.WorkflowComplete || conditionType == status.WorkflowBlocked
}

// Traces lists what there is to clean up, in the order to remove it: the record
// first, so that no runner publishes again, and stock's copy of the conditions after ours.
// Unpausing comes last, since it wakes stock, which writes back the conditions it has read.
func (Backend) Traces(ctx context.Context, c *cluster.Cluster, view *cluster.View) ([]driver.Trace, error) {
	var traces []driver.Trace
	add := func(present bool, what string, remove func(context.Context) error) {
		if present {
			traces = append(traces, driver.Trace{What: what, Remove: remove})
		}
	}
	checkpoint := fmt.Sprintf("key %s of ConfigMap %s", names.CheckpointKey, names.AppliedConfigMap)
	add(view.Records.HasCheckpoint(), checkpoint, view.Records.DeleteCheckpoint)
	add(view.Records.HasJournal(), "ConfigMap "+names.JournalConfigMap+", and with it the history", view.Records.DeleteJournal)

	boots, err := kube.Find[corev1.ConfigMap](ctx, c.Live, names.Namespace, names.BootsConfigMap)
	if err != nil {
		return nil, err
	}
	add(boots != nil, "ConfigMap "+names.BootsConfigMap, c.MachineClient().ForgetBoots)

	lease, err := kube.Find[coordinationv1.Lease](ctx, c.Live, names.Namespace, names.RunnerLease)
	if err != nil {
		return nil, err
	}
	add(lease != nil, "Lease "+names.RunnerLease, func(ctx context.Context) error {
		return client.IgnoreNotFound(c.Live.Delete(ctx, lease))
	})

	events, err := ourEvents(ctx, c)
	if err != nil {
		return nil, err
	}
	add(len(events) > 0, "the workflow events", func(ctx context.Context) error {
		for i := range events {
			if err := c.Live.Delete(ctx, &events[i]); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
		return nil
	})

	add(syncTokenOf(&view.Operator.Spec) != "", "key "+syncTokenKey+" in spec.observedConfig", func(ctx context.Context) error {
		return removeSyncToken(ctx, c, view)
	})
	ours := func(condition operv1.OperatorCondition) bool { return ourCondition(condition.Type) }
	published := slices.ContainsFunc(view.Operator.Status.Conditions, ours)
	add(published, "the workflow conditions of the operator config", func(ctx context.Context) error {
		return c.EditOperatorStatus(ctx, view, func(s *operv1.NetworkStatus) {
			s.Conditions = slices.DeleteFunc(s.Conditions, ours)
		})
	})

	co, err := kube.Find[configv1.ClusterOperator](ctx, c.Live, "", names.ClusterOperator)
	if err != nil {
		return nil, err
	}
	co = cmp.Or(co, &configv1.ClusterOperator{})
	copied := func(condition configv1.ClusterOperatorStatusCondition) bool {
		return ourCondition(string(condition.Type))
	}
	hasCopies := slices.ContainsFunc(co.Status.Conditions, copied)
	add(hasCopies, "the workflow conditions of ClusterOperator "+names.ClusterOperator, func(ctx context.Context) error {
		cleaned := co.DeepCopy()
		cleaned.Status.Conditions = slices.DeleteFunc(cleaned.Status.Conditions, copied)
		return c.Live.Status().Patch(ctx, cleaned, client.MergeFromWithOptions(co, client.MergeFromWithOptimisticLock{}))
	})
	// Left after a handing back, it would pass stock off as our operator whenever stock lets its Lease go.
	marked := co.Annotations[names.OperatorAnnotation] != ""
	add(marked, "cnoctl's annotation on ClusterOperator "+names.ClusterOperator, func(ctx context.Context) error {
		unmarked := co.DeepCopy()
		delete(unmarked.Annotations, names.OperatorAnnotation)
		return c.Live.Patch(ctx, unmarked, client.MergeFrom(co))
	})

	hold, err := findUpgradeHold(ctx, c)
	if err != nil {
		return nil, err
	}
	add(isOurs(hold), "ClusterOperator "+names.UpgradeHold+", which holds upgrades back", func(ctx context.Context) error {
		return client.IgnoreNotFound(c.Live.Delete(ctx, hold))
	})

	// A workflow whose applied-cluster was deleted by hand leaves its pause.
	paused, err := c.MachineClient().PausedPools(ctx)
	if err != nil {
		return nil, err
	}
	add(len(paused) > 0, "cnoctl's pause of "+names.Counted("pool", paused), func(ctx context.Context) error {
		// The records are gone by now, unless a workflow has begun meanwhile.
		return gate.Enforce(ctx, c.MachineClient(), gate.Input{}, view.Records.CheckFresh)
	})
	return traces, nil
}

func ourEvents(ctx context.Context, c *cluster.Cluster) ([]corev1.Event, error) {
	var events corev1.EventList
	if err := c.Live.List(ctx, &events, client.InNamespace(names.Namespace)); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(events.Items, func(e corev1.Event) bool {
		return e.Source.Component != names.FieldManager || !strings.HasPrefix(e.Name, "workflow-")
	}), nil
}
