package mco_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/mco/mcotest"
)

// heldCluster drains worker-0, where a budget at zero selects a healthy pod.
func heldCluster(workers int) *cluster {
	c := mcotest.New(1, workers)
	toTargets(c)
	drain(c, "worker-0")
	db := map[string]string{"app": "db"}
	c.Pods = []corev1.Pod{{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db-0", Labels: db},
		Spec:       corev1.PodSpec{NodeName: "worker-0"},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}}
	c.Budgets = []policyv1.PodDisruptionBudget{{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: db}},
	}}
	return c
}

func TestADrainIsHeldOnlyByPodsThatCannotLeave(t *testing.T) {
	const held = "held by pod shop/db-0 (PodDisruptionBudget db allows no eviction)"
	unready := func(c *cluster) { c.Pods[0].Status.Conditions = nil }
	deleted := func(ago time.Duration) func(*cluster) {
		return func(c *cluster) { c.Pods[0].DeletionTimestamp = new(metav1.NewTime(time.Now().Add(-ago))) }
	}
	for _, tc := range []struct {
		name string
		edit func(*cluster)
		want string
	}{
		{"a budget at zero", func(*cluster) {}, held},
		{"a budget with room", func(c *cluster) { c.Budgets[0].Status.DisruptionsAllowed = 1 }, ""},
		{"another namespace", func(c *cluster) { c.Budgets[0].Namespace = "other" }, ""},
		{"other labels", func(c *cluster) { c.Pods[0].Labels = nil }, ""},
		{"an empty selector", func(c *cluster) { c.Budgets[0].Spec.Selector = &metav1.LabelSelector{} }, held},
		{"no selector", func(c *cluster) { c.Budgets[0].Spec.Selector = nil }, ""},
		{"another node", func(c *cluster) { c.Pods[0].Spec.NodeName = "worker-1" }, ""},
		{"a finished pod", func(c *cluster) { c.Pods[0].Status.Phase = corev1.PodSucceeded }, ""},
		{"a static pod", func(c *cluster) { c.Pods[0].Annotations = map[string]string{corev1.MirrorPodAnnotationKey: "x"} }, ""},
		{"a daemon", func(c *cluster) {
			c.Pods[0].OwnerReferences = []metav1.OwnerReference{{Kind: "DaemonSet", Controller: new(true)}}
		}, ""},
		{"an unready pod", unready, held},
		{"an unready pod that is spared", func(c *cluster) {
			unready(c)
			c.Budgets[0].Spec.UnhealthyPodEvictionPolicy = new(policyv1.AlwaysAllow)
		}, ""},
		{"an unready pod that is not needed", func(c *cluster) {
			unready(c)
			c.Budgets[0].Status.CurrentHealthy, c.Budgets[0].Status.DesiredHealthy = 1, 1
		}, ""},
		{"two budgets with room", func(c *cluster) {
			c.Budgets[0].Status.DisruptionsAllowed = 1
			c.Budgets = append(c.Budgets, c.Budgets[0])
			c.Budgets[1].Name = "all"
		}, "held by pod shop/db-0 (PodDisruptionBudgets all, db overlap, which forbids eviction)"},
		{"a pod on its way out", deleted(0), ""},
		{"a pod that will not go", deleted(time.Hour), "held by pod shop/db-0 (stuck terminating)"},
	} {
		c := heldCluster(2)
		tc.edit(c)
		equal(t, tc.name, observe(t, c).Progress(migrate)[1].Active[0].Drain, tc.want)
	}
}

func TestABlockNamesThreeOfThePodsThatHoldADrain(t *testing.T) {
	c := heldCluster(2)
	for i := range 4 {
		c.Pods = append(c.Pods, c.Pods[0])
		c.Pods[i+1].Name = fmt.Sprintf("db-%d", i+1)
	}
	expected := want{message: "pool master 0/1, pool worker 0/2", cause: mco.DrainBlocked,
		block: "shop/db-2 (PodDisruptionBudget db allows no eviction) and 2 more", next: "oc -n shop describe poddisruptionbudget db"}
	expected.check(t, observe(t, c).Reached(migrate, after(11*time.Minute)))
	degrade(c, "worker-0", "failed to drain node")
	expected.cause, expected.block = mco.NodeDegraded, "failed to drain node; the drain of worker-0 is held by pod shop/db-0"
	expected.check(t, observe(t, c).Reached(migrate, after(time.Hour)))
	equal(t, "pods named", len(observe(t, c).Progress(migrate)[1].Active[0].HeldBy), 3)
}

// podGuard counts lists of pods, and fails them with err.
type podGuard struct {
	*cluster
	lists int
	err   error
}

func (g *podGuard) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if _, pods := list.(*corev1.PodList); pods {
		if g.lists++; g.err != nil {
			return g.err
		}
	}
	return g.cluster.List(ctx, list, opts...)
}

func TestPodsAreListedSeldomAndNeverFailAReading(t *testing.T) {
	for err, says := range map[error]string{
		errors.New("connection refused"):                                      "",
		apierrors.NewForbidden(corev1.Resource("pods"), "", errors.New("no")): "not examined: that takes list on pods and poddisruptionbudgets",
	} {
		guard := &podGuard{cluster: heldCluster(50), err: err}
		for i := range 50 {
			drain(guard.cluster, fmt.Sprintf("worker-%d", i))
		}
		observer := mco.NewObserver(guard)
		for range 5 {
			s, err := observer.Observe(t.Context(), guard)
			if err != nil {
				t.Fatal(err)
			}
			equal(t, "the drain", s.Progress(migrate)[1].Active[0].Drain, says)
		}
		equal(t, "lists", guard.lists, 3)
	}
}
