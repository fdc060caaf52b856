package sandbox_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/mco"
)

const (
	ovnNamespace = "openshift-ovn-kubernetes"
	rebootTime   = 50 * time.Millisecond
)

// world is a cluster, and the hands of an administrator who does the operator's job.
type world struct {
	*sandbox.Cluster
	t   testing.TB
	ctx context.Context
	// tick lets the cluster move a little, and reports false when there is no use in waiting.
	tick func() bool
}

func onServer(t testing.TB, opts sandbox.Options) *world {
	t.Helper()
	opts.RebootTime = rebootTime
	cluster, err := server.StartCluster(t.Context(), opts)
	t.Cleanup(func() { must(t, server.Reset(context.Background())) })
	must(t, err)
	deadline := time.Now().Add(time.Minute)
	return &world{Cluster: cluster, t: t, ctx: t.Context(), tick: func() bool {
		time.Sleep(20 * time.Millisecond)
		return time.Now().Before(deadline)
	}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) until(what string, holds func() bool) {
	w.t.Helper()
	for !holds() {
		if !w.tick() {
			w.t.Fatalf("never happened: %s; reboots %v", what, w.Reboots())
		}
	}
}

func (w *world) expect(holds bool, format string, args ...any) {
	w.t.Helper()
	if !holds {
		w.t.Fatalf(format, args...)
	}
}

func get[T any, P interface {
	*T
	client.Object
}](w *world, namespace, name string) P {
	w.t.Helper()
	obj := P(new(T))
	must(w.t, w.Client.Get(w.ctx, client.ObjectKey{Namespace: namespace, Name: name}, obj))
	return obj
}

func (w *world) node(name string) *corev1.Node { return get[corev1.Node](w, "", name) }

func (w *world) pool(name string) *mcfgv1.MachineConfigPool {
	return get[mcfgv1.MachineConfigPool](w, "", name)
}

func (w *world) poolIs(name string, kind mcfgv1.MachineConfigPoolConditionType) bool {
	return mco.PoolIs(w.pool(name), kind)
}

func (w *world) daemonSet() *appsv1.DaemonSet {
	return get[appsv1.DaemonSet](w, ovnNamespace, "ovnkube-node")
}

func (w *world) change(obj client.Object, edit func()) {
	w.t.Helper()
	patch := client.MergeFrom(obj.DeepCopyObject().(client.Object))
	edit()
	must(w.t, w.Client.Patch(w.ctx, obj, patch))
}

func podTemplate(nodeSelector map[string]string) (*metav1.LabelSelector, corev1.PodTemplateSpec) {
	labels := map[string]string{"app": "test"}
	return &metav1.LabelSelector{MatchLabels: labels}, corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels},
		Spec:       corev1.PodSpec{NodeSelector: nodeSelector, Containers: []corev1.Container{{Name: "main", Image: "one"}}},
	}
}

func (w *world) install() *world {
	w.t.Helper()
	must(w.t, client.IgnoreAlreadyExists(w.Client.Create(w.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: ovnNamespace}})))
	w.configure(1400, 0)
	ds := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: ovnNamespace, Name: "ovnkube-node"}}
	ds.Spec.Selector, ds.Spec.Template = podTemplate(map[string]string{corev1.LabelOSStable: "linux"})
	must(w.t, w.Client.Create(w.ctx, ds))
	w.until("the network is installed", func() bool { return int(w.daemonSet().Status.NumberReady) == len(w.Machines()) })
	return w
}

func (w *world) configure(mtu, routable int) {
	w.t.Helper()
	text := fmt.Sprintf("[default]\nmtu=\"%d\"\n", mtu)
	if routable != 0 {
		text += fmt.Sprintf("routable-mtu=\"%d\"\n", routable)
	}
	cm := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: ovnNamespace, Name: "ovnkube-config"}}
	_, err := controllerutil.CreateOrUpdate(w.ctx, w.Client, cm, func() error {
		cm.Data = map[string]string{"ovnkube.conf": text + "\n[other]\nmtu=\"1\"\n"}
		return nil
	})
	must(w.t, err)
}

func (w *world) setMigration(migration *configv1.NetworkMigration) {
	w.t.Helper()
	network := get[configv1.Network](w, "", "cluster")
	w.change(network, func() { network.Status.Migration = migration })
}

func (w *world) publish(from, to, machine int) {
	w.t.Helper()
	w.setMigration(&configv1.NetworkMigration{MTU: &configv1.MTUMigration{
		Network: &configv1.MTUMigrationValues{From: new(uint32(from)), To: new(uint32(to))},
		Machine: &configv1.MTUMigrationValues{To: new(uint32(machine))},
	}})
}

func (w *world) begin(to, machine int) {
	const from = 1400
	w.t.Helper()
	w.configure(max(from, to), min(from, to))
	w.publish(from, to, machine)
}

func (w *world) finish(mtu int) {
	w.t.Helper()
	w.configure(mtu, 0)
	w.setMigration(nil)
}

func (w *world) pause(pool string, paused bool) {
	w.t.Helper()
	p := w.pool(pool)
	w.change(p, func() { p.Spec.Paused = paused })
}

// awaitRound waits until every node has rebooted n times and both pools say so.
func (w *world) awaitRound(n int) {
	w.t.Helper()
	w.until(fmt.Sprintf("round %d ends", n), func() bool {
		for _, count := range w.Reboots() {
			if count < n {
				return false
			}
		}
		return w.poolIs("master", mcfgv1.MachineConfigPoolUpdated) && w.poolIs("worker", mcfgv1.MachineConfigPoolUpdated)
	})
}

func (w *world) expectReboots(n int) {
	w.t.Helper()
	w.expect(len(w.Reboots()) > 0, "there are no machines")
	for node, count := range w.Reboots() {
		w.expect(count == n, "%s rebooted %d times, want %d", node, count, n)
	}
}

func (w *world) expectNoViolation() {
	w.t.Helper()
	w.expect(len(w.Violations()) == 0, "violations: %q", w.Violations())
}

func (w *world) violated(text string) bool {
	return slices.ContainsFunc(w.Violations(), func(v string) bool { return strings.Contains(v, text) })
}
