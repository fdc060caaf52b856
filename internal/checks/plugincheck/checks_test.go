package plugincheck

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/checks/pluginprobe"
)

const requirementCount = 23

func TestEveryCheckPassesOnASoundCluster(t *testing.T) {
	report := newWorld(t).judge(t, OnNotCheckable)
	for id := 1; id <= requirementCount; id++ {
		expect(t, report, id, Pass, "")
	}
	if !report.OK || report.Passed != requirementCount {
		t.Errorf("%+v", report)
	}
}

type scenario struct {
	id     int
	words  string
	change func(*world)
}

func play(t *testing.T, want Result, scenarios []scenario) map[int]bool {
	covered := map[int]bool{}
	for _, s := range scenarios {
		covered[s.id] = true
		t.Run(fmt.Sprint(s.id, " ", s.words), func(t *testing.T) {
			w := newWorld(t)
			s.change(w)
			expect(t, w.judge(t, OnAny), s.id, want, s.words)
		})
	}
	return covered
}

func operatorPod(w *world) *corev1.PodSpec { return &w.deployments[0].Spec.Template.Spec }

func TestEveryCheckFails(t *testing.T) {
	covered := play(t, Fail, []scenario{
		{1, "not written status.clusterNetworkMTU", func(w *world) { w.config.Status.ClusterNetworkMTU = 0 }},
		{1, "not written status.networkType", func(w *world) { w.config.ManagedFields = writtenBy("cluster-network-operator/operconfig") }},
		{1, "status.serviceNetwork[0]", func(w *world) { w.config.Status.ServiceNetwork[0] = "172.30.0.0" }},
		{1, "-5 is not between 576", func(w *world) { w.config.Status.ClusterNetworkMTU = -5 }},
		{1, "1200 is not between 1280", func(w *world) {
			w.config.Status.ClusterNetwork[0].CIDR, w.config.Status.ClusterNetworkMTU = "fd01::/48", 1200
		}},
		{2, "near at fd01::5", func(w *world) { w.pods[0].Status.PodIPs = []corev1.PodIP{{IP: "10.128.0.5"}, {IP: "fd01::5"}} }},
		{2, "at 10.96.0.1", func(w *world) { w.services[0].Spec.ClusterIP = "10.96.0.1" }},
		{2, "MTU 1500, and the status says 1450", func(w *world) { w.report(ownClient()).MTU = 1500 }},
		{2, "small packets cross", func(w *world) { w.set(ownClient(), toFar, pluginprobe.Reached, "10.128.0.5") }},
		{3, "in clusterNetwork", func(w *world) { w.config.Spec.ClusterNetwork[0].CIDR = "10.128.0.0/13" }},
		{3, "in networkType, serviceNetwork", func(w *world) { w.config.Spec.NetworkType, w.config.Spec.ServiceNetwork = "Other", nil }},
		{4, "lacks hostNetwork", func(w *world) { operatorPod(w).HostNetwork = false }},
		{4, "not-ready:NoSchedule", func(w *world) { operatorPod(w).Tolerations[1].Effect = corev1.TaintEffectNoExecute }},
		{4, "no Deployment other in namespace example-plugin", func(w *world) { w.options.Operator = "other" }},
		{5, "by Recreate", func(w *world) { w.deployments[0].Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType }},
		{5, "by OnDelete", func(w *world) { w.daemonSets[0].Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType }},
		{6, "no ClusterServiceVersion", func(w *world) { w.csvs = nil }},
		{6, `"Installing"`, func(w *world) { w.csvs[0].Status.Phase = "Installing" }},
		{6, "no owner reference", func(w *world) { w.csvs[0].UID = "a later one" }},
		{7, "node n2", func(w *world) { w.nodes[1].Status.Conditions = nil }},
		{7, "node n1", func(w *world) {
			w.nodes[0].Status.Conditions = append(w.nodes[0].Status.Conditions, corev1.NodeCondition{Type: corev1.NodeNetworkUnavailable, Status: corev1.ConditionTrue})
		}},
		{7, "no pod has an address", func(w *world) { w.pods = keep(w.pods, func(p corev1.Pod) bool { return p.Spec.HostNetwork }) }},
		{8, "no DaemonSet", func(w *world) { w.daemonSets = nil }},
		{8, "cni is ready on 1 of 2", func(w *world) {
			cni := readyDaemonSet("cni")
			cni.Status.NumberReady = 1
			cni.Spec.Template.Spec.Volumes = []corev1.Volume{{VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: binDir}}}}
			w.daemonSets = append(w.daemonSets, *cni)
		}},
		{9, "on one node: timeout", func(w *world) { w.block(ownClient(), toNear) }},
		{9, "the server saw 192.0.2.1", func(w *world) { w.set(ownClient(), toFar, pluginprobe.Complete, "192.0.2.1") }},
		{10, "two proxies", func(w *world) { w.options.OwnProxy = true }},
		{10, "two proxies", func(w *world) {
			w.daemonSets[0].Spec.Template.Spec.Containers = []corev1.Container{{Name: "kube-proxy"}}
		}},
		{10, "no DaemonSet openshift-kube-proxy", func(w *world) { w.kubeProxy = nil }},
		{10, "still there", func(w *world) { w.operator.Spec.DeployKubeProxy = new(false) }},
		{10, "by its address", func(w *world) { w.block(ownClient(), toServiceIP) }},
		{10, "by its name", func(w *world) { w.block(ownClient(), toServiceName) }},
		{11, "on two nodes", func(w *world) { w.block(ownClient(), toFar) }},
		{12, "keeps it out", func(w *world) { w.block(otherClient(), toAllowed) }},
		{12, "a NetworkPolicy closes", func(w *world) { w.isolate(); w.set(otherClient(), toDenied, pluginprobe.Complete, "") }},
		{13, "from namespace cnoctl-probe-c", func(w *world) { w.isolate(); w.block(joinedClient(), toFar); w.options.Joined = true }},
		{14, "cnoctl-probe-b to the registry", func(w *world) { w.block(otherClient(), toRegistry) }},
		{14, "through the router", func(w *world) { w.block(otherClient(), toRoute) }},
		{14, "cnoctl-probe-b/client cannot resolve", func(w *world) { w.set(otherClient(), toServiceName, pluginprobe.Unresolved, "") }},
		{15, "another node's pods", func(w *world) { w.block(farHost(), toNear) }},
		{16, "outside address", func(w *world) { w.block(ownClient(), toOutside) }},
		{17, "outside address", func(w *world) { w.block(otherClient(), toOutside) }},
		{18, "host-near at 10.128.0.9", func(w *world) { w.pod(ownNamespace, "host-near").Status.PodIP = "10.128.0.9" }},
		{18, "from a host through the router", func(w *world) { w.block(nearHost(), toRoute) }},
		{19, "host port", func(w *world) { w.block(nearHost(), toHostPort) }},
		{20, "n2 it manages example0", func(w *world) { w.report(farHost()).Interfaces.Managed = []string{"example0"} }},
		{21, "cannot resolve", func(w *world) { w.set(ownClient(), toServiceName, pluginprobe.Unresolved, "") }},
		{22, "deploys itself", func(w *world) { w.config.Spec.NetworkType = "OVNKubernetes" }},
		{23, "no DaemonSet multus", func(w *world) { w.multus = nil }},
		{23, "did not go through Multus", func(w *world) { w.pods[1].Annotations, w.pods[1].CreationTimestamp = nil, metav1.Unix(5, 0) }},
	})
	if len(covered) != requirementCount {
		t.Errorf("only these checks were made to fail: %v", covered)
	}
}

func TestWhatIsUnusualButSoundPasses(t *testing.T) {
	play(t, Pass, []scenario{
		{2, "", func(w *world) { w.pods[0].Status.Phase, w.pods[0].Status.PodIP = corev1.PodSucceeded, "10.0.0.1" }},
		{3, "", func(w *world) { w.config.Spec.ClusterNetwork[0].HostPrefix = 0 }},
		{4, "", func(w *world) {
			operatorPod(w).Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		}},
		{4, "", func(w *world) {
			w.deployments = append(w.deployments, appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: "ui"}})
		}},
		{6, "", func(w *world) { w.csvs = append(w.csvs, w.csvs[0]); w.csvs[0].Status.Phase = "Replacing" }},
		{8, "", func(w *world) {
			w.nodes = append(w.nodes, corev1.Node{ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{corev1.LabelOSStable: "windows"}}})
		}},
		{10, "leaves Services to the plugin", func(w *world) { w.operator.Spec.DeployKubeProxy, w.kubeProxy = new(false), nil }},
		{12, byPolicy, func(*world) {}},
		{12, byNamespace, (*world).isolate},
		{12, notAtAll, func(w *world) { w.set(otherClient(), toDenied, pluginprobe.Complete, "") }},
		{13, "connected", (*world).isolate},
		{14, "", func(w *world) { delete(w.report(ownClient()).Attempts, toRegistry) }},
		{23, "disabled", func(w *world) { w.operator.Spec.DisableMultiNetwork, w.multus = new(true), nil }},
	})
}

func TestWithoutEvidenceACheckNeitherPassesNorFails(t *testing.T) {
	play(t, NotCheckable, []scenario{
		{3, "see check 1", func(w *world) { w.config.ManagedFields = writtenBy("cnoctl") }},
		{9, "has not finished", func(w *world) { w.reports = nil }},
		{9, "more than a day ago", func(w *world) { w.now = w.now.Add(25 * time.Hour) }},
		{9, "a newer cnoctl", func(w *world) { w.report(ownClient()).Version++ }},
		{9, "no report", func(w *world) { w.report(ownClient()).Version = 0 }},
		{9, "could not resolve", func(w *world) { w.set(ownClient(), toFar, pluginprobe.Unresolved, "") }},
		{11, "even on one node", func(w *world) { w.block(ownClient(), toNear, toFar) }},
		{12, "see check 9", func(w *world) { w.block(ownClient(), toFar); w.isolate() }},
		{12, "could not resolve", func(w *world) { w.set(otherClient(), toDenied, pluginprobe.Unresolved, "") }},
		{13, "--joined", func(w *world) { w.isolate(); w.block(joinedClient(), toFar) }},
		{19, "even directly", func(w *world) { w.block(ownClient(), toFar); w.block(nearHost(), toHostPort) }},
		{20, "no interface of node n1", func(w *world) { w.report(nearHost()).Interfaces.Matched = 0 }},
	})
	bare := newWorld(t, func(s *site) { *s = site{near: s.near, far: s.near} }).judge(t, OnAny)
	const oneNode = "two Ready Linux nodes"
	for id, words := range map[int]string{2: oneNode, 9: oneNode, 11: oneNode, 15: oneNode, 19: oneNode, 14: "no route", 16: "--outside", 17: "--outside", 20: "--interfaces"} {
		expect(t, bare, id, NotCheckable, words)
	}
	w := newWorld(t)
	w.pods = nil
	for _, id := range []int{2, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21} {
		expect(t, w.judge(t, OnAny), id, NotCheckable, "cnoctl check plugin probes")
	}
}

func TestTheThresholdDecidesWhatCounts(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*world)
		ok     [3]bool
	}{
		"a must fails":   {func(w *world) { w.multus = nil }, [3]bool{}},
		"a broken file":  {func(w *world) { w.files = []FileProblem{{Broken: true}} }, [3]bool{}},
		"a should fails": {func(w *world) { w.csvs = nil }, [3]bool{true}},
		"no probes ran":  {func(w *world) { w.reports = nil }, [3]bool{true, true}},
		"a stray file":   {func(w *world) { w.files = []FileProblem{{}} }, [3]bool{true, true, true}},
	} {
		w := newWorld(t)
		c.change(w)
		for i, threshold := range []Threshold{OnMust, OnAny, OnNotCheckable} {
			if got := w.judge(t, threshold).OK; got != c.ok[i] {
				t.Errorf("%s, failing on %s: ok is %t", name, threshold, got)
			}
		}
	}
}

// answering is an API server that gives one answer to everything.
type answering struct{ err error }

func (a answering) Get(context.Context, client.ObjectKey, client.Object, ...client.GetOption) error {
	return a.err
}
func (a answering) List(context.Context, client.ObjectList, ...client.ListOption) error { return a.err }

func TestAUserWhoMayReadNothingGetsNoVerdict(t *testing.T) {
	options := Options{Namespaces: []string{"vendor"}}
	facts, err := Gather(t.Context(), answering{apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))}, options, time.Time{})
	must(t, err)
	for id := 1; id <= requirementCount; id++ {
		expect(t, Judge(facts, OnAny), id, NotCheckable, "needs permission")
	}
	down := errors.New("down")
	if _, err := Gather(t.Context(), answering{down}, options, time.Time{}); !errors.Is(err, down) {
		t.Errorf("an outage gave %v", err)
	}
}

// paged serves one pod on each of three pages.
type paged struct{ answering }

func (paged) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	if page, ok := list.(*corev1.PodList); ok {
		page.Items = make([]corev1.Pod, 1)
		page.Continue = map[string]string{"": "second", "second": "third"}[new(client.ListOptions).ApplyOptions(opts).Continue]
	}
	return nil
}

func TestGatherReadsEveryPageOfPods(t *testing.T) {
	facts, err := Gather(t.Context(), paged{}, Options{}, time.Time{})
	if must(t, err); len(facts.pods) != 3 {
		t.Errorf("%d pods, want 3", len(facts.pods))
	}
	expect(t, Judge(facts, OnAny), 4, NotCheckable, "--namespace")
}
