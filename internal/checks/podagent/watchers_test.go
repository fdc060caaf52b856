package podagent

import (
	"context"
	"errors"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask/nodetasktest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCluster(t *testing.T, size int) (*nodetasktest.Cluster, []corev1.Node) {
	c := nodetasktest.New(t, size, nil)
	c.Kubelet = func(pod *corev1.Pod) {
		nodetasktest.SetState(pod, corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
	}
	nodes, err := nodetask.ListNodes(t.Context(), c, nil)
	must(t, err)
	return c, nodes.Linux
}

func TestEachBootOfEachNodeHasOneWatcher(t *testing.T) {
	c, nodes := newCluster(t, 3)
	expect := func(when, want string, nodes ...corev1.Node) {
		t.Helper()
		watching, err := KeepWatchers(t.Context(), c, "image", nodes)
		must(t, err)
		if got := fmt.Sprint(watching.Started, watching.NotRunning); got != want || len(c.Pods()) != len(nodes) {
			t.Errorf("%s: %d pods and %s, want %s", when, len(c.Pods()), got, want)
		}
	}
	setState := func(node corev1.Node, phase corev1.PodPhase, state corev1.ContainerState) {
		pod := Watcher(node, "")
		must(t, c.Get(t.Context(), client.ObjectKeyFromObject(pod), pod))
		nodetasktest.SetState(pod, phase, state)
		pod.Status.Reason = "Evicted"
		must(t, c.Status().Update(t.Context(), pod))
	}
	expect("at first", "[n000] [on n000, the watcher of new pods has not started]", nodes[0])
	expect("before it runs", "[] [on n000, the watcher of new pods is Pending]", nodes[0])
	c.Tick()
	expect("once it runs", "[] []", nodes[0])
	expect("when a node joins", "[n001] [on n001, the watcher of new pods has not started]", nodes[:2]...)
	c.Tick()
	nodes[0].Status.NodeInfo.BootID = "second"
	expect("after a reboot", "[n000] [on n000, the watcher of new pods has not started]", nodes[:2]...)
	c.Tick()
	setState(nodes[1], corev1.PodRunning, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}})
	expect("while it crashes", "[] [on n001, the watcher of new pods is CrashLoopBackOff]", nodes[:2]...)
	setState(nodes[1], corev1.PodFailed, corev1.ContainerState{})
	expect("after an eviction", "[n001] [on n001, the watcher of new pods failed: Evicted]", nodes[:2]...)
	expect("when a node leaves", "[] []", nodes[0])
}

func TestWatchersOutliveRunsAndTakeNoneOfTheirRoom(t *testing.T) {
	c, nodes := newCluster(t, startsAtOnce+1)
	for _, want := range []int{startsAtOnce, 1, 0} {
		watching, err := KeepWatchers(t.Context(), c, "image", nodes)
		if must(t, err); len(watching.Started) != want {
			t.Errorf("started %d, want %d", len(watching.Started), want)
		}
	}
	sweep := func(context.Context) ([]*nodetask.Job, error) {
		return []*nodetask.Job{Sweep("n000", Stage{}, nil, nil)}, nil
	}
	_, err := nodetask.New(c, c.Options(nodetask.Workflow), nodetask.Task{Name: "live", Rounds: []nodetask.Round{sweep}}).Step(t.Context())
	expect := func(when string, pods int) {
		t.Helper()
		left, err := WatchersLeft(t.Context(), c)
		if must(t, err); len(c.Pods()) != pods || left != (pods > 0) {
			t.Errorf("%s: %d pods, and watchers left is %t; want %d pods", when, len(c.Pods()), left, pods)
		}
	}
	must(t, err)
	expect("during a run", len(nodes)+1)
	must(t, nodetask.SweepAll(t.Context(), c))
	expect("after every run", len(nodes))
	must(t, RemoveWatchers(t.Context(), c))
	expect("at the end", 0)
}

func TestARefusedWatcherIsFinalAndALostAnswerIsNot(t *testing.T) {
	for failure, final := range map[error]bool{
		apierrors.NewForbidden(corev1.Resource("pods"), "watcher", errors.New("violates PodSecurity")): true,
		errors.New("connection reset"): false,
	} {
		c, nodes := newCluster(t, 1)
		failing := interceptor.NewClient(c, interceptor.Funcs{
			Create: func(context.Context, client.WithWatch, client.Object, ...client.CreateOption) error { return failure },
		})
		watching, err := KeepWatchers(t.Context(), failing, "image", nodes)
		if !errors.Is(err, failure) || nodetask.Final(err) != final || len(watching.Started) != 1 {
			t.Errorf("%v: got %+v and %v", failure, watching, err)
		}
	}
}
