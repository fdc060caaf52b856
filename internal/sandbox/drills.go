package sandbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

// guardMeta names a node's guarded pod and its budget. A node's own name may be too long for a label.
func guardMeta(node string) metav1.ObjectMeta {
	digest := sha256.Sum256([]byte(node))
	name := fmt.Sprintf("drill-%x", digest[:4])
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name, Labels: map[string]string{"app": name}}
}

// GuardNode puts a pod on a node, under a PodDisruptionBudget that allows no eviction because the other replica is down.
func (c *Cluster) GuardNode(ctx context.Context, node string) error {
	budget := &policyv1.PodDisruptionBudget{ObjectMeta: guardMeta(node), Spec: policyv1.PodDisruptionBudgetSpec{
		MinAvailable: new(intstr.FromInt32(1)), Selector: &metav1.LabelSelector{MatchLabels: guardMeta(node).Labels},
	}}
	budget.Status = policyv1.PodDisruptionBudgetStatus{ExpectedPods: 2, CurrentHealthy: 1, DesiredHealthy: 1}
	if err := c.createBudget(ctx, budget); client.IgnoreAlreadyExists(err) != nil {
		return err
	}
	pod := &corev1.Pod{ObjectMeta: guardMeta(node), Spec: corev1.PodSpec{
		NodeName: node, Containers: []corev1.Container{{Name: "main", Image: "registry.invalid/drill"}},
	}}
	if err := c.Client.Create(ctx, pod); err != nil {
		return client.IgnoreAlreadyExists(err)
	}
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: sim.PodReadiness(true, c.clock.Now())}
	return c.Client.Status().Update(ctx, pod)
}

// UnguardNode undoes GuardNode.
func (c *Cluster) UnguardNode(ctx context.Context, node string) error {
	return errors.Join(
		client.IgnoreNotFound(c.Client.Delete(ctx, &corev1.Pod{ObjectMeta: guardMeta(node)}, client.GracePeriodSeconds(0))),
		client.IgnoreNotFound(c.Client.Delete(ctx, &policyv1.PodDisruptionBudget{ObjectMeta: guardMeta(node)})),
	)
}

// createBudget also writes the status, since no controller is here to count the pods.
func (c *Cluster) createBudget(ctx context.Context, budget *policyv1.PodDisruptionBudget) error {
	status := *budget.Status.DeepCopy()
	if err := c.Client.Create(ctx, budget); err != nil {
		return err
	}
	status.ObservedGeneration = budget.Generation
	budget.Status = status
	return c.Client.Status().Update(ctx, budget)
}

// KeepDown is SetNotReady that a reboot under way does not end.
func (c *Cluster) KeepDown(ctx context.Context, node string) error {
	c.HoldNode(node, StageRebooting)
	return c.SetNotReady(ctx, node)
}

// BringBack undoes KeepDown. A node that was rebooting finishes its boot.
func (c *Cluster) BringBack(ctx context.Context, node string) error {
	if c.Truths()[node].Running {
		if err := c.SetReady(ctx, node); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	c.ReleaseNode(node)
	return nil
}
