package hack_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/render"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const pushed = "example.test/me/cno"

// deploy applies the manifests as a user would, with the place of the image filled in.
func deploy(d *desk) {
	d.t.Helper()
	h.Must(d.t, os.CopyFS(d.path("manifests"), os.DirFS(inRepository(d.t, "manifests/operator"))))
	d.write("manifests/kustomization.yaml", strings.Replace(d.read("manifests/kustomization.yaml"),
		"newName: localhost/cluster-network-operator", "newName: "+pushed, 1))
	d.run(0, "kubectl", "--kubeconfig", suite.Server(d.t).Kubeconfig, "apply", "--server-side", "--force-conflicts", "--validate=strict", "-k", "manifests")
}

func deployment(t *testing.T, w *h.World, namespace, name string) *appsv1.Deployment {
	t.Helper()
	found := &appsv1.Deployment{}
	h.Must(t, w.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, found))
	return found
}

func deployed(t *testing.T, w *h.World) *appsv1.Deployment {
	t.Helper()
	return deployment(t, w, "openshift-network-operator", "network-operator")
}

func TestTheManifestsRunTheOperator(t *testing.T) {
	w, d := suite.New(t, h.Options{Uninstalled: true}), newDesk(t)
	deploy(d)
	container := deployed(t, w).Spec.Template.Spec.Containers[0]

	images := render.ImagesFrom(func(name string) string {
		i := slices.IndexFunc(container.Env, func(v corev1.EnvVar) bool { return v.Name == name })
		if i < 0 {
			t.Fatalf("the Deployment does not set %s", name)
		}
		return container.Env[i].Value
	})
	want := render.ImagesFrom(func(name string) string { return map[string]string{"NETWORK_OPERATOR_IMAGE": container.Image}[name] })
	if container.Image != pushed+":latest" || images != want {
		t.Errorf("runs %s with %+v, want %s with %+v", container.Image, images, pushed, want)
	}

	// The image has no shell, so the program itself reads the host's file.
	h.Equal(t, "the command", container.Command, []string{"/usr/bin/cluster-network-operator"})
	const hostFile = "/etc/kubernetes/apiserver-url.env"
	flags := strings.Replace(strings.Join(container.Args, " "), hostFile, d.path("url.env"), 1)
	args := append(strings.Fields(flags), "--dry-run", "--kubeconfig", suite.Server(t).Kubeconfig)
	program, unserved := suite.Program(t, "cluster-network-operator"), h.FreeAddress(t)
	expectText(t, d.run(1, program, args...), "url.env")
	host, port, _ := strings.Cut(unserved, ":")
	d.write("url.env", "KUBERNETES_SERVICE_HOST='"+host+"'\nKUBERNETES_SERVICE_PORT='"+port+"'\n")
	expectText(t, d.run(1, program, args...), unserved)
}

func TestTheOperatorIsNoAdministrator(t *testing.T) {
	w := suite.New(t, h.Options{Uninstalled: true})
	c, err := client.New(w.OperatorProxy.Config, client.Options{})
	h.Must(t, err)
	lacked := []access.Rule{
		{Verbs: []string{"delete"}, Resource: "nodes"},
		{Verbs: []string{"delete"}, Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions"},
	}
	missing, err := access.Missing(t.Context(), c, slices.Concat(access.Operator(), lacked))
	h.Must(t, err)
	if want := []string{"delete on " + lacked[0].Object(), "delete on " + lacked[1].Object()}; !slices.Equal(missing, want) {
		t.Errorf("the operator lacks %q, want %q", missing, want)
	}
}
