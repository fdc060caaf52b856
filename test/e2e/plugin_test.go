package e2e_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const (
	exampleDir      = "../../docs/example-plugin"
	examplePlugin   = "example-plugin"
	exampleOperator = "example-plugin-operator"
)

func withExamplePlugin(cluster sandbox.Options) h.Options {
	cluster.Masters, cluster.Workers, cluster.ClusterConfig = 1, 1, sandbox.DefaultClusterConfig()
	cluster.ClusterConfig.NetworkType = "Example"
	return h.Options{Cluster: cluster, Uninstalled: true}
}

// expectLeftToThePlugin holds under either network operator, until the plugin's own has run.
func expectLeftToThePlugin(t *testing.T, w *h.World) {
	t.Helper()
	w.Eventually("the network operator has filled in what it knows", func() bool { return w.ClusterConfig().Status.NetworkType != "" })
	w.CnoctlReadOnly("status").Expect(exitDone, "Waiting for:", "the operator of Example to publish", "status.clusterNetworkMTU")
	for _, command := range [][]string{migrate(1354), {"ipsec", "enable"}, {"ipsec", "disable"}} {
		w.CnoctlReadOnly(append(command, "--yes")...).Expect(exitRefused, `"Example"`, "its own operator")
	}
	h.Get[appsv1.DaemonSet](w, "openshift-multus", "multus")
	h.Get[appsv1.DaemonSet](w, "openshift-kube-proxy", "openshift-kube-proxy")
	h.Equal(t, "OVN-Kubernetes is deployed", h.Find[appsv1.DaemonSet](w, h.OVNNamespace, "ovnkube-node") != nil, false)
	expectPluginChecks(t, w, exitRefused, map[int]string{1: "fail", 3: "not-checkable", 4: "fail", 22: "pass"})
}

func expectPluginChecks(t *testing.T, w *h.World, code int, want map[int]string) {
	t.Helper()
	result := w.CnoctlReadOnly("check", "plugin", "-n", examplePlugin, "-o", "json").Expect(code)
	checks := h.Decode[struct {
		Checks []struct{ Result, Message string }
	}](t, result.Stdout).Checks
	h.Equal(t, "the number of checks", len(checks), 23)
	for id, verdict := range want {
		if got := checks[id-1]; got.Result != verdict {
			t.Errorf("check %d: %+v, want %s", id, got, verdict)
		}
	}
}

func TestBesideStockAThirdPartyPluginIsWaitedForAndLeftAlone(t *testing.T) {
	w := suite.New(t, withExamplePlugin(sandbox.Options{StockModel: true}))
	w.AwaitCondition("Available", "True")
	expectLeftToThePlugin(t, w)
	w.Patch(w.ClusterConfig(), `{"status":{"clusterNetworkMTU":1410,"serviceNetwork":["172.31.0.0/16"]}}`)
	h.Must(t, w.SetNotReady(t.Context(), "worker-0"))
	w.CnoctlReadOnly("status").Expect(exitDone, "stock", "MTU 1410", "differs in serviceNetwork", "bring up the network on node worker-0")
}

func TestTheExamplePluginInstallsPublishesAndPassesToOLM(t *testing.T) {
	w := suite.New(t, withExamplePlugin(sandbox.Options{OperatorConfig: h.Light(&operv1.NetworkSpec{
		DisableMultiNetwork: new(false),
		AdditionalNetworks:  []operv1.AdditionalNetworkDefinition{{Type: operv1.NetworkTypeRaw, Name: "extra", RawCNIConfig: `{"cniVersion":"0.3.1","type":"bridge"}`}},
	})}))
	w.DisableNodeIdentity()
	serveCSVs(t, w)
	w.StartOperator()
	w.AwaitWorkflow("Install", "Succeeded")
	expectLeftToThePlugin(t, w)
	h.Equal(t, "the additional network exists", hasAttachment(t, w, "default", "extra"), true)

	manifests, err := filepath.Glob(exampleDir + "/manifests/*")
	h.Must(t, err)
	for _, path := range manifests {
		createManifests(t, w, contentOf(t, path))
	}
	runExampleOperator(t, w)
	w.Eventually("the plugin's operator has published", func() bool { return w.ClusterConfig().Status.ClusterNetworkMTU == 1500 })
	agent := h.Get[appsv1.DaemonSet](w, examplePlugin, examplePlugin)
	h.Equal(t, "nodes that ran the plugin by then", agent.Status.NumberAvailable, 2)
	h.Contains(t, agent.Spec.Template.Spec.Containers[0].Env[0].Value, `"subnet":"10.128.0.0/14"`)
	w.CnoctlReadOnly("status", "-o", "json").Expect(exitDone, `"waitingFor": []`, `"mtu": 1500`)

	// No kubelet runs here, so the probes are created and one is given the status of a running pod.
	probes := w.CnoctlReadOnly("check", "plugin", "probes", "--image", "localhost/probe", "--interfaces", "example*").Expect(exitDone)
	createManifests(t, w, probes.Stdout)
	server := h.Get[corev1.Pod](w, "cnoctl-probe-a", "near")
	w.Patch(server, `{"metadata":{"annotations":{"k8s.v1.cni.cncf.io/network-status":"[]"}}}`)
	server.Status = corev1.PodStatus{Phase: corev1.PodRunning, PodIP: "10.128.0.2", QOSClass: server.Status.QOSClass}
	h.Must(t, w.Client.Status().Update(t.Context(), server))
	expectPluginChecks(t, w, exitRefused, map[int]string{1: "pass", 6: "fail"})

	handOver(t, w)
	want := map[int]string{2: "not-checkable", 9: "not-checkable"}
	for _, id := range []int{1, 3, 4, 5, 6, 7, 8, 22, 23} {
		want[id] = "pass"
	}
	expectPluginChecks(t, w, exitDone, want)

	w.AwaitPass()
	h.Equal(t, "the plugin's MTU after a pass of ours", w.ClusterConfig().Status.ClusterNetworkMTU, 1500)
	w.StopOperator()
	w.PatchClusterConfig(`{"clusterNetwork":[{"cidr":"10.128.0.0/13","hostPrefix":23}]}`)
	w.Eventually("the plugin's operator follows the spec", func() bool { return w.ClusterConfig().Status.ClusterNetwork[0].CIDR == "10.128.0.0/13" })
}

func contentOf(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	h.Must(t, err)
	return string(text)
}

// createManifests creates each object of a stream, as the installer does.
func createManifests(t *testing.T, w *h.World, stream string) (last *unstructured.Unstructured) {
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(stream)); ; {
		obj := &unstructured.Unstructured{}
		err := decoder.Decode(&obj.Object)
		if errors.Is(err, io.EOF) {
			return last
		}
		h.Must(t, err)
		h.Must(t, w.Client.Create(t.Context(), obj, client.FieldValidation(metav1.FieldValidationStrict)))
		last = obj
	}
}

// runExampleOperator stands in for the kubelet: it runs the program with its Deployment's arguments and account.
func runExampleOperator(t *testing.T, w *h.World) {
	program := filepath.Join(t.TempDir(), examplePlugin)
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags", "-s -w", "-o", program, exampleDir).CombinedOutput(); err != nil {
		t.Fatalf("building the example: %v\n%s", err, output)
	}
	pod := h.Get[appsv1.Deployment](w, examplePlugin, exampleOperator).Spec.Template.Spec
	kubeconfig, err := suite.Server(t).KubeconfigFor("system:serviceaccount:" + examplePlugin + ":" + pod.ServiceAccountName)
	h.Must(t, err)
	ctx, stop := context.WithCancel(context.Background())
	var log h.Buffer
	cmd := exec.CommandContext(ctx, program, slices.Concat(pod.Containers[0].Args, []string{"--kubeconfig", kubeconfig})...)
	cmd.Stderr = &log
	t.Cleanup(stop)
	h.Must(t, cmd.Start())
	t.Cleanup(func() {
		stop()
		if err := cmd.Wait(); t.Failed() {
			t.Logf("the example operator (%v):\n%s", err, &log)
		}
	})
}

// serveCSVs stands in for OLM's CRD, with no schema.
func serveCSVs(t *testing.T, w *h.World) {
	h.Must(t, w.Client.Create(t.Context(), &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "clusterserviceversions.operators.coreos.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "operators.coreos.com", Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "ClusterServiceVersion", Plural: "clusterserviceversions"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1alpha1", Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{
				OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
			}}},
		},
	}))
}

// handOver stands in for OLM's install strategy: it updates each Deployment that the CSV names to
// the CSV's spec, with an owner reference, and reports success once they are available.
func handOver(t *testing.T, w *h.World) {
	csv := createManifests(t, w, contentOf(t, exampleDir+"/olm/clusterserviceversion.yaml"))
	listed, _, err := unstructured.NestedSlice(csv.Object, "spec", "install", "spec", "deployments")
	h.Must(t, err)
	for _, named := range h.Decode[[]struct {
		Name string
		Spec appsv1.DeploymentSpec
	}](t, w.JSON(listed)) {
		var installed *appsv1.Deployment
		w.Eventually("the installed Deployment is available", func() bool {
			installed = h.Get[appsv1.Deployment](w, examplePlugin, named.Name)
			return installed.Status.AvailableReplicas == 1
		})
		before := installed.Generation
		installed.ResourceVersion, installed.Spec = "", named.Spec
		installed.OwnerReferences = []metav1.OwnerReference{{APIVersion: csv.GetAPIVersion(), Kind: csv.GetKind(), Name: csv.GetName(), UID: csv.GetUID()}}
		h.Must(t, w.Client.Update(t.Context(), installed))
		h.Equal(t, "the generation, if the CSV's Deployment is the installed one", installed.Generation, before)
	}
	w.Patch(csv, `{"status":{"phase":"Succeeded"}}`)
}
