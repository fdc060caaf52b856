package sandbox_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	configv1 "github.com/openshift/api/config/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/mco"
)

func clientFrom(t *testing.T, kubeconfig string) client.WithWatch {
	t.Helper()
	info, err := os.Stat(kubeconfig)
	must(t, err)
	if info.Mode().Perm() != 0o600 {
		t.Errorf("%s has mode %v", kubeconfig, info.Mode())
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	must(t, err)
	c, err := client.NewWithWatch(config, client.Options{Scheme: server.Client.Scheme()})
	must(t, err)
	return c
}

func TestCorrectMigrationRebootsTwiceAndLosesNothing(t *testing.T) {
	w := onServer(t, sandbox.Options{})
	w.expect(w.poolIs("master", updated) && w.pool("worker").Status.ReadyMachineCount == 3, "not settled: %v", w.pool("worker").Status)
	w.install().begin(1354, 1500)
	w.awaitRound(1)
	w.expectMTUs(plain(1500), sandbox.MTU{Accepts: 1400, Sends: 1354})
	w.finish(1354)
	w.awaitRound(2)
	w.expectMTUs(plain(1500), plain(1354))
	w.expectReboots(2)
	w.expectNoViolation()
	for i, boot := range w.Boots() {
		w.expect(boot.Migrating == (i < 6) && boot.Start < boot.Finish && boot.FinishTime.Sub(boot.StartTime) >= rebootTime, "boot %d: %+v", i, boot)
	}
}

func TestTheNaiveChangeLosesPacketsOnTheServerToo(t *testing.T) {
	w := onServer(t, sandbox.Options{Masters: 1, Workers: 1}).install()
	w.configure(1354, 0)
	must(t, w.AddMachineConfig(w.ctx, "50-reboot", "worker"))
	w.until("packets are lost", func() bool { return w.violated("among pods") })
}

func TestResetLeavesOnlyTheServersOwnObjects(t *testing.T) {
	w := onServer(t, sandbox.Options{
		Masters: 1, NoMachineControllers: true, Platform: configv1.AWSPlatformType, OperatorConfig: &operv1.NetworkSpec{},
	}).install()
	_, err := server.StartCluster(w.ctx, sandbox.Options{})
	w.expect(err != nil, "a second cluster started")
	made := []client.Object{
		&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "made"}},
		&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: ovnNamespace, Name: "made", Finalizers: []string{"example.com/stay"}}},
	}
	for _, obj := range made {
		must(t, w.Client.Create(w.ctx, obj))
	}
	// What the MCO's real controllers cannot start without.
	config := w.controllerConfig().Spec
	w.expect(config.Infra.Status.PlatformStatus.Type == configv1.AWSPlatformType, "the ControllerConfig has %+v", config.Infra)
	must(t, w.Client.List(w.ctx, &metav1.PartialObjectMetadataList{
		TypeMeta: metav1.TypeMeta{APIVersion: "machineconfiguration.openshift.io/v1", Kind: "InternalReleaseImageList"},
	}))
	made = append(made, get[corev1.Secret](w, config.PullSecret.Namespace, config.PullSecret.Name), w.node("master-0"), w.pool("worker"), w.daemonSet(), get[operv1.Network](w, "", "cluster"),
		get[apiextensionsv1.CustomResourceDefinition](w, "", "kubeletconfigs.machineconfiguration.openshift.io"))
	must(t, server.Reset(w.ctx))
	for _, obj := range made {
		err := w.Client.Get(w.ctx, client.ObjectKeyFromObject(obj), obj)
		w.expect(apierrors.IsNotFound(err), "%T %s: %v", obj, obj.GetName(), err)
	}
	get[rbacv1.ClusterRole](w, "", "cluster-admin")
	get[apiextensionsv1.CustomResourceDefinition](w, "", "networks.operator.openshift.io")
}

func TestResetRemovesTheObjectsOfAnOperatorsCRD(t *testing.T) {
	t.Cleanup(func() { must(t, server.Reset(context.Background())) })
	for range 2 {
		crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "things.example.com"}}
		crd.Spec = apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "example.com", Scope: apiextensionsv1.ClusterScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Plural: "things", Kind: "Thing"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object"}},
			}},
		}
		_, err := envtest.InstallCRDs(server.Config, envtest.CRDInstallOptions{CRDs: []*apiextensionsv1.CustomResourceDefinition{crd}})
		must(t, err)
		thing := &unstructured.Unstructured{}
		thing.SetAPIVersion("example.com/v1")
		thing.SetKind("Thing")
		thing.SetName("one")
		// The second create would find the first object if it had survived.
		must(t, server.Client.Create(t.Context(), thing))
		must(t, server.Reset(t.Context()))
	}
}

func TestAHostedClusterHasNoPools(t *testing.T) {
	w := onServer(t, sandbox.Options{Hosted: true})
	pools, err := mco.Pools(w.ctx, w.Client)
	must(t, err)
	topology := get[configv1.Infrastructure](w, "", "cluster").Status.ControlPlaneTopology
	w.expect(len(pools) == 0 && topology == configv1.ExternalTopologyMode, "%d pools, topology %s", len(pools), topology)
}

func TestOtherUsersAreBoundByRBAC(t *testing.T) {
	must(t, clientFrom(t, server.Kubeconfig).List(t.Context(), &corev1.NodeList{}))
	kubeconfig, err := server.KubeconfigFor("guest")
	must(t, err)
	if err := clientFrom(t, kubeconfig).List(t.Context(), &corev1.NodeList{}); !apierrors.IsForbidden(err) {
		t.Errorf("a guest listed nodes: %v", err)
	}
}

func TestOptionsThatDescribeNoClusterAreRefused(t *testing.T) {
	for _, opts := range []sandbox.Options{
		{Masters: -1}, {Workers: 2}, {RebootTime: -1}, {HostMTU: -1}, {Pools: map[string]int{"worker": 1}}, {Pools: map[string]int{"No Good": 1}},
	} {
		if _, err := server.StartCluster(t.Context(), opts); err == nil {
			t.Fatalf("accepted %+v", opts)
		}
	}
}

func TestTheUsersKubeconfigIsNeverOverwritten(t *testing.T) {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	must(t, os.WriteFile(path, []byte("mine"), 0o600))
	_, startErr := sandbox.StartServer(t.Context(), serverOptions(filepath.Dir(path)))
	text, err := os.ReadFile(path)
	must(t, err)
	if startErr == nil || string(text) != "mine" {
		t.Errorf("error %v, file %q", startErr, text)
	}
}

func TestAnInterruptedStartLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	// A kubeconfig that a killed sandbox left is no obstacle.
	old, err := os.ReadFile(server.Kubeconfig)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "kubeconfig"), old, 0o600))
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	if _, err := sandbox.StartServer(ctx, serverOptions(dir)); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("error: %v", err)
	}
	left, err := os.ReadDir(dir)
	must(t, err)
	if len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
	commands, err := filepath.Glob("/proc/[0-9]*/cmdline")
	must(t, err)
	if slices.ContainsFunc(commands, func(path string) bool {
		command, err := os.ReadFile(path)
		return err == nil && strings.Contains(string(command), dir)
	}) {
		t.Error("a server is still running")
	}
}
