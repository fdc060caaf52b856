package sandbox_test

import (
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
)

func TestADaemonSetLooksFinishedUntilItsChangeIsObservedThenRollsPodByPod(t *testing.T) {
	w := inMemory(t, small())
	ds := w.daemonSet()
	w.change(ds, func() { ds.Spec.Template.Spec.Containers[0].Image = "two" })
	w.tick()
	ds = w.daemonSet()
	w.expect(ds.Status.ObservedGeneration < ds.Generation && ds.Status.UpdatedNumberScheduled == 3, "status: %+v", ds.Status)
	var seen [][2]int32
	for w.tick() {
		status := w.daemonSet().Status
		seen = append(seen, [2]int32{status.UpdatedNumberScheduled, status.NumberAvailable})
	}
	seen = slices.Compact(seen)
	w.expect(slices.Equal(seen, [][2]int32{{1, 2}, {2, 2}, {3, 2}, {3, 3}}), "updated and available: %v", seen)
}

func TestADeploymentRunsOnlyWhereItsSelectorAllows(t *testing.T) {
	w := inMemory(t, small())
	for role, available := range map[string]int32{"master": 2, "absent": 0} {
		d := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: ovnNamespace, Name: role}}
		d.Spec.Replicas = new(int32(2))
		d.Spec.Selector, d.Spec.Template = podTemplate(map[string]string{"node-role.kubernetes.io/" + role: ""})
		must(t, w.Client.Create(w.ctx, d))
		w.settle()
		status := get[appsv1.Deployment](w, ovnNamespace, role).Status
		w.expect(status.AvailableReplicas == available && status.ObservedGeneration == 1, "%s: %+v", role, status)
	}
}

func TestACrashLoopShowsInAPodAndInTheDaemonSet(t *testing.T) {
	w := onServer(t, sandbox.Options{Hosted: true}).install()
	must(t, w.CrashLoop(w.ctx, ovnNamespace, "ovnkube-node", "worker-1"))
	w.until("a pod is unavailable", func() bool { return w.daemonSet().Status.NumberUnavailable == 1 })
	pod := get[corev1.Pod](w, ovnNamespace, "ovnkube-node-worker-1")
	w.expect(pod.Status.ContainerStatuses[0].State.Waiting.Reason == "CrashLoopBackOff", "pod: %+v", pod.Status)
	must(t, w.EndCrashLoop(w.ctx, ovnNamespace, "ovnkube-node", "worker-1"))
	w.until("all pods are available", func() bool { return w.daemonSet().Status.NumberAvailable == 3 })
}
