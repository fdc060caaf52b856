//go:build image

// Package image_test runs the release in dist/ as an administrator would: its program, its manifests, and their pods
// in the files of its image, which skopeo and umoci unpack.
package image_test

import (
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	h "github.com/cnoctl/cnoctl/test/harness"
)

const pushed = "example.test/me/cno"

var suite h.Suite

func TestMain(m *testing.M) {
	if os.Getuid() != 0 {
		fmt.Fprintln(os.Stderr, "Running the image as other users needs root.")
		os.Exit(1)
	}
	suite.Main(m)
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	return h.Launch(t, nil, program, args...).Wait().Expect(0).Stdout
}

func only(t *testing.T, pattern string) string {
	t.Helper()
	found, err := filepath.Glob(pattern)
	if err != nil || len(found) != 1 {
		t.Fatalf("%s matches %q: %v; run make test-image", pattern, found, err)
	}
	return found[0]
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	h.Must(t, err)
	return string(text)
}

// unpackArchive returns the folder of the administrator's archive.
func unpackArchive(t *testing.T) string {
	dir := t.TempDir()
	run(t, "tar", "-C", dir, "-xf", only(t, "../../dist/*_linux_*.tar.gz"))
	return only(t, dir+"/*")
}

// deploy points one of the archive's kustomizations at the pushed image, and applies it.
func deploy(t *testing.T, archive, name string) {
	dir := filepath.Join(archive, "manifests", name)
	file := filepath.Join(dir, "kustomization.yaml")
	h.Must(t, os.WriteFile(file, []byte(strings.Replace(read(t, file), "newName: localhost/cluster-network-operator", "newName: "+pushed, 1)), 0o600))
	run(t, "kubectl", "--kubeconfig", suite.Server(t).Kubeconfig, "--cache-dir", t.TempDir(), "apply", "--server-side", "--force-conflicts", "-k", dir)
}

// container is a fresh copy of the image's files, and what a runtime would start in them.
type container struct {
	t    *testing.T
	root string

	User                 string
	Env, Entrypoint, Cmd []string
}

func newContainer(t *testing.T) *container {
	dir := t.TempDir()
	image := filepath.Join(dir, "layout") + ":copy"
	run(t, "skopeo", "copy", "oci-archive:"+only(t, "../../dist/*_image.tar"), "oci:"+image)
	run(t, "umoci", "unpack", "--image", image, filepath.Join(dir, "bundle"))
	c := h.Decode[struct{ Config container }](t, run(t, "skopeo", "inspect", "--config", "oci:"+image)).Config
	c.t, c.root = t, filepath.Join(dir, "bundle", "rootfs")
	return &c
}

func (c *container) write(name, text string) {
	path := filepath.Join(c.root, name)
	h.Must(c.t, os.MkdirAll(filepath.Dir(path), 0o755))
	h.Must(c.t, os.WriteFile(path, []byte(text), 0o644))
}

// join gives the container what the kubelet gives a pod: its variables, a token and the API server's address.
func (c *container) join(w *h.World, namespace string, pod corev1.PodSpec) {
	// The manifests ask for a read-only root, and this is the one folder that a pod's user could write.
	h.Must(c.t, os.Chmod(filepath.Join(c.root, "tmp"), 0o555))
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: pod.ServiceAccountName}}
	request := &authenticationv1.TokenRequest{}
	h.Must(c.t, w.Client.SubResource("token").Create(c.t.Context(), account, request))
	config := suite.Server(c.t).Config
	const secrets = "/var/run/secrets/kubernetes.io/serviceaccount/"
	c.write(secrets+"token", request.Status.Token)
	c.write(secrets+"ca.crt", string(config.CAData))
	c.write(secrets+"namespace", namespace)
	for _, variable := range pod.Containers[0].Env {
		c.Env = append(c.Env, variable.Name+"="+variable.Value)
	}
	c.Env = slices.Concat(c.Env, []string{"POD_NAME=pod-0"}, addressVariables(c.t, config.Host))
}

func addressVariables(t *testing.T, address string) []string {
	server, err := url.Parse(address)
	h.Must(t, err)
	return []string{"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port()}
}

// start runs a command as the container's user, with nothing of this machine's files or environment.
func (c *container) start(command ...string) *h.Running {
	chroot, err := exec.LookPath("chroot")
	h.Must(c.t, err)
	return h.Launch(c.t, nil, "env", slices.Concat([]string{"-i"}, c.Env, []string{chroot, "--userspec=" + c.User, "--groups=", c.root}, command)...)
}

// serve is start for the operator, whose ports move to loopback. Its log is shown if the test fails.
func (c *container) serve(command ...string) *h.Running {
	running := c.start(append(command, "--metrics-bind-address="+h.FreeAddress(c.t), "--health-probe-bind-address="+h.FreeAddress(c.t))...)
	c.t.Cleanup(func() {
		if c.t.Failed() {
			c.t.Log(running.Stderr.String())
		}
	})
	return running
}
