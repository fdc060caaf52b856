package hack_test

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	h "github.com/cnoctl/cnoctl/test/harness"
)

const (
	installConfig = "apiVersion: v1\r\nnetworking:\r\n  networkType: \"Other\" # mine\r\n"
	// fakeInstaller takes its cluster from $HOME/kubeconfig, and fails without that file.
	fakeInstaller = `cd "$4"
case $2 in
install-config) printf 'networking:\n  networkType: Asked\n' >install-config.yaml ;;
manifests)
  mv install-config.yaml "$HOME/consumed.yaml"
  mkdir manifests
  printf '%s\n' 'apiVersion: config.openshift.io/v1' 'kind: ClusterVersion' 'metadata: {name: version}' 'spec: {channel: stable}' >manifests/cvo-overrides.yaml ;;
cluster) mkdir auth; cp "$HOME/kubeconfig" auth/ ;;
esac`
)

// newLocalDesk has CLUSTER_DIR set, a fake operator that records its environment,
// and a KUBECONFIG that would fail whoever used it.
func newLocalDesk(t *testing.T) (d *desk, script string) {
	t.Helper()
	d = newDesk(t)
	d.env = append(d.env, "CLUSTER_DIR=my cluster", "KUBECONFIG="+d.write("other", "not a kubeconfig"),
		"OPERATOR="+d.fake("operator", `[[ $* == *--help ]] || env >"$HOME/operator.env"`))
	return d, inRepository(t, "hack/run-locally.sh")
}

func copyKubeconfig(d *desk, to string) {
	text, err := os.ReadFile(suite.Server(d.t).Kubeconfig)
	h.Must(d.t, err)
	d.write(to, string(text))
}

func clusterVersion(t *testing.T, w *h.World) *configv1.ClusterVersion {
	t.Helper()
	version := &configv1.ClusterVersion{}
	h.Must(t, w.Client.Get(t.Context(), client.ObjectKey{Name: "version"}, version))
	return version
}

func expectUnmanaged(t *testing.T, version *configv1.ClusterVersion, want ...string) {
	t.Helper()
	var got []string
	for _, override := range version.Spec.Overrides {
		if override.Unmanaged {
			got = append(got, override.Name)
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("unmanaged: %q, want %q", got, want)
	}
}

func TestAttachingReplacesTheDeployedOperatorAndCanBeUndone(t *testing.T) {
	w := suite.New(t, h.Options{Uninstalled: true})
	d, script := newLocalDesk(t)
	copyKubeconfig(d, "my cluster/kubeconfig")
	deploy(d)
	d.run(0, "kubectl", "--kubeconfig", "my cluster/kubeconfig", "set", "env", "-n", "openshift-network-operator",
		"deployment/network-operator", "OVN_IMAGE=example.test/deployed:1")
	version := clusterVersion(t, w)
	version.Spec.Overrides = []configv1.ComponentOverride{{Group: "apps", Kind: "Deployment", Namespace: "a", Name: "theirs", Unmanaged: true}}
	h.Must(t, w.Client.Update(t.Context(), version))

	expectText(t, d.run(1, script, "-n", "sdn"), "the cluster runs OVNKubernetes")
	expectUnmanaged(t, clusterVersion(t, w), "theirs")

	d.env = append(d.env, "MULTUS_IMAGE=mine:2")
	d.run(0, script, "-n", "ovn", "-m", "mine:1")
	expectText(t, d.read("operator.env"), "\nOVN_IMAGE=mine:1\n", "MULTUS_IMAGE=mine:2\n", "RELEASE_VERSION=0.0.1-snapshot\n")

	// Again, with the real operator.
	d.env = append(d.env, "OPERATOR="+suite.Program(t, "cluster-network-operator"))
	expectText(t, d.run(1, script, "--", "--no-such-flag"), "cannot start with these flags")
	var out h.Buffer
	cmd := d.command(script, "--", "--metrics-bind-address=0", "--health-probe-bind-address=0")
	cmd.Stderr = &out
	h.Must(t, cmd.Start())
	w.AwaitCondition("Available", "True")
	h.Must(t, cmd.Process.Signal(syscall.SIGTERM))
	h.Must(t, cmd.Wait())
	expectUnmanaged(t, clusterVersion(t, w), "theirs", "network-operator")
	image := deployment(t, w, "openshift-ovn-kubernetes", "ovnkube-control-plane").Spec.Template.Spec.Containers[0].Image
	if replicas := *deployed(t, w).Spec.Replicas; replicas != 0 || image != "example.test/deployed:1" {
		t.Errorf("the deployed operator has %d replicas, and OVN runs %s", replicas, image)
	}

	_, undo, _ := strings.Cut(out.String(), "and run:\n")
	undo, _, _ = strings.Cut(undo, "\n\n")
	d.run(0, "bash", "-ec", undo)
	expectUnmanaged(t, clusterVersion(t, w), "theirs")
	if replicas := *deployed(t, w).Spec.Replicas; replicas != 1 {
		t.Errorf("%d replicas after:\n%s", replicas, undo)
	}
}

func TestANewClusterIsCreatedWithoutItsOperator(t *testing.T) {
	w := suite.New(t, h.Options{Uninstalled: true})
	d, script := newLocalDesk(t)
	copyKubeconfig(d, "kubeconfig")
	d.fake("oc", `exec kubectl "$@"`)
	d.env = append(d.env, "HACK_MINIMIZE=1")
	cmd := d.command(script, "-i", d.fake("installer", fakeInstaller), "-f", d.write("mine.yaml", installConfig), "-n", "ovn", "-m", "mine:1", "-w")
	var out h.Buffer
	cmd.Stderr = &out
	keyboard, err := cmd.StdinPipe()
	h.Must(t, err)
	h.Must(t, cmd.Start())
	w.Eventually("the script waits", func() bool { return strings.Contains(out.String(), "press Enter") })
	if calls := d.read("installer.calls"); strings.Contains(calls, "create cluster") {
		t.Errorf("the installer ran on:\n%s", calls)
	}
	_, err = keyboard.Write([]byte("\n"))
	h.Must(t, err)
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, out.String())
	}

	expectText(t, d.read("consumed.yaml"), "  networkType: OVNKubernetes # mine\r\n")
	if d.read("mine.yaml") != installConfig || d.read("my cluster/install-config.yaml.bak") != installConfig {
		t.Error("the install-config was not kept as it was")
	}
	var manifest configv1.ClusterVersion
	h.Must(t, yaml.Unmarshal([]byte(d.read("my cluster/manifests/cvo-overrides.yaml")), &manifest))
	expectUnmanaged(t, &manifest, "network-operator", "cluster-monitoring-operator", "cluster-node-tuning-operator", "cluster-samples-operator", "marketplace-operator")
	expectText(t, d.read("operator.env"), "OVN_IMAGE=mine:1\n", "RELEASE_VERSION="+clusterVersion(t, w).Status.Desired.Version+"\n")
	expectText(t, d.read("operator.calls"), "start --kubeconfig "+d.path("my cluster/auth/kubeconfig")+"\n")
	expectText(t, d.read("oc.calls"), "get clusterversion")
}

func TestAFailedInstallStartsNoOperator(t *testing.T) {
	d, script := newLocalDesk(t)
	d.fake("openshift-install", fakeInstaller)
	expectText(t, d.run(1, script, "-n", "sdn"), "the installer ended", "installer.log")
	expectText(t, d.read("consumed.yaml"), "networkType: OpenShiftSDN\n")
	if manifest := d.read("my cluster/manifests/cvo-overrides.yaml"); d.read("operator.env") != "" || strings.Count(manifest, "unmanaged") != 1 {
		t.Errorf("the operator ran, or more than it is unmanaged:\n%s", manifest)
	}
}

func TestBadInputStartsNothing(t *testing.T) {
	for want, c := range map[string]struct {
		status     int
		args, file string
	}{
		"CLUSTER_DIR is not set":        {status: 2, args: "-c "},
		"takes sdn or ovn":              {status: 2, args: "-n calico"},
		"-m needs a value":              {status: 2, args: "-m"},
		"unexpected argument":           {status: 2, args: "ovn"},
		"always the one in CLUSTER_DIR": {status: 2, args: "-- --kubeconfig=other"},
		"holds metadata.json":           {status: 1, args: "-w", file: "metadata.json"},
		"names no server":               {status: 1, args: "-w", file: "auth/kubeconfig"},
		"needs a networkType line":      {status: 1, args: "-n ovn", file: "install-config.yaml"},
		"absent is not installed":       {status: 1, args: "-i absent"},
	} {
		d, script := newLocalDesk(t)
		d.fake("openshift-install", "")
		d.fake("oc", "")
		if c.file != "" {
			d.write("my cluster/"+c.file, "")
		}
		expectText(t, d.run(c.status, script, strings.Split(c.args, " ")...), want)
		if ran := d.read("openshift-install.calls") + d.read("oc.calls") + d.read("operator.env"); ran != "" {
			t.Errorf("%s: ran %s", want, ran)
		}
	}
}
