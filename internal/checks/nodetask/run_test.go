package nodetask_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask/nodetasktest"
	"github.com/cnoctl/cnoctl/internal/names"
)

// echo is a task in which each node says its name.
type echo struct {
	*nodetask.Run
	answers, faults map[string]string
}

func newEcho(api client.Client, options nodetask.Options, nodes int) *echo {
	e := &echo{answers: map[string]string{}, faults: map[string]string{}}
	var jobs []*nodetask.Job
	for i := range nodes {
		node := fmt.Sprintf("n%03d", i)
		jobs = append(jobs, &nodetask.Job{
			Node: node, Container: "echo", What: "echo", Script: "hostname",
			Answered: func(answer nodetask.Answer) error {
				if len(answer.Lines) == 0 {
					return errors.New("said nothing")
				}
				e.answers[node] += answer.Lines[0][0]
				return nil
			},
			Failed: func(err *nodetask.NoAnswerError) { e.faults[err.Node] += err.Reason },
		})
	}
	round := func(context.Context) ([]*nodetask.Job, error) { return jobs, nil }
	e.Run = nodetask.New(api, options, nodetask.Task{Name: "echo", Rounds: []nodetask.Round{round}})
	return e
}

func (e *echo) expectAnswers(t *testing.T, count int) {
	t.Helper()
	for node, answer := range e.answers {
		if node != answer {
			t.Errorf("%s answered %q", node, answer)
		}
	}
	if len(e.answers) != count {
		t.Errorf("%d nodes answered, want %d; faults: %v", len(e.answers), count, e.faults)
	}
}

func answering(t *testing.T) *nodetasktest.Cluster {
	c := nodetasktest.New(t, 0, nil)
	c.Kubelet = func(pod *corev1.Pod) { nodetasktest.Report(pod, pod.Spec.NodeName) }
	return c
}

// onPodCreation lets a test refuse pods.
func onPodCreation(c *nodetasktest.Cluster, admit func(*corev1.Pod) error) client.Client {
	return interceptor.NewClient(c, interceptor.Funcs{
		Create: func(ctx context.Context, _ client.WithWatch, obj client.Object, _ ...client.CreateOption) error {
			if pod, is := obj.(*corev1.Pod); is {
				if err := admit(pod); err != nil {
					return err
				}
			}
			return c.Create(ctx, obj)
		},
	})
}

func forbidden(why string) error {
	return apierrors.NewForbidden(corev1.Resource("pods"), "p", errors.New(why))
}

func TestRequestsThatFailOrLoseTheirAnswerChangeNoResult(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		flaky := func(request func() error) error {
			switch random.IntN(8) {
			case 0:
				return errors.New("not sent")
			case 1:
				return errors.Join(request(), errors.New("answer lost"))
			}
			return request()
		}
		c := answering(t)
		c.Delay = 3 * time.Second
		api := interceptor.NewClient(c, interceptor.Funcs{
			Create: func(ctx context.Context, _ client.WithWatch, obj client.Object, _ ...client.CreateOption) error {
				return flaky(func() error { return c.Create(ctx, obj) })
			},
			Delete: func(ctx context.Context, _ client.WithWatch, obj client.Object, _ ...client.DeleteOption) error {
				return flaky(func() error { return client.IgnoreNotFound(c.Delete(ctx, obj)) })
			},
			DeleteAllOf: func(ctx context.Context, _ client.WithWatch, obj client.Object, o ...client.DeleteAllOfOption) error {
				return flaky(func() error { return c.DeleteAllOf(ctx, obj, o...) })
			},
			List: func(ctx context.Context, _ client.WithWatch, list client.ObjectList, o ...client.ListOption) error {
				return flaky(func() error { return c.List(ctx, list, o...) })
			},
		})
		run := newEcho(api, c.Options(nodetask.Workflow), 30)
		if err := c.Finish(run); err != nil || c.Made != 30 || c.Most > nodetask.PodsAtOnce {
			t.Errorf("seed %d: %v, with %d pods, %d at once", seed, err, c.Made, c.Most)
		}
		run.expectAnswers(t, 30)
	}
}

func TestTheRunAfterAKillLeavesNothing(t *testing.T) {
	for steps := 1; steps <= 3; steps++ {
		c := answering(t)
		killed := newEcho(c, c.Options(nodetask.Workflow), 50)
		for range steps {
			if _, err := killed.Step(t.Context()); err != nil {
				t.Fatal(err)
			}
			c.Tick()
		}
		if left, err := nodetask.Left(t.Context(), c); !left || err != nil {
			t.Fatalf("after %d steps, left is %t: %v", steps, left, err)
		}
		next := newEcho(c, c.Options(nodetask.Workflow), 50)
		if err := c.Finish(next); err != nil || c.Most != nodetask.PodsAtOnce {
			t.Errorf("%v, with %d pods at once", err, c.Most)
		}
		next.expectAnswers(t, 50)
		var broken *nodetask.BrokenError
		if err := c.Finish(killed); !errors.As(err, &broken) {
			t.Errorf("the old run woke, and ended with %v", err)
		}
	}
}

func TestOwnersShareTheBoundAndSpareEachOther(t *testing.T) {
	c := answering(t)
	c.Delay = 2 * time.Second
	workflow, check := newEcho(c, c.Options(nodetask.Workflow), 35), newEcho(c, c.Options(nodetask.Check), 35)
	for range 20 {
		for _, run := range []*echo{workflow, check} {
			if _, err := run.Step(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		c.Tick()
	}
	workflow.expectAnswers(t, 35)
	check.expectAnswers(t, 35)
	if c.Most != nodetask.PodsAtOnce || c.Left() != 0 {
		t.Errorf("%d pods at once, and %d objects left", c.Most, c.Left())
	}
}

func TestAKilledRunsSilentPodsHoldUpAnotherOwnerOnlyUntilTheirDeadline(t *testing.T) {
	c := answering(t)
	c.Kubelet = func(pod *corev1.Pod) {
		if pod.Labels["cnoctl.io/node-task-owner"] == "workflow" {
			nodetasktest.Report(pod, pod.Spec.NodeName)
		}
	}
	if _, err := newEcho(c, c.Options(nodetask.Check), 30).Step(t.Context()); err != nil {
		t.Fatal(err)
	}
	run := newEcho(c, c.Options(nodetask.Workflow), 1)
	for range nodetask.DefaultNodeTimeout/nodetask.PollInterval + 5 {
		if _, err := run.Step(t.Context()); err != nil {
			t.Fatal(err)
		}
		c.Tick()
	}
	run.expectAnswers(t, 1)
}

func TestSweepAllTakesEveryOwnersAndAnEarlierReleasesButNothingElse(t *testing.T) {
	c := answering(t)
	for name, labels := range map[string]map[string]string{"old": {"cnoctl.io/mtu-check": "old"}, "operator": nil} {
		meta := metav1.ObjectMeta{Namespace: names.Namespace, Name: name, Labels: labels}
		for _, obj := range []client.Object{&corev1.Pod{ObjectMeta: meta}, &networkingv1.NetworkPolicy{ObjectMeta: meta}} {
			if err := c.Create(t.Context(), obj); err != nil {
				t.Fatal(err)
			}
		}
	}
	if _, err := newEcho(c, c.Options(nodetask.Workflow), 3).Step(t.Context()); err != nil || len(c.Pods()) != 5 {
		t.Fatalf("%v, with %d pods", err, len(c.Pods()))
	}
	err := nodetask.SweepAll(t.Context(), c)
	if err != nil || c.Left() != 2 || c.Pods()[0].Name != "operator" {
		t.Errorf("%v, with %d objects left", err, c.Left())
	}
}

func TestAClusterThatRunsNoPodsIsToldFromASilentNode(t *testing.T) {
	pullFails := func(pod *corev1.Pod) {
		nodetasktest.SetState(pod, corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}})
	}
	for name, tc := range map[string]struct {
		refusal error
		kubelet func(*corev1.Pod)
		noImage bool
		want    string
	}{
		"RBAC":           {refusal: forbidden(`User "a" cannot create resource "pods"`), want: nodetask.Forbidden},
		"pod security":   {refusal: forbidden(`violates PodSecurity "restricted:latest"`), want: nodetask.Denied},
		"a webhook":      {refusal: apierrors.NewBadRequest("admission webhook denied the request"), want: nodetask.Denied},
		"no image named": {noImage: true, want: nodetask.NoImage},
		"no image pulls": {kubelet: pullFails, want: nodetask.NoImage},
		"no kubelet":     {kubelet: func(*corev1.Pod) {}},
		"one node lacks the image": {kubelet: func(pod *corev1.Pod) {
			if nodetasktest.Report(pod, "x"); pod.Spec.NodeName == "n000" {
				pullFails(pod)
			}
		}},
	} {
		c := answering(t)
		if tc.kubelet != nil {
			c.Kubelet = tc.kubelet
		}
		options := c.Options(nodetask.Workflow)
		if tc.noImage {
			options.Image = ""
		}
		run := newEcho(onPodCreation(c, func(*corev1.Pod) error { return tc.refusal }), options, 3)
		err := c.Finish(run)
		unavailable := &nodetask.UnavailableError{}
		if errors.As(err, &unavailable) != (tc.want != "") || unavailable.Cause != tc.want {
			t.Errorf("%s: got %v with cause %q, want %q", name, err, unavailable.Cause, tc.want)
		}
		if tc.want == "" && run.faults["n000"] == "" {
			t.Errorf("%s: the silent node is not named", name)
		}
	}
}

func TestANodeThatDoesNotAnswerIsNamedAndStopsNoOther(t *testing.T) {
	c := answering(t)
	c.Kubelet = func(pod *corev1.Pod) {
		switch pod.Spec.NodeName {
		case "n001":
		case "n002":
			pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "OutOfpods"}
		case "n003":
			ended := &corev1.ContainerStateTerminated{ExitCode: 1, Message: "the image has\nno ping\n"}
			nodetasktest.SetState(pod, corev1.PodFailed, corev1.ContainerState{Terminated: ended})
		case "n004":
			if err := c.Delete(t.Context(), pod); err != nil {
				t.Error(err)
			}
		case "n005":
			nodetasktest.Report(pod, "")
		default:
			nodetasktest.Report(pod, pod.Spec.NodeName)
		}
	}
	api := onPodCreation(c, func(pod *corev1.Pod) error {
		if pod.Spec.NodeName == "n006" {
			return apierrors.NewBadRequest("not there")
		}
		return nil
	})
	run := newEcho(api, c.Options(nodetask.Check), 30)
	if err := c.Finish(run); err != nil {
		t.Fatal(err)
	}
	run.expectAnswers(t, 24)
	want := "map[n001:the echo was still Pending after 2m0s n002:the echo failed: OutOfpods " +
		"n003:the echo ended with status 1: the image has no ping n004:the echo was deleted, as by a drain " +
		"n005:the echo said nothing n006:the echo was refused: not there]"
	if got := fmt.Sprint(run.faults); got != want {
		t.Errorf("got %s", got)
	}
}

func TestASmallQuotaOnlySlowsARun(t *testing.T) {
	c := answering(t)
	run := newEcho(onPodCreation(c, func(*corev1.Pod) error {
		if len(c.Pods()) >= 4 {
			return forbidden("exceeded quota: pods")
		}
		return nil
	}), c.Options(nodetask.Check), 15)
	if err := c.Finish(run); err != nil {
		t.Fatal(err)
	}
	run.expectAnswers(t, 15)
}

func TestAFullQuotaIsWaitedForAndNeverTakenForAClusterThatRunsNoPods(t *testing.T) {
	for _, words := range []string{"exceeded quota: pods", "status unknown for quota: pods"} {
		for fullFor, wantAnswers := range map[time.Duration]int{time.Minute: 3, time.Hour: 0} {
			c := answering(t)
			freed := c.Time.Add(fullFor)
			run := newEcho(onPodCreation(c, func(*corev1.Pod) error {
				if c.Time.Before(freed) {
					return forbidden(words)
				}
				return nil
			}), c.Options(nodetask.Workflow), 3)
			err := c.Finish(run)
			if _, broken := errors.AsType[*nodetask.BrokenError](err); broken != (wantAnswers == 0) {
				t.Errorf("%s for %s: got %v", words, fullFor, err)
			}
			run.expectAnswers(t, wantAnswers)
		}
	}
}

func TestWaitRemovesThePodsOnEveryWayOut(t *testing.T) {
	for want, trouble := range map[string]func(interrupt func()) error{
		"canceled":    func(interrupt func()) error { interrupt(); return nil }, //nolint:unparam // the map gives the signature
		"unreachable": func(func()) error { return errors.New("unreachable") },
	} {
		ctx, interrupt := context.WithCancel(t.Context())
		c := answering(t)
		api := onPodCreation(c, func(*corev1.Pod) error {
			if c.Made == 7 {
				return trouble(interrupt)
			}
			return nil
		})
		err := nodetask.Wait(ctx, newEcho(api, c.Options(nodetask.Check), 30), func(nodetask.Progress) {})
		if err == nil || !strings.Contains(err.Error(), want) || c.Left() != 0 || c.Made > 8 {
			t.Errorf("got %v, want %s; %d pods made, and %d objects left", err, want, c.Made, c.Left())
		}
		interrupt()
	}
}
