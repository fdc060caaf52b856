package mtucheck

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/checks/nodetask/nodetasktest"
)

func answer(pod *corev1.Pod) {
	if pod.Spec.Containers[0].Name == "target" {
		nodetasktest.SetState(pod, corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
		return
	}
	report := "interface eth0 1500 1500\n"
	for peer := range strings.FieldsSeq(nodetasktest.Env(pod, "PEERS")) {
		report += "path " + peer + " 1500 1500\n"
	}
	nodetasktest.Report(pod, report)
}

func survey(c *nodetasktest.Cluster, selector labels.Selector) (Measurement, error) {
	run := Survey{Options: c.Options(nodetask.Check), Selector: selector}.Start(c)
	err := c.Finish(run)
	return run.Measurement(), err
}

func TestPodsOfFiveSecondsSurvey120NodesInUnderTwoMinutes(t *testing.T) {
	const nodes = 120
	c := nodetasktest.New(t, nodes, nil)
	c.Delay, c.Kubelet = 5*time.Second, func(pod *corev1.Pod) {
		if pod.Labels["cnoctl.io/mtu-check"] != "" {
			answer(pod)
		}
	}
	began := c.Time
	m, err := survey(c, nil)
	if report := Judge(Expected{}, m); err != nil || !report.OK || len(report.Nodes) != nodes {
		t.Fatalf("%v: %d nodes, %v", err, len(report.Nodes), report.Findings)
	}
	took := c.Time.Sub(began)
	t.Logf("%d pods, %d at once, in %s of the cluster's clock", c.Made, c.Most, took)
	if c.Made != 2*nodes+targetCount || c.Most != nodetask.PodsAtOnce || took >= 2*time.Minute {
		t.Fail()
	}
}

func TestANodeThatDoesNotAnswerIsNamedAndStopsNoOther(t *testing.T) {
	c := nodetasktest.New(t, 6, func(i int, node *corev1.Node) {
		switch i {
		case 0:
			node.Status.Conditions = nil
		case 5:
			node.Labels[corev1.LabelOSStable] = "windows"
		}
	})
	c.Kubelet = func(pod *corev1.Pod) {
		switch pod.Spec.NodeName {
		case "n001":
		case "n004":
			pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "OutOfpods"}
		default:
			answer(pod)
		}
	}
	m, err := survey(c, nil)
	want := []string{"the kubelet is not Ready", "the target pod was still Pending after 2m0s", "", "", "the host probe failed: OutOfpods"}
	var got []string
	for _, node := range m.Nodes {
		got = append(got, node.Error)
	}
	if err != nil || !slices.Equal(got, want) || !slices.Equal(m.Windows, []string{"n005"}) {
		t.Errorf("%v: got %q and Windows nodes %q", err, got, m.Windows)
	}
}

func TestWithoutItsTargetsASurveyEndsAndBlamesNoNode(t *testing.T) {
	var broken *nodetask.BrokenError
	c := nodetasktest.New(t, 30, nil)
	_, err := survey(c, nil)
	if !errors.As(err, &broken) || !strings.Contains(err.Error(), "no pod of image image would run") || c.Made != targetCount {
		t.Errorf("with no kubelet: %v, after %d pods", err, c.Made)
	}

	c.Kubelet = func(pod *corev1.Pod) {
		answer(pod)
		for _, other := range c.Pods() {
			if other.Status.Phase == corev1.PodRunning && pod.Spec.NodeName == "n004" {
				if err := c.Delete(t.Context(), &other); err != nil {
					t.Error(err)
				}
			}
		}
	}
	if _, err := survey(c, nil); !errors.As(err, &broken) || !strings.Contains(err.Error(), "is gone") {
		t.Errorf("with the targets drained: %v", err)
	}
}

func TestTargetsSpanZonesAndAreMeasuredWhateverTheSelector(t *testing.T) {
	c := nodetasktest.New(t, 9, func(i int, node *corev1.Node) { node.Labels[corev1.LabelTopologyZone] = fmt.Sprint(i / 3) })
	c.Kubelet = answer
	m, err := survey(c, labels.SelectorFromSet(labels.Set{corev1.LabelTopologyZone: "2"}))
	var got []string
	for _, node := range m.Nodes {
		got = append(got, node.Name)
	}
	if report := Judge(Expected{}, m); err != nil || fmt.Sprint(got) != "[n000 n003 n006 n007 n008]" || report.HostMTU != 0 {
		t.Errorf("%v: measured %v, and claimed a host MTU of %d", err, got, report.HostMTU)
	}
}

func TestTheScriptSurvivesTheKubeletAndShellcheck(t *testing.T) {
	nodetasktest.CheckScript(t, "probe.sh", script)
}
