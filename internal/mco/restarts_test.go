package mco_test

import (
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/internal/names"
)

func TestARestartIsToldFromAReboot(t *testing.T) {
	since := time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	before, after, now := since.Add(-time.Hour), since.Add(time.Minute), since.Add(time.Hour)
	type started map[string]time.Time
	pod := func(app, node string, created time.Time, containers started) client.Object {
		p := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: names.OVNNamespace, Name: app + "-" + node, Labels: map[string]string{"app": app}, CreationTimestamp: metav1.NewTime(created),
			},
			Spec: corev1.PodSpec{NodeName: node},
		}
		for name, at := range containers {
			state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(at)}}
			p.Status.ContainerStatuses = append(p.Status.ContainerStatuses, corev1.ContainerStatus{Name: name, State: state})
		}
		return p
	}
	plugin := func(node string, created, ovnkube, database time.Time) client.Object {
		return pod(names.OVNNode, node, created, started{"ovnkube-controller": ovnkube, "nbdb": database})
	}
	live := fake.NewClientBuilder().
		WithIndex(&corev1.Pod{}, "spec.nodeName", func(o client.Object) []string { return []string{o.(*corev1.Pod).Spec.NodeName} }).
		WithObjects(
			plugin("untouched", before, before, before),
			plugin("other-container", before, before, after),
			plugin("container", before, after, before),
			plugin("rebooted", before, after, after),
			plugin("just-now", before, now, before),
			plugin("replaced", after, after, after), pod("web", "replaced", before, started{"web": before}),
			plugin("replaced-and-rebooted", after, after, after), pod("web", "replaced-and-rebooted", before, started{"web": after}),
		).Build()

	observer := mco.NewObserver(live)
	expect := func(since, now time.Time, want ...string) {
		t.Helper()
		if got := observer.RestartedWithoutReboot(t.Context(), since, now); !slices.Equal(got, want) {
			t.Errorf("since %s, at %s: got %q, want %q", since, now, got, want)
		}
	}
	expect(since, now, "container", "replaced")
	expect(since, now.Add(time.Minute), "container", "just-now", "replaced")
	expect(after.Add(time.Minute), now.Add(time.Minute), "just-now")
}
