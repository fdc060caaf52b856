package harness

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/sandbox"
)

const rebootTime = 20 * time.Millisecond

// Options describe a world. The zero value is one master and two workers, with
// our operator in this process and the pod network alone installed.
type Options struct {
	Cluster  sandbox.Options
	Operator Operator
	// Full leaves Multus, diagnostics and node identity on, as on a real cluster. It is several times slower.
	Full bool
	// Uninstalled leaves it to the test to start the operator, on a cluster that is Full.
	Uninstalled bool
	// ExpectViolation turns round the final check that no packet would have been lost.
	ExpectViolation bool
}

// World is one test's cluster, with the product in it. Its own requests bypass
// the proxies, so Writes holds the product's alone.
type World struct {
	*sandbox.Cluster
	// OperatorProxy and CLIProxy can stage outages. Their hooks are taken: use AfterWrite.
	OperatorProxy, CLIProxy *sandbox.Proxy

	t           testing.TB
	options     Options
	writes      writeLog
	operator    *runningOperator
	operatorLog Buffer
}

// New starts a world that lasts until the test ends.
func (s *Suite) New(t testing.TB, opts Options) *World {
	t.Helper()
	server := s.Server(t)
	t.Cleanup(func() { Must(t, server.Reset(context.Background())) })
	return newWorld(t, server, opts)
}

// NewAlone is New on a server that has served nothing else, and stops with the test.
func (s *Suite) NewAlone(t testing.TB, opts Options) *World {
	t.Helper()
	Must(t, s.StopServer())
	t.Cleanup(func() { Must(t, s.StopServer()) })
	return newWorld(t, s.Server(t), opts)
}

func newWorld(t testing.TB, server *sandbox.Server, opts Options) *World {
	t.Helper()
	if opts.Cluster.Masters == 0 && opts.Cluster.Workers == 0 {
		opts.Cluster.Masters, opts.Cluster.Workers = 1, 2
	}
	opts.Cluster.RebootTime = cmp.Or(opts.Cluster.RebootTime, rebootTime)
	if opts.Operator == nil {
		opts.Operator = Native
	}
	light := !opts.Full && !opts.Uninstalled
	if light {
		opts.Cluster.OperatorConfig = Light(opts.Cluster.OperatorConfig)
	}
	cluster, err := server.StartCluster(t.Context(), opts.Cluster)
	Must(t, err)
	t.Cleanup(removeLaterNamespaces(t, server.Client))
	w := &World{Cluster: cluster, t: t, options: opts}
	// The operator has the permissions that the manifests give it, and no more.
	Must(t, access.GrantOperator(t.Context(), cluster.Client))
	w.OperatorProxy = w.proxy(server, ByOperator, access.OperatorUser, access.OperatorGroups()...)
	w.CLIProxy = w.proxy(server, ByCLI, "admin", "system:masters")
	t.Cleanup(w.finish)
	if light {
		w.DisableNodeIdentity()
	}
	if !opts.Uninstalled {
		w.StartOperator()
		w.AwaitCondition("Available", "True")
		w.AwaitCondition("Progressing", "False")
		w.awaitCertificates()
	}
	return w
}

// awaitCertificates lets the install's last writes land, which no condition waits for.
func (w *World) awaitCertificates() {
	pkis := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "network.operator.openshift.io/v1", Kind: "OperatorPKIList"}}
	if err := w.Client.List(w.t.Context(), pkis); !meta.IsNoMatchError(err) {
		Must(w.t, err)
	}
	for _, pki := range pkis.Items {
		w.Eventually("OperatorPKI "+pki.Name+" has its certificate", func() bool { return Find[corev1.Secret](w, pki.Namespace, pki.Name+"-cert") != nil })
	}
}

// Light returns a copy of a spec, which may be nil, with diagnostics off, and Multus too unless the spec sets it.
func Light(spec *operv1.NetworkSpec) *operv1.NetworkSpec {
	spec = cmp.Or(spec.DeepCopy(), &operv1.NetworkSpec{})
	spec.DisableMultiNetwork = cmp.Or(spec.DisableMultiNetwork, new(true))
	spec.DisableNetworkDiagnostics = true
	return spec
}

// DisableNodeIdentity turns node identity off, as an administrator would.
func (w *World) DisableNodeIdentity() {
	w.t.Helper()
	Must(w.t, w.Client.Create(w.t.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: Namespace, Name: "network-node-identity"}, Data: map[string]string{"enabled": "false"},
	}))
}

func (w *World) proxy(server *sandbox.Server, by Writer, user string, groups ...string) *sandbox.Proxy {
	proxy, err := server.ProxyFor(user, groups...)
	Must(w.t, err)
	w.t.Cleanup(proxy.Close)
	proxy.SetHooks(sandbox.Hooks{After: func(write sandbox.Write) error {
		w.writes.add(Write{Write: write, By: by})
		return nil
	}})
	return proxy
}

// removeLaterNamespaces returns a function that removes the namespaces made from now on.
// No controller is here to finish a deletion, so one that the operator began would block the next world.
func removeLaterNamespaces(t testing.TB, c client.Client) func() {
	ctx := context.Background()
	var before, after corev1.NamespaceList
	Must(t, c.List(ctx, &before))
	return func() {
		Must(t, c.List(ctx, &after))
		for _, namespace := range after.Items {
			if slices.ContainsFunc(before.Items, func(old corev1.Namespace) bool { return old.Name == namespace.Name }) {
				continue
			}
			Must(t, c.Delete(ctx, &namespace))
			Must(t, c.Get(ctx, client.ObjectKeyFromObject(&namespace), &namespace))
			namespace.Spec.Finalizers = nil
			Must(t, c.SubResource("finalize").Update(ctx, &namespace))
		}
	}
}

// finish makes the checks that hold for every test.
func (w *World) finish() {
	w.AfterWrite(nil)
	w.StopOperator()
	if violations := w.Violations(); (len(violations) > 0) != w.options.ExpectViolation {
		w.t.Errorf("the simulator saw %d violations: %q", len(violations), violations)
	}
	w.expectCheckpointsInOrder()
	if w.t.Failed() {
		lines := strings.Split(w.operatorLog.String(), "\n")
		w.t.Logf("the operator's last lines:\n%s", strings.Join(lines[max(0, len(lines)-12):], "\n"))
	}
}

// ExpectReboots checks that the simulator counted this many reboots of every node.
func (w *World) ExpectReboots(want int) {
	w.t.Helper()
	if len(w.Reboots()) == 0 {
		w.t.Fatal("there are no machines")
	}
	for node, count := range w.Reboots() {
		if count != want {
			w.t.Errorf("%s rebooted %d times, want %d", node, count, want)
		}
	}
}

// CountReboots returns a check that every node has rebooted this often from now on.
func (w *World) CountReboots() func(want int) {
	before := w.Reboots()
	return func(want int) {
		w.t.Helper()
		for node, count := range w.Reboots() {
			Equal(w.t, "reboots of "+node, count-before[node], want)
		}
	}
}

// ExpectPodMTU checks that every node runs this pod MTU and no migration.
func (w *World) ExpectPodMTU(want int) {
	w.t.Helper()
	for node, machine := range w.Machines() {
		if machine.Migrating || machine.Pod != (sandbox.MTU{Accepts: want, Sends: want}) {
			w.t.Errorf("%s runs %+v, want pod MTU %d and no migration", node, machine, want)
		}
	}
	if left := w.LeftBehind(want); len(left) > 0 {
		w.t.Errorf("these do not have MTU %d, or are capped: %q", want, left)
	}
	if status := w.ClusterConfig().Status; status.ClusterNetworkMTU != want || status.Migration != nil {
		w.t.Errorf("the cluster config publishes %+v, want MTU %d and no migration", status, want)
	}
}
