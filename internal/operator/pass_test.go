package operator

import (
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	"github.com/prometheus/client_golang/prometheus"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/cnoctl/cnoctl/internal/cluster"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/driver/operands"
	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/release"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
	"github.com/cnoctl/cnoctl/status"
)

// bench is the operator over an in-memory API client, with no machines.
type bench struct {
	*testing.T
	*Reconciler
	writes []string
}

// installing returns a bench whose operands are applied, with no pod up yet.
func installing(t *testing.T) *bench {
	b := &bench{T: t}
	network := &operv1.Network{ObjectMeta: metav1.ObjectMeta{Name: names.Singleton}, Spec: *rt.Spec(1400)}
	// The fake's own converters cannot apply a NetworkPolicy.
	base := fake.NewClientBuilder().WithTypeConverters(managedfields.NewDeducedTypeConverter()).
		WithScheme(kube.Scheme()).WithObjects(network).WithStatusSubresource(network, &configv1.ClusterOperator{}).Build()
	api := rt.Intercept(base, func(name string) error {
		b.writes = append(b.writes, name)
		return nil
	})
	metrics, err := status.NewMetrics(prometheus.NewRegistry())
	rt.Must(t, err)
	release := release.From(func(string) string { return "" })
	release.APIServerHost = "api.example"
	release.Images.KubeProxy = ""
	c := cluster.New(api, rt.Now)
	b.Reconciler = NewReconciler(c, operands.NewApplier(c), release, metrics)
	b.pass()
	return b
}

func installed(t *testing.T) *bench {
	b := installing(t)
	d := &appsv1.Deployment{}
	rt.Must(t, b.cluster.Live.Get(t.Context(), client.ObjectKey{Namespace: names.OVNNamespace, Name: names.OVNControlPlane}, d))
	n := *d.Spec.Replicas
	d.Status = appsv1.DeploymentStatus{ObservedGeneration: 100, Replicas: n, UpdatedReplicas: n, AvailableReplicas: n}
	rt.Must(t, b.cluster.Live.Status().Update(t.Context(), d))
	b.expect(machine.Succeeded, "")
	return b
}

func (b *bench) view() *cluster.View {
	b.Helper()
	v, err := b.cluster.Read(b.Context())
	rt.Must(b, err)
	return v
}

func (b *bench) pass() *cluster.View {
	b.Helper()
	_, err := b.reconcile(b.Context())
	rt.Must(b, err)
	return b.view()
}

// expect runs a pass, checks the phase and Degraded's message, and that another pass writes nothing.
func (b *bench) expect(phase machine.Phase, degraded string) *cluster.View {
	b.Helper()
	v := b.pass()
	if w := v.Records.Current; w.Phase != phase {
		b.Fatalf("workflow %s is %s (%s), want %s", w.ID, w.Phase, w.Message, phase)
	}
	if got := v.Condition(operv1.OperatorStatusTypeDegraded).Message; !strings.Contains(got, degraded) || degraded == "" && got != "" {
		b.Fatalf("Degraded says %q, want %q", got, degraded)
	}
	b.writes = nil
	result, err := b.Reconcile(b.Context(), reconcile.Request{})
	rt.Must(b, err)
	if len(b.writes) > 0 || b.view().Operator.ResourceVersion != v.Operator.ResourceVersion || result.RequeueAfter < time.Second {
		b.Fatalf("an idle pass wrote the status or %v, or comes back in %s", b.writes, result.RequeueAfter)
	}
	return v
}

func (b *bench) write(spec *operv1.NetworkSpec) {
	network := b.view().Operator
	network.Spec = *spec
	network.Generation++
	rt.Must(b, b.cluster.Live.Update(b.Context(), network))
}

// submit records an approved plan, as cnoctl does.
func (b *bench) submit(req migrations.Request) {
	records := b.view().Records
	req.Applied = records.Applied
	w, err := records.Next(rt.Plan(b, req), "test", rt.Now())
	rt.Must(b, err)
	w.Approved = true
	rt.Must(b, records.Begin(b.Context(), w))
}

// withKubeProxy is valid, but the bench has no image for it.
func withKubeProxy(spec *operv1.NetworkSpec) { spec.DeployKubeProxy = new(true) }

func TestAnEditThatCannotBeRenderedIsRejectedOnce(t *testing.T) {
	for _, mtu := range []uint32{1400, 1354} {
		b := installed(t)
		b.write(rt.Spec(mtu, withKubeProxy))
		v := b.expect(machine.Rejected, "no image")
		if v.Records.Current.Sequence != 2 || !config.Equivalent(v.Records.Applied, rt.Spec(1400)) {
			t.Errorf("workflow %s left %+v applied", v.Records.Current.ID, v.Records.Applied)
		}
		b.write(rt.Spec(1400))
		b.expect(machine.Succeeded, "")
	}
}

func TestNoStepTakesEffectIfTheGoalCannotBeRendered(t *testing.T) {
	b := installed(t)
	goal := rt.Spec(1400, withKubeProxy, func(s *operv1.NetworkSpec) { config.SetIPsecMode(s, operv1.IPsecModeExternal) })
	b.write(goal)
	b.submit(migrations.Request{Desired: goal, Facts: migrations.Facts{UserIPsec: true}})
	if v := b.expect(machine.Rejected, "no image"); !config.Equivalent(v.Records.Applied, rt.Spec(1400)) {
		t.Errorf("%+v was applied", v.Records.Applied)
	}
}

func TestAnEditDuringTheInstallDoesNotSucceedBeforeTheNetworkIsUp(t *testing.T) {
	b := installing(t)
	b.write(rt.Spec(1400, func(s *operv1.NetworkSpec) { s.DisableNetworkDiagnostics = true }))
	if w := b.expect(machine.RollingOut, "").Records.Current; w.Kind != string(migrations.Update) {
		t.Errorf("the %s was not replaced", w.Kind)
	}
}

func TestAForcedPlanWritesItsEditAlthoughItsFirstStepChangesNothing(t *testing.T) {
	b := installed(t)
	b.write(rt.Spec(1400, rt.Encrypted))
	b.submit(migrations.Request{Desired: rt.Spec(1400, rt.Encrypted), Force: true})
	if v := b.pass(); config.PodMTU(&v.Operator.Spec) != 1354 || v.Records.Current.Step != 2 {
		t.Errorf("the spec says %d at step %d", config.PodMTU(&v.Operator.Spec), v.Records.Current.Step)
	}
}

func TestABlankedRecordPrunesNothing(t *testing.T) {
	for phase, b := range map[machine.Phase]*bench{machine.Succeeded: installed(t), machine.RollingOut: installing(t)} {
		cm := &corev1.ConfigMap{}
		rt.Must(t, b.cluster.Live.Get(t.Context(), client.ObjectKey{Namespace: names.Namespace, Name: names.AppliedConfigMap}, cm))
		cm.Data[names.AppliedKey] = "{}"
		rt.Must(t, b.cluster.Live.Update(t.Context(), cm))
		b.expect(phase, "cnoctl force-reset")
		rt.Must(t, b.cluster.Live.Get(t.Context(), client.ObjectKey{Namespace: names.OVNNamespace, Name: names.OVNNode}, &appsv1.DaemonSet{}))
	}
}

func TestANullInAFreeFormFieldDoesNotRestartAWaitingPlan(t *testing.T) {
	b := installed(t)
	b.write(rt.Spec(1354, func(s *operv1.NetworkSpec) { s.UnsupportedConfigOverrides.Raw = []byte(`{"a":null,"b":1}`) }))
	b.expect(machine.Pending, "")
}

func TestTheStatusNamesTheGenerationItDescribes(t *testing.T) {
	b := installed(t)
	b.write(rt.Spec(1354))
	network := b.expect(machine.Pending, "").Operator
	if network.Generation == 0 || network.Status.ObservedGeneration != network.Generation {
		t.Errorf("observed %d of generation %d", network.Status.ObservedGeneration, network.Generation)
	}
}

func TestAnUnreadableRecordChangesNothingInTheStatusButDegraded(t *testing.T) {
	b := installing(t)
	before := b.expect(machine.RollingOut, "")
	journal := &corev1.ConfigMap{}
	rt.Must(t, b.cluster.Live.Get(t.Context(), client.ObjectKey{Namespace: names.Namespace, Name: names.JournalConfigMap}, journal))
	b.write(rt.Spec(1354))
	journal.Data[names.JournalKey] = `{"version":2}`
	rt.Must(t, b.cluster.Live.Update(t.Context(), journal))

	_, err := b.reconcile(t.Context())
	rt.Must(t, err)

	after := &cluster.View{Operator: &operv1.Network{}}
	rt.Must(t, b.cluster.Live.Get(t.Context(), client.ObjectKey{Name: names.Singleton}, after.Operator))
	if got := after.Condition(operv1.OperatorStatusTypeDegraded).Reason; got != "UnreadableRecord" {
		t.Errorf("Degraded has the reason %q", got)
	}
	for _, was := range before.Operator.Status.Conditions {
		if now := after.Condition(was.Type); was.Type != operv1.OperatorStatusTypeDegraded && now != was {
			t.Errorf("%+v became %+v", was, now)
		}
	}
	if after.Operator.Status.ObservedGeneration == after.Operator.Generation {
		t.Error("the status claims to answer an edit that was not looked at")
	}
}
