package stockmodel_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clocktesting "k8s.io/utils/clock/testing"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
	"github.com/cnoctl/cnoctl/internal/sandbox/sim"
)

const (
	operatorNamespace = "openshift-network-operator"
	ovnNamespace      = "openshift-ovn-kubernetes"
	// onePass is a little longer than a pass.
	onePass = 28 * time.Second
	never   = 1000 * time.Hour
)

func asJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// world is a cluster in memory, in which stock takes its real time on a fake
// clock. No MCO runs; workloads roll out in a few seconds.
type world struct {
	*sandbox.Cluster
	t     *testing.T
	ctx   context.Context
	clock *clocktesting.FakePassiveClock
	store *memory.Store
}

// installed returns a cluster on which stock has been idle for a few seconds.
func installed(t *testing.T, opts sandbox.Options) *world {
	t.Helper()
	t.Parallel()
	scheme, err := sandbox.NewScheme()
	must(t, err)
	w := &world{t: t, ctx: t.Context(), clock: clocktesting.NewFakePassiveClock(time.Unix(1e9, 0))}
	w.store = memory.New(scheme, w.clock)
	opts.StockModel, opts.RebootTime, opts.Masters, opts.Workers = true, sim.RealReboot, 1, 2
	opts.Delays.Workloads, opts.Delays.PodStart = time.Second, time.Second
	w.Cluster, err = sandbox.NewCluster(w.ctx, w.store.Client(), w.clock, opts)
	must(t, err)
	for _, hop := range []sandbox.Hop{
		sandbox.HopOperator, sandbox.HopTemplate, sandbox.HopRender, sandbox.HopNodeController, sandbox.HopDaemon, sandbox.HopDrain, sim.HopObserver,
	} {
		w.Hold(hop)
	}
	w.run(2 * onePass)
	w.expectCondition("Available", "True")
	return w
}

// run steps the cluster until the clock has moved on by d.
func (w *world) run(d time.Duration) {
	w.t.Helper()
	end := w.clock.Now().Add(d)
	for steps := 0; ; steps++ {
		w.expect(steps < 2000, "the cluster never comes to rest")
		writes := w.store.Revision()
		next, err := w.Step(w.ctx)
		must(w.t, err)
		switch {
		case w.store.Revision() != writes:
		case next.IsZero() || next.After(end):
			w.clock.SetTime(end)
			return
		default:
			w.clock.SetTime(next)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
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

func (w *world) config() *operv1.Network { return get[operv1.Network](w, "", "cluster") }

func (w *world) status() configv1.NetworkStatus {
	return get[configv1.Network](w, "", "cluster").Status
}

func (w *world) record() *corev1.ConfigMap {
	return get[corev1.ConfigMap](w, operatorNamespace, "applied-cluster")
}

func (w *world) node() *appsv1.DaemonSet {
	return get[appsv1.DaemonSet](w, ovnNamespace, "ovnkube-node")
}

func (w *world) controlPlane() *appsv1.Deployment {
	return get[appsv1.Deployment](w, ovnNamespace, "ovnkube-control-plane")
}

func (w *world) patch(obj client.Object, patch string) {
	w.t.Helper()
	must(w.t, w.Client.Patch(w.ctx, obj, client.RawPatch(types.MergePatchType, []byte(patch))))
}

func (w *world) edit(spec string) { w.patch(w.config(), `{"spec":`+spec+`}`) }

func (w *world) editCluster(spec string) {
	w.patch(get[configv1.Network](w, "", "cluster"), `{"spec":`+spec+`}`)
}

func ovn(config string) string { return `{"defaultNetwork":{"ovnKubernetesConfig":` + config + `}}` }

func ipsec(mode string) string { return ovn(`{"ipsecConfig":{"mode":"` + mode + `"}}`) }

func migration(from, to int) string {
	return fmt.Sprintf(`{"migration":{"mtu":{"network":{"from":%d,"to":%d},"machine":{"to":1500}}}}`, from, to)
}

func (w *world) poke() {
	w.t.Helper()
	must(w.t, w.Client.Create(w.ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: operatorNamespace, GenerateName: "poke-"}}))
}

func conditionText(status, reason, message string) string {
	if reason == "" {
		return status
	}
	return status + " | " + reason + " | " + message
}

func conditionsOf(co *configv1.ClusterOperator) map[string]string {
	texts := map[string]string{}
	for _, c := range co.Status.Conditions {
		texts[string(c.Type)] = conditionText(string(c.Status), c.Reason, c.Message)
	}
	return texts
}

func (w *world) condition(kind string) string {
	return conditionsOf(get[configv1.ClusterOperator](w, "", "network"))[kind]
}

func (w *world) expectCondition(kind, part string) {
	w.t.Helper()
	w.expect(strings.Contains(w.condition(kind), part), "%s is %q, want %q in it", kind, w.condition(kind), part)
}

func (w *world) expectApplied(part string, present bool) {
	w.t.Helper()
	applied := w.record().Data["applied"]
	w.expect(strings.Contains(applied, part) == present, "applied is %s; want %s in it: %v", applied, part, present)
}

// names lists the objects that have part in their names.
func (w *world) names(list client.ObjectList, part string) (names []string) {
	w.t.Helper()
	must(w.t, w.Client.List(w.ctx, list))
	must(w.t, meta.EachListItem(list, func(obj runtime.Object) error {
		if name := obj.(client.Object).GetName(); strings.Contains(name, part) {
			names = append(names, name)
		}
		return nil
	}))
	return names
}

// setPool reports a pool as having updated that many machines to these MachineConfigs.
func (w *world) setPool(name string, updated int32, sources []string) {
	w.t.Helper()
	pool := get[mcfgv1.MachineConfigPool](w, "", name)
	pool.Status.UpdatedMachineCount = updated
	if sources != nil {
		pool.Status.Configuration.Source = nil
	}
	for _, source := range sources {
		pool.Status.Configuration.Source = append(pool.Status.Configuration.Source, corev1.ObjectReference{Name: source})
	}
	must(w.t, w.Client.Status().Update(w.ctx, pool))
}
