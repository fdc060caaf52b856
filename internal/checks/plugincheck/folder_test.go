package plugincheck

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cnoctl/cnoctl/internal/config/configfile"
)

const (
	operatorFile = "manifests/example-plugin-02-operator.yaml"
	rbacFile     = "manifests/example-plugin-01-rbac.yaml"
	csvFile      = "olm/clusterserviceversion.yaml"

	agent = `apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: example-plugin}
spec:
  template:
    spec:
      hostNetwork: true
      tolerations: [{operator: Exists}]
      containers: [{name: agent, resources: {requests: {cpu: 0.1, memory: 10Mi}}}]
      volumes:
      - {name: bin, hostPath: {path: /var/lib/cni/bin/}}
      - {name: conf, hostPath: {path: /run/multus/cni/net.d}}
      - {name: sockets, hostPath: {path: /var/run}}
`
	operatorHeader = "apiVersion: operator.openshift.io/v1\nkind: Network\nmetadata: {name: cluster}\n"
)

// files is a folder's content by path.
type files map[string]string

func exampleFiles(t *testing.T) files {
	set := files{"agent.yaml": agent}
	for _, name := range []string{operatorFile, rbacFile, csvFile} {
		text, err := os.ReadFile(filepath.Join(example, name))
		must(t, err)
		set[name] = string(text)
	}
	return set
}

func (set files) save(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range set {
		must(t, os.MkdirAll(filepath.Dir(name), 0o700))
		must(t, os.WriteFile(name, []byte(text), 0o600))
	}
}

func judgeHere(t *testing.T, options Options) Report {
	facts, err := readFolder(".", options)
	must(t, err)
	return Judge(facts, OnAny)
}

func TestTheExamplesManifestsPassWhatCanBeJudgedOffline(t *testing.T) {
	facts, err := readFolder(example+"/manifests", Options{})
	must(t, err)
	report := Judge(facts, OnAny)
	for _, id := range []int{4, 5, 22} {
		expect(t, report, id, Pass, "")
	}
	if !report.OK || report.NotCheckable != requirementCount-3 || len(report.Files) > 0 {
		t.Errorf("%+v", report)
	}
}

func TestOfflineVerdicts(t *testing.T) {
	for _, c := range []struct {
		id             int
		want           Result
		words          string
		file, from, to string
		options        Options
	}{
		{id: 1, want: NotCheckable, words: "lets the operator write it"},
		{id: 1, want: Fail, words: "no ClusterRoleBinding", file: rbacFile, from: "[networks], resourceNames", to: "[networks/status], resourceNames"},
		{id: 1, want: Fail, words: "no ClusterRoleBinding", file: operatorFile, from: "serviceAccountName: operator", to: "serviceAccountName: other"},
		{id: 1, want: NotCheckable, words: "ClusterRole elsewhere", file: rbacFile, from: "ClusterRole, name: example-plugin-operator", to: "ClusterRole, name: elsewhere"},
		{id: 4, want: Fail, words: "lacks hostNetwork", file: operatorFile, from: "hostNetwork: true", to: "hostNetwork: no"},
		{id: 4, want: Fail, words: "no Deployment", options: Options{Namespaces: []string{"other"}}},
		{id: 4, want: NotCheckable, words: "files that could be read", file: operatorFile, from: "replicas: 1", to: "replicas: '"},
		{id: 5, want: Fail, words: "OnDelete", file: "agent.yaml", from: "spec:\n", to: "spec:\n  updateStrategy: {type: OnDelete}\n"},
		{id: 6, want: NotCheckable, words: "can take over"},
		{id: 6, want: Fail, words: "another selector", file: csvFile, from: "matchLabels: {app:", to: "matchLabels: {name:"},
		{id: 6, want: Fail, words: "lacks hostNetwork", file: csvFile, from: "hostNetwork: true", to: ""},
		{id: 6, want: Fail, words: "that names Deployment", file: csvFile, from: "- name: example-plugin-operator", to: "- name: other"},
		{id: 7, want: NotCheckable, words: "mounts /var/lib/cni/bin"},
		{id: 7, want: Fail, words: "mounts /opt/cni/bin", file: "agent.yaml", from: "/var/lib/cni", to: "/opt/cni"},
		{id: 8, want: Pass},
		{id: 8, want: Fail, words: "toleration", file: "agent.yaml", from: "{operator: Exists}", to: ""},
		{id: 10, want: Fail, words: "two proxies", options: Options{OwnProxy: true}},
		{id: 10, want: NotCheckable, words: "leaves Services", options: Options{OwnProxy: true}, file: "config.yaml", to: operatorHeader + "spec: {deployKubeProxy: false}"},
		{id: 22, want: Fail, words: "node.yaml:1", file: "node.yaml", to: "kind: NodeConfig\nnetworkConfig: {networkPluginName: cni}"},
		{id: 22, want: Fail, words: "deploys itself", file: "config.yaml", to: operatorHeader + "spec: {defaultNetwork: {type: OVNKubernetes}}"},
		{id: 23, want: NotCheckable, words: "mounts /var/run/multus/cni/net.d"},
		{id: 23, want: Fail, words: "mounts /etc/cni/net.d", file: "agent.yaml", from: "/run/multus/cni", to: "/etc/cni"},
		{id: 23, want: Fail, words: "not /etc/kubernetes/cni/net.d", file: "config.yaml", to: operatorHeader + "spec: {disableMultiNetwork: true}"},
	} {
		t.Run(fmt.Sprint(c.id, " ", c.words), func(t *testing.T) {
			set := exampleFiles(t)
			if c.file != "" {
				set[c.file] = strings.Replace(set[c.file], c.from, c.to, 1)
			}
			set.save(t)
			expect(t, judgeHere(t, c.options), c.id, c.want, c.words)
		})
	}
}

func TestAnAgentForWindowsChangesNoVerdict(t *testing.T) {
	for _, mark := range []string{"nodeSelector: {kubernetes.io/os: windows}", "os: {name: windows}"} {
		t.Run(mark, func(t *testing.T) {
			set := exampleFiles(t)
			set["agent.yaml"] = strings.NewReplacer("tolerations: [{operator: Exists}]", mark, "/var/lib/cni", "/opt/cni", "/run/multus/cni", "/etc/cni").Replace(agent)
			set.save(t)
			report := judgeHere(t, Options{})
			for _, id := range []int{7, 8, 23} {
				expect(t, report, id, NotCheckable, needsCluster)
			}
		})
	}
}

func TestOnlyABindingThatTakesInTheOperatorLetsItPublish(t *testing.T) {
	const binding = `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: admin}
roleRef: {kind: ClusterRole, name: cluster-admin}
subjects: [{kind: %s}]
`
	for subject, want := range map[string]Result{
		"User, name: 'system:serviceaccount:example-plugin:operator'": NotCheckable,
		"Group, name: 'system:serviceaccounts:example-plugin'":        NotCheckable,
		"Group, name: 'system:serviceaccounts'":                       NotCheckable,
		"Group, name: 'system:authenticated'":                         NotCheckable,
		"User, name: operator":                                        Fail,
		"User, name: 'system:serviceaccount:other:operator'":          Fail,
		"Group, name: support":                                        Fail,
		"Group, name: 'system:serviceaccounts:other'":                 Fail,
		"ServiceAccount, name: operator, namespace: other":            Fail,
	} {
		t.Run(subject, func(t *testing.T) {
			set := exampleFiles(t)
			set[rbacFile] = fmt.Sprintf(binding, subject)
			set.save(t)
			expect(t, judgeHere(t, Options{}), 1, want, "ClusterRole")
		})
	}
}

func TestALinkToAFolderIsNamedAsOne(t *testing.T) {
	exampleFiles(t).save(t)
	must(t, os.Symlink("manifests", "current"))
	if got := judgeHere(t, Options{}).Files; len(got) != 1 || got[0].Broken || !strings.Contains(got[0].Message, "link to a folder") {
		t.Errorf("%+v", got)
	}
}

func TestBrokenAndUnrelatedFilesAreNamedAndTheRestStillCounts(t *testing.T) {
	const deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: %s}\nspec:\n"
	want := []struct {
		file, text string
		line       int
		broken     bool
		words      string
	}{
		{"README.md", "# Hello", 1, false, "not named .yaml"},
		{"binary.yaml", "\x00\x01", 0, true, "not plain text"},
		{"bomb.yaml", "a: &a [*a]", 1, true, "nests deeper"},
		{"case.yaml", "apiVersion: v1\nkind: secret\nmetadata: {name: a}\n", 1, true, "check the spelling"},
		{"deploy.yaml", "apiVersion: apps/v1\nkind: Deploymnet\nmetadata: {name: a}\n", 1, true, "check the spelling"},
		{"empty.yaml", "# nothing\n", 1, false, "no object"},
		{"helm.yaml", "kind: Pod\nmetadata:\n  name: {{ .Name }}\n", 3, true, "template"},
		{"huge.yaml", strings.Repeat("a", configfile.MaxFileSize+1), 0, true, "4 MiB"},
		{"install-config.yaml", "\napiVersion: v1\nmetadata: {name: c}\npullSecret: secret\n", 2, false, "not a Kubernetes manifest"},
		{"kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n", 1, false, "not a Kubernetes manifest"},
		{"nameless.yaml", "---\napiVersion: v1\nkind: Secret\n", 2, true, "metadata.name"},
		{"old.yaml", "apiVersion: extensions/v1beta1\nkind: DaemonSet\nmetadata: {name: old}\n", 1, true, "use apiVersion apps/v1"},
		{"quantity.yaml", fmt.Sprintf(deployment, "a") + "  template: {spec: {overhead: {cpu: lots}}}\n", 5, true, "not a valid Quantity"},
		{"quoted.yaml", fmt.Sprintf(deployment, "b") + "  paused: false\n  replicas: '1'\n", 6, true, "remove the quotes"},
		{"tab.yaml", "kind: Pod\nspec:\n\tx: 1\n", 3, true, "YAML syntax: found character"},
		{"twice.yaml", agent, 1, false, "already given at agent.yaml:1"},
		{"typo.yaml", fmt.Sprintf(deployment, "c") + "  template:\n    spec:\n      hostnetwork: true\n", 7, true, "did you mean hostNetwork?"},
	}
	set := exampleFiles(t)
	set[".git/config.yaml"] = "{{"
	for _, c := range want {
		set[c.file] = c.text
	}
	set.save(t)
	must(t, os.Symlink("nowhere", "zz.yaml"))
	report := judgeHere(t, Options{})
	if len(report.Files) != len(want)+1 || report.OK {
		t.Fatalf("%+v", report.Files)
	}
	for i, c := range want {
		if got := report.Files[i]; got.File != c.file || got.Line != c.line || got.Broken != c.broken || !strings.Contains(got.Message, c.words) {
			t.Errorf("%+v, want line %d of %s with %q", got, c.line, c.file, c.words)
		}
	}
	if last := report.Files[len(want)]; !last.Broken || !strings.Contains(last.Message, "cannot be read") {
		t.Errorf("a dangling link gave %+v", last)
	}
	for _, id := range []int{4, 5, 8, 22} {
		expect(t, report, id, Pass, "")
	}
}

func TestTheFormOfTheFilesChangesNoVerdict(t *testing.T) {
	set := exampleFiles(t)
	stream := strings.Join([]string{set[operatorFile], set[rbacFile], set[csvFile], agent}, "---\n")
	dumped := strings.Replace(stream, "metadata: {name: agent,", `status: {numberReady: 0}
metadata: {creationTimestamp: 2026-01-02T03:04:05Z, managedFields: [{manager: oc, fieldsV1: {"f:spec": {".": {}}}}], name: agent,`, 1)
	set.save(t)
	want := judgeHere(t, Options{})
	for name, text := range map[string]string{"one stream": stream, "from Windows": "\ufeff" + strings.ReplaceAll(stream, "\n", "\r\n"), "a dump": dumped} {
		manifests := NewManifests(Options{})
		err := manifests.AddStream("-", strings.NewReader(text))
		facts := manifests.Facts()
		must(t, err)
		if diff := cmp.Diff(want, Judge(facts, OnAny)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAFolderPastItsLimitsIsRefusedUnread(t *testing.T) {
	for count, size := range map[int]int64{configfile.MaxFolderEntries + 1: 0, configfile.MaxFolderSize/configfile.MaxFileSize + 1: configfile.MaxFileSize} {
		dir := t.TempDir()
		for i := range count {
			path := filepath.Join(dir, fmt.Sprint(i, ".yaml"))
			must(t, errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, size)))
		}
		if _, err := readFolder(dir, Options{}); !errors.Is(err, configfile.ErrFolderTooLarge) {
			t.Errorf("%d files of %d bytes: %v", count, size, err)
		}
	}
}

func readFolder(root string, options Options) (*Facts, error) {
	manifests := NewManifests(options)
	err := manifests.AddFolder(root)
	return manifests.Facts(), err
}
