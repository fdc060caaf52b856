//go:build linux

package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/test/dataplane/node"
	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

// TrafficNamespace has a Deployment of each node's name, whose one pod is that node's end of the traffic.
const TrafficNamespace = "traffic"

// The kinds of flow.
const (
	Pods      = "pods"
	PodsIPv6  = "pods6"
	Secondary = "secondary"
)

// FarPod and farPod6 are addresses of the cluster networks that are in no node's subnet.
var FarPod, farPod6 = netip.MustParseAddr("10.131.255.1"), netip.MustParseAddr("fd01:0:0:ffff::1")

func (l *Lab) createTrafficPods() {
	ctx := l.T.Context()
	h.Must(l.T, l.Client.Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: TrafficNamespace}}))
	for _, name := range Nodes {
		labels := map[string]string{"app": "traffic", "node": name}
		h.Must(l.T, l.Client.Create(ctx, &appsv1.Deployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: TrafficNamespace, Name: name},
			Spec: appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: labels}, Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec: corev1.PodSpec{NodeSelector: map[string]string{corev1.LabelHostname: name}, Containers: []corev1.Container{{
					Name: "idle", Image: "registry.invalid/lab", Command: []string{"bash", "-c", "trap 'exit 0' TERM; sleep infinity & wait"},
				}}},
			}},
		}))
	}
}

// keepHouse does what must be done whatever a test is waiting for. What fails is tried again.
func (l *Lab) keepHouse() {
	log := l.createLog("lab")
	lab.Repeat(500*time.Millisecond, l.life.Done(), func() bool {
		if err := errors.Join(l.joinNewPods(), l.spareMultusWebhook()); err != nil {
			fmt.Fprintln(log, time.Now().Format(time.TimeOnly), err)
		}
		return true
	})
	_ = log.Close() // nothing is buffered
}

func (l *Lab) joinNewPods() error {
	var pods corev1.PodList
	err := l.Client.List(l.life, &pods, client.InNamespace(TrafficNamespace), client.MatchingLabels{"app": "traffic"})
	for _, pod := range pods.Items {
		if isReady(&pod) {
			err = errors.Join(err, l.join(&pod))
		}
	}
	return err
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

func (l *Lab) join(pod *corev1.Pod) error {
	t, name := &l.turns, pod.Spec.NodeName
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.joined[name] != "" || t.left[pod.UID] {
		return nil
	}
	if err := l.rack.Join(node.TrafficPod{Node: name, UID: string(pod.UID), Paths: pathsOf(pod)}); err != nil {
		return err
	}
	if t.joined == nil {
		t.joined, t.left = map[string]types.UID{}, map[types.UID]bool{}
	}
	t.joined[name], t.joinedAt = pod.UID, time.Now()
	if t.away == name {
		t.away = ""
	}
	return nil
}

func (l *Lab) leave(name string) error {
	t := &l.turns
	t.mu.Lock()
	defer t.mu.Unlock()
	if uid := t.joined[name]; uid != "" {
		t.left[uid] = true
		delete(t.joined, name)
	}
	return l.rack.Leave(name)
}

func pathsOf(pod *corev1.Pod) map[string]node.Path {
	paths := map[string]node.Path{}
	for _, ip := range pod.Status.PodIPs {
		if address := netip.MustParseAddr(ip.IP); address.Is4() {
			paths[Pods] = node.Path{From: address, Toward: FarPod}
		} else {
			paths[PodsIPv6] = node.Path{From: address, Toward: farPod6}
		}
	}
	var networks []struct {
		IPs     []netip.Addr
		Default bool
	}
	_ = json.Unmarshal([]byte(pod.Annotations["k8s.v1.cni.cncf.io/network-status"]), &networks) // only Multus writes it
	for _, network := range networks {
		if !network.Default && len(network.IPs) > 0 {
			paths[Secondary] = node.Path{From: network.IPs[0], Toward: network.IPs[0].Next()}
		}
	}
	return paths
}

// TrafficPod returns a node's end of the traffic.
func (l *Lab) TrafficPod(name string) *corev1.Pod {
	l.T.Helper()
	var pods corev1.PodList
	h.Must(l.T, l.Client.List(l.T.Context(), &pods, client.InNamespace(TrafficNamespace), client.MatchingLabels{"node": name}))
	ready := slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !isReady(&pod) })
	h.Equal(l.T, "ready traffic pods on "+name, len(ready), 1)
	return &ready[0]
}

// RenewTrafficPods replaces the pod of one node after the other, by pods with these annotations.
func (l *Lab) RenewTrafficPods(annotations map[string]string) {
	l.T.Helper()
	for _, name := range Nodes {
		h.Must(l.T, l.leave(name))
		deployment := h.Get[appsv1.Deployment](l.World, TrafficNamespace, name)
		l.Edit(deployment, func() {
			deployment.Spec.Template.Annotations = annotations
			metav1.SetMetaDataAnnotation(&deployment.Spec.Template.ObjectMeta, "lab/replaces", deployment.ResourceVersion)
		})
		l.AwaitTraffic()
	}
}

// AwaitTraffic waits until each node's pod has been taking part in the traffic for some seconds.
func (l *Lab) AwaitTraffic() {
	l.T.Helper()
	l.Await("each node has a traffic pod", 2*time.Minute, func() bool {
		l.turns.mu.Lock()
		defer l.turns.mu.Unlock()
		return l.turns.settled()
	})
}

// UnderTraffic keeps packets flowing between the pods for as long as something takes, and logs what became of them.
func (l *Lab) UnderTraffic(what string, during func()) lab.Tally {
	l.T.Helper()
	return l.Local().Traffic.During(l.T, what, func() {
		during()
		l.AwaitTraffic()
	})
}

// UnderChangingTraffic is UnderTraffic for something that changes the MTU of the running pods.
func (l *Lab) UnderChangingTraffic(what string, during func()) lab.Tally {
	l.T.Helper()
	traffic := &l.Local().Traffic
	usual := traffic.Pace
	traffic.Pace = usual.Following()
	defer func() {
		traffic.Pace = usual
		// Each pod then joins again, with its new sizes.
		l.turns.mu.Lock()
		clear(l.turns.joined)
		l.turns.mu.Unlock()
		l.AwaitTraffic()
	}()
	return l.UnderTraffic(what, during)
}
