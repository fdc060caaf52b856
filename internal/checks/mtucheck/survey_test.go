package mtucheck

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pool is an API server for nodes, pods and one policy, with kubelets that answer at once.
type pool struct {
	client.Client
	nodes []corev1.Node
	pods  map[string]*corev1.Pod
	// policy is whether one exists.
	policy bool
	// kubelet may change a new pod's status, or refuse the pod.
	kubelet               func(*corev1.Pod) error
	made, mostPods, pings int
}

func newPool(count int) *pool {
	p := &pool{pods: map[string]*corev1.Pod{}, kubelet: func(*corev1.Pod) error { return nil }}
	for i := range count {
		p.nodes = append(p.nodes, corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("n%04d", i), Labels: map[string]string{}},
			Status:     corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
		})
	}
	return p
}

func (p *pool) Create(_ context.Context, obj client.Object, _ ...client.CreateOption) error {
	pod, is := obj.(*corev1.Pod)
	if !is {
		p.policy = true
		return nil
	}
	state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	if env := pod.Spec.Containers[0].Env; len(env) > 0 {
		report := "interface eth0 1500 1500\n"
		for peer := range strings.FieldsSeq(env[0].Value) {
			report += "path " + peer + " 1500 1500\n"
			p.pings++
		}
		state = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Message: report}}
	}
	pod.Status = corev1.PodStatus{PodIP: pod.Name, HostIP: pod.Spec.NodeName, ContainerStatuses: []corev1.ContainerStatus{{State: state}}}
	p.pods[pod.Name] = pod
	p.made, p.mostPods = p.made+1, max(p.mostPods, len(p.pods))
	return p.kubelet(pod)
}

func (p *pool) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return nil
}

func (p *pool) List(_ context.Context, list client.ObjectList, _ ...client.ListOption) error {
	switch list := list.(type) {
	case *corev1.NodeList:
		list.Items = slices.Clone(p.nodes)
	case *corev1.PodList:
		for pod := range maps.Values(p.pods) {
			list.Items = append(list.Items, *pod)
		}
	}
	return nil
}

func (p *pool) Delete(_ context.Context, obj client.Object, _ ...client.DeleteOption) error {
	delete(p.pods, obj.GetName())
	return nil
}

func (p *pool) DeleteAllOf(ctx context.Context, obj client.Object, _ ...client.DeleteAllOfOption) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, is := obj.(*corev1.Pod); is {
		clear(p.pods)
	} else {
		p.policy = false
	}
	return nil
}

// survey runs one, and checks that it leaves nothing.
func (p *pool) survey(ctx context.Context, t *testing.T, selector labels.Selector) (Measurement, error) {
	t.Helper()
	m, err := Survey{Image: "image", Selector: selector, NodeTimeout: time.Millisecond, Progress: func(int, int) {}}.Run(ctx, p)
	if len(p.pods) > 0 || p.policy {
		t.Errorf("left %d pods; left the policy: %t", len(p.pods), p.policy)
	}
	return m, err
}

func TestTheCostGrowsNoFasterThanTheCluster(t *testing.T) {
	const nodes = 2000
	p := newPool(nodes)
	m, err := p.survey(t.Context(), t, nil)
	if report := Judge(Expected{}, m); err != nil || !report.OK || len(report.Nodes) != nodes {
		t.Fatalf("%v: %d nodes, %v", err, len(report.Nodes), report.Findings)
	}
	if p.made != 2*nodes+3 || p.mostPods != 103 || p.pings != 6*(nodes-1) {
		t.Errorf("%d pods, %d at once, %d paths", p.made, p.mostPods, p.pings)
	}
}

func TestANodeThatDoesNotAnswerIsNamedAndStopsNoOther(t *testing.T) {
	p := newPool(9)
	p.nodes[0].Status.Conditions = nil
	p.nodes[8].Labels[corev1.LabelOSStable] = "windows"
	p.kubelet = func(pod *corev1.Pod) error {
		switch pod.Spec.NodeName {
		case "n0001":
			pod.Status = corev1.PodStatus{}
		case "n0004":
			pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, Reason: "OutOfpods"}
		case "n0005":
			*stateOf(pod).Terminated = corev1.ContainerStateTerminated{ExitCode: 1, Message: "the image has\nno ping\n"}
		case "n0006":
			delete(p.pods, pod.Name)
		}
		return nil
	}
	m, err := p.survey(t.Context(), t, nil)
	want := []string{
		"the kubelet is not Ready", "the target pod was still Pending after 1ms", "", "", "the host probe failed: OutOfpods",
		"the host probe ended with status 1: the image has no ping", "the host probe was deleted, as by a drain", "",
	}
	var got []string
	for _, node := range m.Nodes {
		got = append(got, node.Error)
	}
	if err != nil || !slices.Equal(got, want) || !slices.Equal(m.Windows, []string{"n0008"}) {
		t.Errorf("%v: got %q and Windows nodes %q", err, got, m.Windows)
	}
}

//nolint:unparam // the cases share one signature
func TestEveryEarlyEndRemovesThePods(t *testing.T) {
	for want, trouble := range map[string]func(p *pool, pod *corev1.Pod, interrupt func()) error{
		"would run; on n0002, the target pod cannot start: ImagePullBackOff": func(_ *pool, pod *corev1.Pod, _ func()) error {
			pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}}
			return nil
		},
		"answer lost": func(*pool, *corev1.Pod, func()) error { return errors.New("answer lost") },
		"canceled": func(p *pool, _ *corev1.Pod, interrupt func()) error {
			if p.made == 7 {
				interrupt()
			}
			return nil
		},
		"is gone": func(p *pool, _ *corev1.Pod, _ func()) error {
			if p.made == 7 {
				maps.DeleteFunc(p.pods, func(_ string, pod *corev1.Pod) bool { return stateOf(pod).Running != nil })
			}
			return nil
		},
	} {
		ctx, interrupt := context.WithCancel(t.Context())
		p := newPool(500)
		p.kubelet = func(pod *corev1.Pod) error { return trouble(p, pod, interrupt) }
		if _, err := p.survey(ctx, t, nil); err == nil || !strings.Contains(err.Error(), want) || p.made > 103 {
			t.Errorf("after %d pods: got %v, want %q", p.made, err, want)
		}
		interrupt()
	}
}

func TestTargetsSpanZonesAndAreMeasuredWhateverTheSelector(t *testing.T) {
	p := newPool(9)
	for i := range p.nodes {
		p.nodes[i].Labels[corev1.LabelTopologyZone] = fmt.Sprint(i / 3)
	}
	m, err := p.survey(t.Context(), t, labels.SelectorFromSet(labels.Set{corev1.LabelTopologyZone: "2"}))
	var got []string
	for _, node := range m.Nodes {
		got = append(got, node.Name)
	}
	if report := Judge(Expected{}, m); err != nil || fmt.Sprint(got) != "[n0000 n0003 n0006 n0007 n0008]" || report.HostMTU != 0 {
		t.Errorf("%v: measured %v, and claimed a host MTU of %d", err, got, report.HostMTU)
	}
}

func TestTheScriptSurvivesTheKubeletAndShellcheck(t *testing.T) {
	// In a command, the kubelet turns $$ into $ and $(NAME) into a variable's value.
	if found := regexp.MustCompile(`\$\$|\$\((PEERS|REPORT)\)`).FindString(script); found != "" {
		t.Errorf("the script has %s", found)
	}
	if output, err := exec.CommandContext(t.Context(), "shellcheck", "probe.sh").CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
