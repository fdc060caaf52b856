package workloads

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

func (c *controller) syncDeployment(ctx context.Context, pass *sim.Pass, d *appsv1.Deployment, nodes []*corev1.Node) error {
	r := c.track(pass, d, d.Status.ObservedGeneration)
	if r == nil {
		return nil
	}
	replicas := ptr.Deref(d.Spec.Replicas, 1)
	slots := spread(int(replicas), eligible(&d.Spec.Template.Spec, nodes))
	budget := len(slots)
	if rolling := d.Spec.Strategy.RollingUpdate; rolling != nil {
		budget = budgetOf(len(slots), rolling.MaxUnavailable, rolling.MaxSurge)
	}
	r.aimAt(d.Generation, &d.Spec.Template)
	t := r.advance(pass, slots, budget)
	status := appsv1.DeploymentStatus{
		ObservedGeneration: d.Generation, Replicas: replicas, UpdatedReplicas: t.updated,
		ReadyReplicas: t.ready, AvailableReplicas: t.ready, UnavailableReplicas: replicas - t.ready,
	}
	available := appsv1.DeploymentCondition{Type: appsv1.DeploymentAvailable, Status: corev1.ConditionTrue, Reason: "MinimumReplicasAvailable"}
	if replicas > 0 && (t.ready == 0 || int(replicas-t.ready) > budget) {
		available.Status, available.Reason = corev1.ConditionFalse, "MinimumReplicasUnavailable"
	}
	progressing := appsv1.DeploymentCondition{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionTrue, Reason: "ReplicaSetUpdated"}
	if t.updated == replicas && t.ready == replicas {
		progressing.Reason = "NewReplicaSetAvailable"
	}
	status.Conditions = []appsv1.DeploymentCondition{stamp(available, d, pass), stamp(progressing, d, pass)}
	if equality.Semantic.DeepEqual(status, d.Status) {
		return nil
	}
	d = d.DeepCopy()
	d.Status = status
	return client.IgnoreNotFound(c.Client.Status().Update(ctx, d))
}

// spread deals replicas out to the nodes in turn. With no node, they stay pending.
func spread(replicas int, nodes []slot) []slot {
	slots := make([]slot, replicas)
	for i := range slots {
		if len(nodes) > 0 {
			slots[i] = nodes[i%len(nodes)]
		}
		slots[i].replica = i
	}
	return slots
}

func stamp(next appsv1.DeploymentCondition, d *appsv1.Deployment, pass *sim.Pass) appsv1.DeploymentCondition {
	for _, old := range d.Status.Conditions {
		if old.Type == next.Type && old.Reason == next.Reason {
			return old
		}
	}
	next.LastUpdateTime, next.LastTransitionTime = metav1.NewTime(pass.Now), metav1.NewTime(pass.Now)
	return next
}
