package plugincheck

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/checks/pluginprobe"
)

const example = "../../../docs/example-plugin"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// world is a cluster that meets every requirement, until a test spoils it.
type world struct {
	*Facts
	site site
	// reports are what each probe will have seen, by namespace/name.
	reports map[string]*pluginprobe.Report
}

func node(name, address string) corev1.Node {
	return corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{
		Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: address}},
		Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
	}}
}

func readyDaemonSet(name string) *appsv1.DaemonSet {
	return &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: appsv1.DaemonSetStatus{NumberReady: 2}}
}

func writtenBy(manager string) []metav1.ManagedFieldsEntry {
	return []metav1.ManagedFieldsEntry{{Manager: manager, FieldsV1: metav1.NewFieldsV1(`{"f:status":{"f:clusterNetworkMTU":{}}}`)}}
}

func newWorld(t *testing.T, layout ...func(*site)) *world {
	f, err := readFolder(example, Options{Namespaces: []string{"example-plugin"}})
	must(t, err)
	f.live, f.unknown, f.files, f.now = true, map[source]string{}, nil, time.Unix(1e9, 0)
	pods := func() []configv1.ClusterNetworkEntry {
		return []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}}
	}
	f.config = &configv1.Network{
		ObjectMeta: metav1.ObjectMeta{ManagedFields: writtenBy("vendor")},
		Spec:       configv1.NetworkSpec{NetworkType: "Example", ClusterNetwork: pods(), ServiceNetwork: []string{"172.30.0.0/16"}},
		Status:     configv1.NetworkStatus{NetworkType: "Example", ClusterNetwork: pods(), ServiceNetwork: []string{"172.30.0.0/16"}, ClusterNetworkMTU: 1450},
	}
	f.operator = &operv1.Network{}
	f.csvs[0].UID, f.csvs[0].Status.Phase = "csv", "Succeeded"
	f.deployments[0].OwnerReferences = []metav1.OwnerReference{{Kind: csvKind, UID: "csv"}}
	f.daemonSets, f.multus, f.kubeProxy = []appsv1.DaemonSet{*readyDaemonSet("agent")}, readyDaemonSet("multus"), readyDaemonSet("kube-proxy")
	f.nodes = []corev1.Node{node("n1", "192.0.2.1"), node("n2", "192.0.2.2")}
	f.services = []corev1.Service{{Spec: corev1.ServiceSpec{ClusterIP: "172.30.0.1"}}, {Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}}
	w := &world{Facts: f, reports: map[string]*pluginprobe.Report{}, site: site{
		ProbeOptions: ProbeOptions{Image: "image", Outside: "outside.example:443", Interfaces: []string{"example*"}},
		near:         f.nodes[0], far: f.nodes[1], routeHost: "probe.apps.example", registry: true,
	}}
	for _, change := range layout {
		change(&w.site)
	}
	for _, obj := range w.site.pods() {
		w.run(*obj.(*corev1.Pod))
	}
	w.block(otherClient(), toDenied)
	return w
}

// run stands in for the kubelet and for a sound network. It goes by the pod's own arguments.
func (w *world) run(pod corev1.Pod) {
	pod.Status.PodIP, pod.Annotations = "10.128.0.5", map[string]string{networkStatusAnnotation: "[]"}
	if pod.Spec.HostNetwork {
		pod.Status.PodIP = map[string]string{"n1": "192.0.2.1", "n2": "192.0.2.2"}[pod.Spec.NodeName]
	}
	w.pods = append(w.pods, pod)
	report := &pluginprobe.Report{Version: pluginprobe.Version, Address: pod.Status.PodIP, MTU: 1450, Attempts: map[string]pluginprobe.Attempt{}}
	for _, arg := range pod.Spec.Containers[0].Args {
		switch flag := strings.Split(arg, "="); flag[0] {
		case "try":
			w.reports[nameOf(pod.ObjectMeta)] = report
		case "--target":
			report.Attempts[flag[1]] = pluginprobe.Attempt{Progress: pluginprobe.Complete, Peer: report.Address}
		case "--interfaces":
			report.Interfaces = &pluginprobe.Interfaces{Matched: 3}
		}
	}
}

func (w *world) report(p probe) *pluginprobe.Report { return w.reports[p.namespace+"/"+p.name] }

func (w *world) set(p probe, target string, progress pluginprobe.Progress, peer string) {
	w.report(p).Attempts[target] = pluginprobe.Attempt{Progress: progress, Peer: peer, Error: "timeout"}
}

func (w *world) block(p probe, targets ...string) {
	for _, target := range targets {
		w.set(p, target, pluginprobe.Resolved, "")
	}
}

func (w *world) isolate() { w.block(otherClient(), toFar, toAllowed) }

func (w *world) judge(t *testing.T, threshold Threshold) Report {
	for i, pod := range w.pods {
		if report := w.reports[nameOf(pod.ObjectMeta)]; report != nil {
			text, err := json.Marshal(report)
			must(t, err)
			ended := &corev1.ContainerStateTerminated{Message: string(text), FinishedAt: metav1.Unix(1e9, 0)}
			w.pods[i].Status.ContainerStatuses = []corev1.ContainerStatus{{State: corev1.ContainerState{Terminated: ended}}}
		}
	}
	gathered := *w.Facts
	gathered.pods = each(w.pods, slim)
	return Judge(&gathered, threshold)
}

func expect(t *testing.T, report Report, id int, want Result, words string) {
	t.Helper()
	if got := report.Checks[id-1]; got.ID != id || got.Result != want || !strings.Contains(got.Message, words) || got.Message == "" || got.Fix == "" {
		t.Errorf("check %d: %s, %q; want %s with %q", id, got.Result, got.Message, want, words)
	}
}
