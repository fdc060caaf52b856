//go:build dataplane && linux

package dataplane_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
	h "github.com/cnoctl/cnoctl/test/harness"
	"github.com/cnoctl/cnoctl/test/lab"
)

// toleratedLoss is one packet in so many. The userspace datapath drops what it holds for a link whose MTU changes.
const toleratedLoss = 200

func lowerLive(w world) { w.migrateLive(usualMTU, lowMTU) }
func raiseLive(w world) { w.migrateLive(lowMTU, usualMTU) }

func lowerAndRaiseLive(w world) {
	lowerLive(w)
	raiseLive(w)
}

func (w world) migrateLive(from, to int) {
	if w.podMTU() != from {
		w.migrateLive(to, from)
	}
	carried := w.changeLive(fmt.Sprintf("pod MTU %d to %d, live", from, to), to, func(young *newcomers) {
		command := w.Start(fmt.Sprint("migrate mtu --yes --live --to ", to))
		w.Await("cnoctl ends", 10*time.Minute, func() bool { young.follow(); return command.Ended() })
		w.Finish(command).Expect(0, "Succeeded")
	})
	h.Equal(w.T, "the sizes of the packets", []int{carried.Smallest, carried.Largest}, []int{lowMTU, usualMTU})
}

// abortLive turns back once the worker's ovnkube runs the migration. It needs our operator, which goes on without cnoctl.
func abortLive(w world) {
	from := w.podMTU()
	to := usualMTU + lowMTU - from
	w.changeLive(fmt.Sprintf("pod MTU %d to %d, live and aborted", from, to), from, func(young *newcomers) {
		w.Run(fmt.Sprint("migrate mtu --yes --live --wait=false --to ", to)).Expect(0)
		w.Await("the worker runs the migration", 5*time.Minute, func() bool {
			young.follow()
			return young.plugin == lab.Migrating(from, to) && young.ready()
		})
		w.Run("abort --yes").Expect(0, "Aborted")
	})
}

// changeLive does something under traffic, after which every pod must have an MTU, with no reboot and no restart.
func (w world) changeLive(what string, mtu int, during func(*newcomers)) lab.Counts {
	w.T.Helper()
	users, expectReboots := w.podsOf("traffic"), w.countReboots()
	young := &newcomers{world: w, plugin: lab.Steady(w.podMTU())}
	defer young.remove()
	began := time.Now()
	carried := w.UnderChangingTraffic(what, func() {
		during(young)
		w.T.Logf("%s took %s, and %d pods were made meanwhile", what, time.Since(began).Round(time.Second), len(young.pods))
	}).Total()
	// Each direction has one TCP connection from first to last.
	if carried.Sent == 0 || carried.Lost*toleratedLoss > carried.Sent || carried.TCPBytes == 0 || carried.Stalls != 0 {
		w.T.Errorf("%s", carried)
	}
	expectReboots(0)
	h.Equal(w.T, "the pod MTU", w.podMTU(), mtu)
	h.Equal(w.T, "users' pods that still run", w.survivors(users), len(users))
	h.Equal(w.T, "whether pods were made meanwhile", len(young.pods) > 0, true)
	w.Await("the pods that were made meanwhile run", 2*time.Minute, young.ready)
	for _, pod := range w.Pods() {
		if pod.Namespace == cluster.TrafficNamespace && pod.DeletionTimestamp == nil {
			h.Equal(w.T, "restarts of "+pod.Name, pod.Status.ContainerStatuses[0].RestartCount, 0)
			w.expectSteady(&pod, mtu)
		}
		if pod.Spec.Containers[0].Name == "watch" && pod.DeletionTimestamp == nil {
			w.T.Errorf("%s is left on %s", pod.Name, pod.Spec.NodeName)
		}
	}
	for _, name := range cluster.Nodes {
		w.hostNetwork(name).ExpectSteady(w.T, name, "ovn-k8s-mp0", mtu)
	}
	for _, pool := range []string{"master", "worker"} {
		h.Equal(w.T, "whether pool "+pool+" is paused", w.Pool(pool).Spec.Paused, false)
	}
	w.expectQuiet("after " + what)
	expectReboots(0)
	return carried
}

func (w world) expectSteady(pod *corev1.Pod, mtu int) {
	network, err := w.Local().PodNetwork(pod.Spec.NodeName, string(pod.UID))
	h.Must(w.T, err)
	defer func() { h.Must(w.T, network.Close()) }()
	network.ExpectSteady(w.T, pod.Name, "eth0", mtu)
}

func (w world) hostNetwork(name string) lab.Namespace {
	n, err := w.Local().Node(name)
	h.Must(w.T, err)
	return n.Host.Network
}

// newcomers are pods on the worker, one for each config that its ovnkube is seen to start with.
type newcomers struct {
	world
	plugin lab.Sizes
	pods   []*corev1.Pod
}

func (n *newcomers) follow() {
	host := lab.Endpoint{Namespace: n.hostNetwork(cluster.Worker)}
	plugin, err := host.ReadSizes(cluster.FarPod.AsSlice())
	h.Must(n.T, err)
	if plugin == n.plugin {
		return
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster.TrafficNamespace, GenerateName: "newcomer-"},
		Spec:       corev1.PodSpec{NodeName: cluster.Worker, Containers: n.TrafficPod(cluster.Worker).Spec.Containers},
	}
	pod.Spec.Containers[0].VolumeMounts = nil
	h.Must(n.T, n.Client.Create(n.T.Context(), pod))
	n.plugin, n.pods = plugin, append(n.pods, pod)
}

func (n *newcomers) ready() bool {
	return !slices.ContainsFunc(n.Pods(), func(pod corev1.Pod) bool {
		return strings.HasPrefix(pod.Name, "newcomer-") && pod.DeletionTimestamp == nil && pod.Status.Phase != corev1.PodRunning
	})
}

func (n *newcomers) remove() {
	for _, pod := range n.pods {
		h.Must(n.T, n.Client.Delete(n.T.Context(), pod))
	}
}
