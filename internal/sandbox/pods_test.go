package sandbox_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

const agentNamespace = "openshift-network-operator"

func (w *world) nodes() []string { return slices.Sorted(maps.Keys(w.Machines())) }

func (w *world) startTask(container, node string, env ...corev1.EnvVar) string {
	w.t.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: agentNamespace, GenerateName: container, Labels: map[string]string{"cnoctl.io/node-task": "test"}},
		Spec: corev1.PodSpec{NodeName: node, RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{
			{Name: container, Image: "ovn", Env: env},
		}},
	}
	if container == "watch" {
		pod.Spec.RestartPolicy = corev1.RestartPolicyAlways
	}
	must(w.t, w.Client.Create(w.ctx, pod))
	return pod.Name
}

func (w *world) awaitPhase(pod string, phase corev1.PodPhase) corev1.PodStatus {
	w.t.Helper()
	status := func() corev1.PodStatus { return get[corev1.Pod](w, agentNamespace, pod).Status }
	w.until(fmt.Sprint(pod, " is ", phase), func() bool { return status().Phase == phase })
	return status()
}

func (w *world) reportOf(pod string) string {
	w.t.Helper()
	return w.awaitPhase(pod, corev1.PodSucceeded).ContainerStatuses[0].State.Terminated.Message
}

// sweep returns the last node's report.
func (w *world) sweep(stage string, limit, link int) (report string) {
	w.t.Helper()
	for _, node := range w.nodes() {
		report = w.reportOf(w.startTask("sweep", node,
			corev1.EnvVar{Name: "STAGE", Value: stage}, corev1.EnvVar{Name: "CAP", Value: fmt.Sprint(limit)}, corev1.EnvVar{Name: "LINK", Value: fmt.Sprint(link)}))
	}
	return report
}

func (w *world) watch(node string) string {
	w.t.Helper()
	pod := w.startTask("watch", node)
	w.awaitPhase(pod, corev1.PodRunning)
	return pod
}

// readyPlugin returns the node's ovnkube-node pod, if it has one that is ready.
func (w *world) readyPlugin(node string) *corev1.Pod {
	var pod corev1.Pod
	err := w.Client.Get(w.ctx, client.ObjectKey{Namespace: ovnNamespace, Name: "ovnkube-node-" + node}, &pod)
	must(w.t, client.IgnoreNotFound(err))
	if pod.DeletionTimestamp != nil || !sim.PodIsReady(&pod) {
		return nil
	}
	return &pod
}

// restartPlugins deletes the pods of these nodes all at once, and waits for new ones.
func (w *world) restartPlugins(nodes ...string) {
	w.t.Helper()
	allReady := func() bool {
		return !slices.ContainsFunc(nodes, func(n string) bool { return w.readyPlugin(n) == nil })
	}
	w.until("the old pods are ready", allReady)
	for _, node := range nodes {
		must(w.t, w.Client.Delete(w.ctx, w.readyPlugin(node)))
	}
	w.until("the new pods are ready", allReady)
}

func (w *world) rollPlugins(mtu, routable int) {
	w.t.Helper()
	w.configure(mtu, routable)
	for _, node := range w.nodes() {
		w.restartPlugins(node)
	}
}

func (w *world) startPod(node string) {
	w.t.Helper()
	started, err := w.StartPod(node)
	must(w.t, err)
	w.expect(started, "no pod can start on %s", node)
}

func TestAFallByHandWithTheAgentLosesNothing(t *testing.T) {
	for name, w := range map[string]*world{"in memory": inMemory(t, small()), "on the server": onServer(t, small()).install()} {
		expectReport := func(got, want string) {
			w.expect(got == "simulated\n"+want, "%s: the report is %q, want %q", name, got, want)
		}
		expectReport(w.sweep("1", 1300, 0), "pods 2\nchanged 3\nplugin 1400 1400")
		w.rollPlugins(1400, 1300)
		expectReport(w.sweep("2", 1300, 0), "pods 2\nchanged 0\nplugin 1400 1300")
		w.rollPlugins(1300, 0)
		w.sweep("3", 1300, 1300)
		w.expect(len(w.LeftBehind(1300)) == 3*len(w.nodes()), "%s: the capped ones are %q", name, w.LeftBehind(1300))
		w.sweep("4", 0, 1300)
		w.sweep("1", 1300, 0)
		w.expect(len(w.LeftBehind(1300)) == 0, "%s: left behind: %q", name, w.LeftBehind(1300))
		w.expectMTUs(plain(1500), plain(1300))
		w.expectReboots(0)
		w.expectNoViolation()
	}
}

func TestEachShortcutInAFallIsCaught(t *testing.T) {
	for want, shortcut := range map[string]func(*world){
		"within master-0: pod-1 sends 1400 bytes but ovn-k8s-mp0 accepts 1300": func(w *world) {
			w.sweep("1", 0, 0)
			w.rollPlugins(1300, 0)
		},
		// The management port's gateway routes follow the migration alone.
		"among pods: master-0 sends 1400 bytes but master-0 accepts 1300": func(w *world) { w.sweep("1", 1300, 1300) },
		"too many restarts": func(w *world) {
			w.sweep("1", 1300, 0)
			w.restartPlugins("worker-0", "worker-1")
		},
	} {
		w := inMemory(t, small())
		shortcut(w)
		w.expect(w.violated(want), "want %q among %q", want, w.Violations())
	}
}

func TestANewPodIsExcusedUntilAWatcherReachesIt(t *testing.T) {
	opts := small()
	opts.Delays.Watcher = time.Second
	w := inMemory(t, opts)
	w.configure(1300, 0)
	for _, node := range w.nodes() {
		w.Reboot(node)
	}
	w.settle()
	w.sweep("1", 1300, 0)
	w.watch("worker-0")
	w.rollPlugins(1400, 1300)
	w.startPod("worker-0")
	w.startPod("worker-1")
	w.settle()
	newest := func(node string) sandbox.Endpoint { return w.Truths()[node].Endpoints[3] }
	w.expect(newest("worker-0").LinkRoute == 1300 && newest("worker-1").LinkRoute == 0, "the new pods are %v and %v", newest("worker-0"), newest("worker-1"))
	w.sweep("2", 1300, 0)
	exposed := w.Exposures()
	w.expect(len(exposed) == 2 && exposed[0] == sandbox.Exposure{Node: "worker-0", Length: time.Second} && exposed[1].Length > time.Second, "exposed: %v", exposed)
	w.expectNoViolation()
}

func TestAWatcherDiesWhenKilledAndWithItsNode(t *testing.T) {
	w := inMemory(t, small())
	w.sweep("1", 1300, 0)
	pod := w.watch("worker-0")
	for _, end := range []func(string){w.KillAgents, w.Reboot} {
		w.expect(w.Truths()["worker-0"].Watched, "the watcher is not at work")
		end("worker-0")
		w.until("the watcher has ended", func() bool { return !sim.PodIsReady(get[corev1.Pod](w, agentNamespace, pod)) })
		w.expect(!w.Truths()["worker-0"].Watched, "the watcher is still at work")
		w.until("its kubelet has started it again", func() bool { return w.Truths()["worker-0"].Watched })
	}
	w.expect(w.Truths()["worker-0"].Stage.ID == "", "the stage has outlived a reboot")
}

func TestTheModelFollowsTheConfigWhileARealAgentWorks(t *testing.T) {
	opts := small()
	opts.PodsNeverStart = true
	w := inMemory(t, opts)
	watcher := w.startTask("watch", "worker-0")
	w.rollPlugins(1300, 0)
	must(t, w.Client.Delete(w.ctx, get[corev1.Pod](w, agentNamespace, watcher)))
	w.settle()
	w.expectMTUs(plain(1500), plain(1300))
	w.expectNoViolation()
	w.rollPlugins(1200, 0)
	w.expect(w.violated("packet loss within"), "with the agent gone, the violations are %q", w.Violations())
}

func TestTheTunnelTakesTwentyBytesMoreOverIPv6(t *testing.T) {
	for subnets, carries := range map[string]int{"10.128.0.0/14/23": 1392, "10.128.0.0/14/23,fd01::/48/64": 1392, "fd01::/48/64": 1372} {
		w := inMemory(t, small())
		config := get[corev1.ConfigMap](w, ovnNamespace, "ovnkube-config")
		w.change(config, func() { config.Data["ovnkube.conf"] = fmt.Sprintf("[default]\ncluster-subnets=%q\n", subnets) })
		must(t, w.SetSwitchMTU("worker-0", 1450))
		peer := sim.Address(w.node("worker-0"))
		got := w.reportOf(w.startTask("probe", "master-0", corev1.EnvVar{Name: "PEERS", Value: peer}))
		want := fmt.Sprintf("simulated\ninterface eth0 1400 1400\npath %s 1400 %d", peer, carries)
		w.expect(got == want, "with %s the report is %q, want %q", subnets, got, want)
	}
}
