// Package nodetasktest gives tests of the node task an API server in memory, kubelets and a clock.
package nodetasktest

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"testing"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/util/uuid"
	clienttesting "k8s.io/client-go/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"github.com/cnoctl/cnoctl/internal/checks/nodetask"
	"github.com/cnoctl/cnoctl/internal/kube"
)

// Cluster is a client. Its nodes are n000, n001 and so on, with the addresses 10.0.0.0, 10.0.0.1 and so on.
type Cluster struct {
	client.WithWatch
	t *testing.T
	// Time moves only in Tick.
	Time time.Time
	// Delay is how long a pod takes to answer.
	Delay time.Duration
	// Kubelet sets the status of a pod whose time has come.
	Kubelet func(*corev1.Pod)
	// Made counts the pods, and Most is how many there have been at once.
	Made, Most int
}

// New returns a cluster of Ready nodes, each of which edit may change.
func New(t *testing.T, nodes int, edit func(i int, node *corev1.Node)) *Cluster {
	scheme := kube.Scheme()
	// The usual tracker spends most of its time on managed fields.
	tracker := clienttesting.NewObjectTracker(scheme, serializer.NewCodecFactory(scheme).UniversalDecoder())
	builder := fake.NewClientBuilder().WithScheme(scheme).WithObjectTracker(tracker)
	for i := range nodes {
		node := &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("n%03d", i), Labels: map[string]string{}},
			Status: corev1.NodeStatus{
				Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
				Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: fmt.Sprintf("10.0.0.%d", i)}},
			},
		}
		if edit != nil {
			edit(i, node)
		}
		builder.WithObjects(node)
	}
	return &Cluster{WithWatch: builder.Build(), t: t, Time: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), Kubelet: func(*corev1.Pod) {}}
}

// Options run an owner's pods by the cluster's clock.
func (c *Cluster) Options(owner nodetask.Owner) nodetask.Options {
	return nodetask.Options{Owner: owner, Image: "image", Now: func() time.Time { return c.Time }}
}

// Create stamps and counts what it makes.
func (c *Cluster) Create(ctx context.Context, obj client.Object, options ...client.CreateOption) error {
	obj.SetCreationTimestamp(metav1.NewTime(c.Time))
	obj.SetUID(uuid.NewUUID())
	if err := c.WithWatch.Create(ctx, obj, options...); err != nil {
		return err
	}
	if _, is := obj.(*corev1.Pod); is {
		c.Made, c.Most = c.Made+1, max(c.Most, len(c.Pods()))
	}
	return nil
}

// Pods returns all that exist.
func (c *Cluster) Pods() []corev1.Pod {
	var pods corev1.PodList
	c.must(c.List(context.Background(), &pods))
	return pods.Items
}

// Jobs returns all that exist.
func (c *Cluster) Jobs() []batchv1.Job {
	var jobs batchv1.JobList
	c.must(c.List(context.Background(), &jobs))
	return jobs.Items
}

// Left counts the pods, policies and Jobs.
func (c *Cluster) Left() int {
	var policies networkingv1.NetworkPolicyList
	c.must(c.List(context.Background(), &policies))
	return len(c.Pods()) + len(policies.Items) + len(c.Jobs())
}

// Tick lets one poll interval pass.
func (c *Cluster) Tick() {
	c.Time = c.Time.Add(nodetask.PollInterval)
	for _, pod := range c.Pods() {
		if pod.Status.Phase == "" && c.Time.Sub(pod.CreationTimestamp.Time) >= c.Delay {
			c.Kubelet(&pod)
			c.must(client.IgnoreNotFound(c.Status().Update(context.Background(), &pod)))
		}
	}
}

// Finish steps a run until it finishes or fails for good, and checks that it leaves nothing.
func (c *Cluster) Finish(run nodetask.Stepper) error {
	c.t.Helper()
	for range 1000 {
		progress, err := run.Step(c.t.Context())
		if progress.Finished || nodetask.Final(err) {
			if left := c.Left(); left > 0 {
				c.t.Errorf("%d pods, policies and Jobs are left", left)
			}
			return err
		}
		c.Tick()
	}
	c.t.Fatal("the run did not end")
	return nil
}

func (c *Cluster) must(err error) {
	if err != nil {
		c.t.Fatal(err)
	}
}

// SetState gives a pod's container a state. The pod's address is its name, and its host's is its node's.
func SetState(pod *corev1.Pod, phase corev1.PodPhase, state corev1.ContainerState) {
	pod.Status = corev1.PodStatus{
		Phase: phase, PodIP: pod.Name, HostIP: pod.Spec.NodeName, ContainerStatuses: []corev1.ContainerStatus{{State: state}},
	}
}

// Report ends a pod's script well.
func Report(pod *corev1.Pod, text string) {
	SetState(pod, corev1.PodSucceeded, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Message: text}})
}

// Env returns one of a pod's variables.
func Env(pod *corev1.Pod, name string) string {
	for _, variable := range pod.Spec.Containers[0].Env {
		if variable.Name == name {
			return variable.Value
		}
	}
	return ""
}

// CheckScript runs shellcheck on a file whose text is script, and looks for what the kubelet would rewrite.
func CheckScript(t *testing.T, file, script string) {
	// In a command, the kubelet turns $$ into $ and $(NAME) into a variable's value.
	if found := regexp.MustCompile(`\$\$|\$\([A-Z_]+\)`).FindString(script); found != "" {
		t.Errorf("the script has %s", found)
	}
	if output, err := exec.CommandContext(t.Context(), "shellcheck", file).CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, output)
	}
}
