package gather

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

// Every credential here is hunter2.
const objects = `
{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: openshift-network-operator}, stringData: {a: hunter2}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: other, namespace: openshift-network-operator}, data: {a: hunter2}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: applied-cluster, namespace: openshift-network-operator}
data: {applied: '{"mtu":1400,"additionalNetworks":[{"rawCNIConfig":"{\"type\":\"macvlan\",\"etcd_password\":\"hunter2\"}"}]}'}
---
apiVersion: config.openshift.io/v1
kind: Proxy
metadata:
  name: cluster
  annotations: {kubectl.kubernetes.io/last-applied-configuration: hunter2, example.com/note: hunter2}
spec: {httpProxy: "http://me:hunter2@proxy:3128", httpsProxy: "me:a@b/hunter2@proxy:3128"}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: MachineConfig
metadata: {name: rendered-worker}
spec:
  kernelArguments: [rd.iscsi.password=hunter2, "netroot=iscsi:me:hunter2@10.0.0.1::::iqn", nosmt]
  config:
    ignition: {version: 3.2.0, config: {merge: [{source: hunter2}]}}
    passwd: {users: [{name: core, sshAuthorizedKeys: [hunter2]}]}
    storage:
      luks: [{keyFile: {source: hunter2}}]
      files: [{path: /var/lib/kubelet/config.json, contents: {source: "data:,hunter2"}, append: [{source: hunter2}]}]
    systemd: {units: [{name: a.service, contents: hunter2, dropins: [{name: b.conf, contents: hunter2}]}]}
---
apiVersion: machineconfiguration.openshift.io/v1
kind: ControllerConfig
metadata: {name: machine-config-controller}
spec: {cloudProviderConfig: hunter2, networkType: OVNKubernetes, proxy: {httpProxy: "http://hunter2@proxy"}}
---
apiVersion: v1
kind: Node
metadata: {name: n1, annotations: {machineconfiguration.openshift.io/state: Done}}
---
apiVersion: v1
kind: Pod
metadata: {name: p, namespace: openshift-multus}
spec:
  containers:
  - name: c
    image: quay.io/a/b:1@sha256:abc
    args: [--token, hunter2, --api-key=hunter2, "curl -H 'Authorization: Bearer hunter2' --password hunter2"]
    env: [{name: DB_PASSWORD, value: hunter2}, {name: HTTPS_PROXY, value: "https://me:hunter2@proxy"}, {name: MTU, value: "1400"}]
`

// gathered returns each file's content, from a cluster that does not show one kind.
func gathered(t *testing.T, forbidden string) (map[string]string, *Result) {
	t.Helper()
	store := memory.New(kube.Scheme(), clock.RealClock{})
	for document := range strings.SplitSeq(objects, "\n---\n") {
		var object unstructured.Unstructured
		must(t, yaml.Unmarshal([]byte(document), &object.Object))
		must(t, store.Client().Create(t.Context(), &object))
	}
	reader := store.Through(func(r memory.Request, serve func(*memory.Store) error) error {
		if r.Writes() || r.Kind.Kind == "Secret" {
			t.Errorf("it asked to %s", r)
		}
		if r.Kind.Kind == forbidden {
			return apierrors.NewForbidden(schema.GroupResource{Resource: forbidden}, "", errors.New("no"))
		}
		return serve(store)
	})
	dir := filepath.Join(t.TempDir(), "case")
	folder, err := NewFolder(dir)
	must(t, err)
	result, err := Objects(t.Context(), reader, folder)
	must(t, err)
	must(t, folder.Report("status", map[string]string{"degraded": "invalid proxy http://me:hunter2@proxy"}))
	files := map[string]string{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	}))
	return files, result
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestNoCredentialIsSavedAndTheRestIs(t *testing.T) {
	files, result := gathered(t, "")
	for name, content := range files {
		if strings.Contains(content, "hunter2") {
			t.Errorf("%s holds a credential:\n%s", name, content)
		}
	}
	const scoped, machines = "cluster-scoped-resources/", "cluster-scoped-resources/machineconfiguration.openshift.io/"
	for name, wanted := range map[string][]string{
		scoped + "core/nodes/n1.yaml":                                 {"state: Done", "kind: Node"},
		scoped + "config.openshift.io/proxies/cluster.yaml":           {"http://REDACTED@proxy:3128"},
		machines + "machineconfigs/rendered-worker.yaml":              {"/var/lib/kubelet/config.json", "a.service", "nosmt"},
		machines + "controllerconfigs/machine-config-controller.yaml": {"OVNKubernetes"},
		"namespaces/openshift-network-operator/core/configmaps.yaml":  {"kind: ConfigMapList", "macvlan", "1400"},
		"namespaces/openshift-multus/core/pods.yaml":                  {"quay.io/a/b:1@sha256:abc", `"1400"`},
		"cnoctl/status.json":                                          {"invalid proxy"},
	} {
		for _, text := range wanted {
			if !strings.Contains(files[name], text) {
				t.Errorf("%s lacks %q:\n%s", name, text, files[name])
			}
		}
	}
	if result.Objects != 6 || len(result.Unread) != 0 {
		t.Errorf("got %+v, want 6 objects and nothing unread", result)
	}
}

func TestWhatMayNotBeReadIsListed(t *testing.T) {
	_, result := gathered(t, "Node")
	if result.Objects != 5 || len(result.Unread) != 1 || result.Unread[0].What != "nodes" {
		t.Errorf("got %+v, want all but the nodes", result)
	}
}

func TestNothingIsOverwritten(t *testing.T) {
	dir := t.TempDir()
	folder, err := NewFolder(dir)
	must(t, err)
	must(t, folder.Report("status", 1))
	if err := folder.Report("status", 2); !errors.Is(err, fs.ErrExist) {
		t.Errorf("writing a file again gave %v", err)
	}
	if _, err := NewFolder(dir); !errors.Is(err, ErrNotEmpty) {
		t.Errorf("a folder in use gave %v", err)
	}
}
