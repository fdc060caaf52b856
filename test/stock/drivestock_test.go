package stock_test

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const manifests = "../../manifests/drive-stock"

func readManifest(t testing.TB, name string) string {
	text, err := os.ReadFile(filepath.Join(manifests, name))
	h.Must(t, err)
	return string(text)
}

// apply applies YAML documents on the server's side, which refuses any field that it does not know.
func (w world) apply(manager, documents string) {
	w.t.Helper()
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(documents)); ; {
		var obj unstructured.Unstructured
		err := decoder.Decode(&obj.Object)
		if errors.Is(err, io.EOF) {
			return
		}
		h.Must(w.t, err)
		if obj.Object != nil {
			patch := client.RawPatch(types.ApplyPatchType, []byte(w.JSON(obj.Object)))
			h.Must(w.t, w.Client.Patch(w.t.Context(), &obj, patch, client.FieldOwner(manager), client.ForceOwnership, client.FieldValidation("Strict")))
		}
	}
}

// deployRunner applies the manifests, and runs their command as their ServiceAccount.
func (w world) deployRunner() *h.Running {
	var kustomization struct{ Resources []string }
	h.Must(w.t, yaml.Unmarshal([]byte(readManifest(w.t, "kustomization.yaml")), &kustomization))
	for _, name := range kustomization.Resources {
		w.apply("administrator", readManifest(w.t, name))
	}
	pod := h.Get[appsv1.Deployment](w.World, "cnoctl", "cnoctl-runner").Spec.Template.Spec
	kubeconfig, err := suite.Server(w.t).KubeconfigFor("system:serviceaccount:cnoctl:" + pod.ServiceAccountName)
	h.Must(w.t, err)
	command := pod.Containers[0].Command
	return h.Launch(w.t, []string{"POD_NAME=runner-0"}, suite.Program(w.t, filepath.Base(command[0])),
		append(command[1:], "--kubeconfig", kubeconfig, "--metrics-bind-address=0", "--health-probe-bind-address=0")...)
}

func TestThePodCarriesChangesThroughWithItsOwnPermissions(t *testing.T) {
	w := onModel(t, sandbox.Options{})
	pod := w.deployRunner()
	w.Eventually("the pod holds the lease", func() bool { return w.runner() == "pod runner-0" })

	w.HoldNode("worker-0", sandbox.StagePicked)
	w.Cnoctl("ipsec", "enable", "--yes", "--wait=false").Expect(exitDone, "advanced by pod runner-0")
	w.ReleaseNode("worker-0")
	w.AwaitWorkflow("IPsecEnable", "Succeeded")
	w.ExpectReboots(3)
	h.Equal(t, "IPsec", w.ipsec(), w.ipsecOn())

	// Only the standard port can be encrypted.
	w.Cnoctl("ipsec", "disable", "--keep-host-support", "--yes").Expect(exitDone)
	forceGenevePort(w)
	h.Equal(t, "cnoctl's own patches", w.specPatches(w.Writes()), nil)
	w.Cnoctl("cleanup", "--yes").Expect(exitRefused, "pod runner-0")
	if log := pod.Stderr.String(); strings.Contains(log, "forbidden") {
		t.Errorf("the pod lacks a permission:\n%s", log)
	}
}

func TestARunnerThatLosesItsLeaseInAnOutageFollowsItsSuccessor(t *testing.T) {
	suite.Program(t, "cluster-network-operator")
	w, cmd := halfMigrated(t)
	w.CLIProxy.BeginOutage()
	w.deployRunner()
	w.ReleaseNode("worker-1")
	time.Sleep(15 * time.Second) // the lease's length
	w.AwaitWorkflow("MTUMigration", "Succeeded")
	w.CLIProxy.EndOutage()

	cmd.Wait().Expect(exitDone, "Succeeded")
	w.expectMigrated()
}

func TestMissingPermissionsAreNamedBeforeAnyWrite(t *testing.T) {
	w := onModel(t, sandbox.Options{})
	proxy, err := suite.Server(t).ProxyFor("viewer")
	h.Must(t, err)
	t.Cleanup(proxy.Close)
	viewer := func(args ...string) h.Result {
		return h.Start(t, strings.NewReader(""), append(args, "--kubeconfig", proxy.Kubeconfig)...).Wait()
	}
	viewer("status").Expect(exitRefused, "get, list, watch on networks.operator.openshift.io")

	name := metav1.ObjectMeta{Name: "viewer"}
	for _, obj := range []client.Object{
		&rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{Verbs: []string{"get", "list", "watch"}, APIGroups: []string{"*"}, Resources: []string{"*"}}}},
		&rbacv1.ClusterRoleBinding{ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "viewer"}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "viewer"}}},
	} {
		h.Must(t, w.Client.Create(t.Context(), obj))
	}
	w.Eventually("the viewer may plan", func() bool { return viewer(migrate(roomyMTU, "--dry-run")...).Code == exitDone })

	viewer(migrate(roomyMTU)...).Expect(exitRefused, "patch on networks.operator.openshift.io cluster", "create on leases.coordination.k8s.io")
	viewer("force-reset", "--yes").Expect(exitRefused, "delete on configmaps applied-cluster")
	for _, write := range proxy.Writes() {
		if !write.DryRun && !strings.HasSuffix(write.Path, "reviews") {
			t.Errorf("tried: %s", write)
		}
	}
}
