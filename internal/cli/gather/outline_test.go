package gather

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	"golang.org/x/text/encoding/unicode"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"

	"github.com/cnoctl/cnoctl/internal/kube"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	"github.com/cnoctl/cnoctl/internal/sandbox/memory"
)

const (
	versionFile  = "cluster-scoped-resources/config.openshift.io/clusterversions.yaml"
	operatorFile = "cluster-scoped-resources/operator.openshift.io/networks/cluster.yaml"
	nodeFile     = "cluster-scoped-resources/core/nodes/b.example.com.yaml"
	poolFolder   = "cluster-scoped-resources/machineconfiguration.openshift.io/machineconfigpools/"
	recordFile   = "namespaces/openshift-network-operator/core/configmaps.yaml"
	budgetFile   = "namespaces/openshift-etcd/policy/poddisruptionbudgets.yaml"
)

// mustGather has what oc adm inspect writes: lists for the config group and in namespaces, and single objects for the rest.
func mustGather() map[string]string {
	list := func(kind string, items ...string) string {
		return "---\napiVersion: v1\nitems:\n- " + strings.Join(items, "\n- ") + "\nkind: " + kind + "List\nmetadata: {}\n"
	}
	node := func(name, pool string) string {
		return fmt.Sprintf("---\nkind: Node\nmetadata:\n  annotations: {%s: rendered-%s-%032x}\n  name: %s\nspec: {}\nstatus: {}\n", desiredConfig, pool, 1, name)
	}
	pool := func(name string, nodes int) string {
		return fmt.Sprintf("{kind: MachineConfigPool, metadata: {name: %s}, status: {machineCount: %d}}", name, nodes)
	}
	const config = "cluster-scoped-resources/config.openshift.io/"
	const version = "{kind: ClusterVersion, metadata: {name: version}, status: {desired: {version: 4.16.9}}}"
	return map[string]string{
		versionFile: list("ClusterVersion", version), config + "clusterversions/version.yaml": version,
		config + "infrastructures.yaml": list("Infrastructure", "{metadata: {name: cluster}, status: {platformStatus: {type: AWS}}}"),
		config + "networks.yaml":        list("Network", "{metadata: {name: cluster}, spec: {serviceNetwork: [172.30.0.0/16]}}"),
		operatorFile: `{kind: Network, metadata: {name: cluster}, spec: {serviceNetwork: [172.30.0.0/16],
			additionalNetworks: [{rawCNIConfig: '{"password":"hunter2"}'}]}}`,
		"cluster-scoped-resources/core/nodes/a.yaml": node("a", "master"), nodeFile: node("b.example.com", "gpu-a"),
		poolFolder + "master.yaml": pool("master", 1), poolFolder + "worker.yaml": pool("worker", 0), poolFolder + "gpu-a.yaml": pool("gpu-a", 1),
		recordFile: list("ConfigMap", "{metadata: {name: other}, data: {a: hunter2}}", "{metadata: {name: mtu}, data: {mtu: '9001'}}",
			`{metadata: {name: applied-cluster}, data: {applied: '{"logLevel":"Debug"}'}}`),
		budgetFile: list("PodDisruptionBudget", "{metadata: {namespace: openshift-etcd, name: guard}, status: {expectedPods: 3}}"),
		"namespaces/default/policy/poddisruptionbudgets.yaml": "{items: null, kind: PodDisruptionBudgetList}",
		// Opening either would be an error.
		"namespaces/openshift-network-operator/core/secrets.yaml": "{", "cluster-scoped-resources/core/nodes/._a.yaml": "\x00",
	}
}

// unpacked writes files as oc adm must-gather leaves them. It returns the folder that a user would name, and the image's.
func unpacked(t *testing.T, files map[string]string) (top, image string) {
	t.Helper()
	top = t.TempDir()
	folder := &Folder{dir: filepath.Join(top, "must-gather.local.42", "quay-io-release-sha256-0a")}
	for name, text := range files {
		if err := folder.write(name, []byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return top, folder.dir
}

func TestAMustGatherIsReadFromAnyOfItsFolders(t *testing.T) {
	top, image := unpacked(t, mustGather())
	if err := os.MkdirAll(filepath.Join(image, "../a-plugins-image", clusterScoped), 0o700); err != nil {
		t.Fatal(err)
	}
	for _, dir := range []string{top, filepath.Dir(image), image} {
		o, err := OutlineOfFolder(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintln(o.Version.Status.Desired.Version, o.Infrastructure.Status.PlatformStatus.Type, len(o.Nodes), len(o.Pools),
			o.Budgets[0].Status.ExpectedPods, o.HostMTU.Data["mtu"], o.Applied.LogLevel, o.Operator.Spec.AdditionalNetworks[0].RawCNIConfig)
		if want := "4.16.9 AWS 2 3 3 9001 Debug {\"password\":\"REDACTED\"}\n"; got != want {
			t.Errorf("%s: got %s", dir, got)
		}
		if len(o.Gaps) != 1 || !strings.Contains(o.Gaps[0], "budgets of namespaces that were not gathered") {
			t.Errorf("%s: gaps %q", dir, o.Gaps)
		}
	}
}

func TestFilesThatWereSavedAnotherWayGiveTheSameOutline(t *testing.T) {
	outline := func(resave func(string) string) string {
		files := mustGather()
		for name, text := range files {
			files[name] = resave(text)
		}
		top, _ := unpacked(t, files)
		o, err := OutlineOfFolder(t.Context(), top)
		text, _ := json.Marshal(o)
		return fmt.Sprint(string(text), err)
	}
	want := outline(strings.Clone)
	for form, resave := range map[string]func(string) string{
		"CRLF": strings.NewReplacer("\n", "\r\n").Replace,
		"BOM":  func(text string) string { return "\ufeff" + text },
		"UTF-16, as PowerShell writes": func(text string) string {
			text, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
			return text
		},
		"after another document": func(text string) string { return "# saved\n---\nkind: List\n---\n" + text + "\n---\n" },
	} {
		if got := outline(resave); got != want {
			t.Errorf("%s: got %s", form, got)
		}
	}
}

func TestANameThatSoundsLikeACredentialSpoilsNoCopy(t *testing.T) {
	files := mustGather()
	files[budgetFile] = "{kind: PodDisruptionBudget, metadata: {name: a}, status: {disruptedPods: {token-server-0: '2026-01-02T03:04:05Z'}}}"
	files[nodeFile] = `{kind: Node, metadata: {name: b, labels: {secrets-store: enabled}, annotations: {token: hunter2}},
		status: {capacity: {example.com/hsm-token: "2"}, allocatable: {example.com/hsm-token: "2"}}}`
	files[poolFolder+"gpu-a.yaml"] = "{kind: MachineConfigPool, metadata: {name: gpu-a}, spec: {nodeSelector: {matchLabels: {secrets-store: enabled}}}, status: {}}"
	top, _ := unpacked(t, files)
	o, err := OutlineOfFolder(t.Context(), top)
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprint(len(o.Budgets[0].Status.DisruptedPods), o.Nodes[1].Labels, o.Pools[0].Spec.NodeSelector.MatchLabels, o.Nodes[1].Annotations)
	if want := "1 map[secrets-store:enabled] map[secrets-store:enabled] map[token:REDACTED]"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestADamagedOrMissingFileIsNamed(t *testing.T) {
	whole := mustGather()
	cutAt := func(name, word string) string { return whole[name][:strings.LastIndex(whole[name], word)] }
	const gone = "(gone)"
	for _, c := range []struct{ file, text, want string }{
		{operatorFile, gone, "a copy needs Network cluster"},
		{poolFolder + "worker.yaml", gone, "a copy needs MachineConfigPool worker"},
		{operatorFile, "", "empty or was cut short"},
		{operatorFile, "{kind: Network, metadata: {name: cluster}}", "has no spec.serviceNetwork"},
		{versionFile, cutAt(versionFile, "kind:"), "empty or was cut short"},
		{nodeFile, cutAt(nodeFile, "status:"), "has no status"},
		{nodeFile, cutAt(nodeFile, "  name:"), "with no name"},
		{nodeFile, "\x1f\x8b\x08", "is damaged"},
		{nodeFile, "- a list", "is damaged"},
		{nodeFile, "{kind: Pod}", "holds a Pod, not a Node"},
		{nodeFile, "{kind: Node, metadata: {name: b}, status: {addresses: 7}}", "is damaged"},
		{budgetFile, "{kind: List, items: [{kind: Pod, metadata: {name: a}}]}", "holds a Pod, not a PodDisruptionBudget"},
		{budgetFile, whole[budgetFile] + "---\nitems:\n", "empty or was cut short"},
		{budgetFile, "{kind: List, items: [7]}", "is damaged"},
		{budgetFile, "{kind: List, items: 7}", "is damaged"},
		{recordFile, "{kind: ConfigMap, metadata: {name: applied-cluster}, data: {applied: '{'}}", "is damaged"},
		{resultFile, "{", "is damaged"},
	} {
		files := maps.Clone(whole)
		if files[c.file] = c.text; c.text == gone {
			delete(files, c.file)
		}
		top, image := unpacked(t, files)
		_, err := OutlineOfFolder(t.Context(), top)
		if err == nil || !strings.Contains(err.Error(), filepath.Join(image, c.file)) || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s as %q: got %v, want %q", c.file, c.text, err, c.want)
		}
	}
}

func TestAMissingNodeOrCustomPoolIsAGap(t *testing.T) {
	for file, want := range map[string]string{nodeFile: "the pools count 2, but", poolFolder + "gpu-a.yaml": "machineconfigpools/gpu-a.yaml"} {
		files := mustGather()
		delete(files, file)
		top, _ := unpacked(t, files)
		if o, err := OutlineOfFolder(t.Context(), top); err != nil || !strings.Contains(o.Gaps[0], want) {
			t.Errorf("without %s: %+v, %v", file, o, err)
		}
	}
}

func TestAFolderThatIsTooLargeOrNoGatheringIsRefused(t *testing.T) {
	for want, spoil := range map[string]func(image string) error{
		nodeFile + " is over the limit of 32 MiB": func(image string) error {
			return os.Truncate(filepath.Join(image, nodeFile), maxFileMiB<<20+1)
		},
		"c.yaml is not a regular file": func(image string) error {
			return os.Mkdir(filepath.Join(image, filepath.Dir(nodeFile), "c.yaml"), 0o700)
		},
		"escapes": func(image string) error {
			_, other := unpacked(t, mustGather())
			return os.Symlink(filepath.Join(other, nodeFile), filepath.Join(image, filepath.Dir(nodeFile), "c.yaml"))
		},
		"more than one gathering": func(image string) error { return os.CopyFS(image+"-again", os.DirFS(image)) },
		"has no folder":           os.RemoveAll,
	} {
		top, image := unpacked(t, mustGather())
		if err := spoil(image); err != nil {
			t.Fatal(err)
		}
		if _, err := OutlineOfFolder(t.Context(), top); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	_, image := unpacked(t, mustGather())
	if _, err := OutlineOfFolder(t.Context(), filepath.Join(image, nodeFile)); err == nil || !strings.Contains(err.Error(), "unpack it first") {
		t.Errorf("for a file, got %v", err)
	}
	nearlyFull := &folderOrigin{files: os.DirFS(image), size: maxTotalMiB<<20 - 1}
	if _, err := readOutline(t.Context(), nearlyFull); err == nil || !strings.Contains(err.Error(), "over the limit of 256 MiB") {
		t.Errorf("past the total, got %v", err)
	}
}

func TestALiveClusterIsOnlyReadAndWhatIsForbiddenIsSaid(t *testing.T) {
	store := memory.New(kube.Scheme(), clock.RealClock{})
	network := &operv1.NetworkSpec{ServiceNetwork: []string{"172.30.0.0/16"}}
	if _, err := sandbox.NewCluster(t.Context(), store.Client(), clock.RealClock{}, sandbox.Options{OperatorConfig: network}); err != nil {
		t.Fatal(err)
	}
	without := func(kind string) (*Outline, error) {
		return OutlineOfCluster(t.Context(), store.Through(func(r memory.Request, serve func(*memory.Store) error) error {
			ownRecord := r.Verb == "get" && slices.Contains([]string{"mtu", "applied-cluster"}, r.Key.Name)
			if r.Writes() || r.Kind.Kind == "Secret" || r.Kind.Kind == "ConfigMap" && !ownRecord {
				t.Errorf("asked to %s", r)
			}
			if r.Kind.Kind == kind {
				return apierrors.NewForbidden(schema.GroupResource{}, "", errors.New("no"))
			}
			return serve(store)
		}))
	}
	o, err := without("PodDisruptionBudget")
	if err != nil || len(o.Nodes) != 6 || !slices.Equal(o.Gaps, []string{"the cluster's poddisruptionbudgets.policy, which you may not read"}) {
		t.Errorf("got %+v, %v", o, err)
	}
	if _, err := without("Node"); !apierrors.IsForbidden(err) {
		t.Errorf("without the nodes, got %v", err)
	}
}
