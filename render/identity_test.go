package render_test

import (
	"encoding/json"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render"
)

func identityOn(f *render.Facts) { f.NodeIdentity = true }

// identityPod runs one of node identity's servers, from an image whose help lists these flags.
func identityPod(t *testing.T, all rendered, container, help string) *fakePod {
	t.Helper()
	own := slices.DeleteFunc(slices.Clone(all), func(o *unstructured.Unstructured) bool { return o.GetNamespace() != names.NodeIdentityNamespace })
	pod := newPod(t, own, container)
	pod.fake("ovnkube-identity", `[[ $1 != --help ]] || echo "`+help+`"`)
	return pod
}

func TestTheIdentityWebhookWaitsUntilItCanBeServed(t *testing.T) {
	for state := range 8 {
		hasCA, bootstrapped, up := state&1 != 0, state&2 != 0, state&4 != 0
		all := objects(t, specWith(t), facts(identityOn, func(f *render.Facts) {
			f.BootstrapComplete = bootstrapped
			f.RolledOut = map[string]bool{"openshift-network-node-identity/network-node-identity": up}
			if hasCA {
				f.NodeIdentityCA = "the CA"
			}
		}))
		_, waits := all.named(t, names.NodeIdentityWebhook).GetAnnotations()[names.CreateWaitAnnotation]
		if waits == (hasCA && bootstrapped && up) {
			t.Errorf("CA %t, bootstrap complete %t, rolled out %t: create-wait is %t", hasCA, bootstrapped, up, waits)
		}
	}
}

func TestTheIdentityWebhookItsServerAndItsCertificateAgree(t *testing.T) {
	for patch, c := range map[string]struct{ host, urls string }{
		"":                               {"127.0.0.1", "https://127.0.0.1:9743/node https://127.0.0.1:9743/pod"},
		`serviceNetwork: ["fd02::/112"]`: {"::1", "https://[::1]:9743/node https://[::1]:9743/pod"},
		"defaultNetwork: {type: Calico}": {"127.0.0.1", "https://127.0.0.1:9743/pod"},
	} {
		all := objects(t, specWith(t, patch), facts(identityOn, func(f *render.Facts) { f.NodeIdentityCA = "the CA" }))
		var configuration admissionv1.ValidatingWebhookConfiguration
		must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(all.named(t, names.NodeIdentityWebhook).Object, &configuration))
		var urls []string
		for _, hook := range configuration.Webhooks {
			if urls = append(urls, *hook.ClientConfig.URL); string(hook.ClientConfig.CABundle) != "the CA" {
				t.Errorf("%s trusts %q", hook.Name, hook.ClientConfig.CABundle)
			}
		}
		name, _, err := unstructured.NestedString(all.ofKind("OperatorPKI").named(t, names.NodeIdentity).Object, "spec", "targetCert", "commonName")
		must(t, err)
		if strings.Join(urls, " ") != c.urls || name != c.host {
			t.Errorf("%s: calls %q with a certificate for %q", patch, urls, name)
		}
		wantArgs(t, identityPod(t, all, "webhook", "").run().lastCall("ovnkube-identity"), "--webhook-host="+c.host, "--webhook-port=9743")
	}
}

func TestIdentityServersKnowEveryFlagAndFindTheirFiles(t *testing.T) {
	var known struct{ IdentityFlags map[string]string }
	text, err := os.ReadFile("testdata/ovnkube-options.json")
	must(t, err)
	must(t, json.Unmarshal(text, &known))
	all := objects(t, specWith(t), facts(identityOn))
	for _, container := range []string{"webhook", "approver"} {
		pod := identityPod(t, all, container, "")
		pod.write("/env/_master", "LOGLEVEL=7")
		args := pod.run().lastCall("ovnkube-identity")
		wantArgs(t, args, "--loglevel=7", "--k8s-apiserver=https://api-int.example.test:6443")
		for _, arg := range args {
			name, value, _ := strings.Cut(strings.TrimPrefix(arg, "--"), "=")
			if known.IdentityFlags[name] == "" || strings.HasSuffix(name, "-conditions") && !strings.Contains(pod.read(value), `"system:multus"`) {
				t.Errorf("%s would exit on %s", container, arg)
			}
		}
	}
	wantArgs(t, identityPod(t, all, "webhook", "--enable-interconnect").run().lastCall("ovnkube-identity"), "--enable-interconnect")
}

func TestWithIdentityOnlyNodeCertificatesHoldTheNodesRoles(t *testing.T) {
	bindings := map[string]bool{}
	for on, want := range map[bool]string{false: names.OVNNodeServiceAccount, true: "system:ovn-nodes"} {
		all := objects(t, specWith(t), facts(func(f *render.Facts) { f.NodeIdentity = on }))
		for _, o := range all.ofKind("RoleBinding", "ClusterRoleBinding") {
			var binding rbacv1.RoleBinding
			must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &binding))
			if binding.RoleRef.Name != "openshift-ovn-kubernetes-node-limited" {
				continue
			}
			if bindings[binding.Kind+" "+binding.Name] = true; len(binding.Subjects) != 1 || binding.Subjects[0].Name != want {
				t.Errorf("identity %t: %s binds %v", on, binding.Name, binding.Subjects)
			}
		}
		bootstraps := slices.Contains(ovnkubeArgs(t, all, nodeContainer), "--bootstrap-kubeconfig=/var/lib/kubelet/kubeconfig")
		if served := slices.Contains(all.workloads().names(), names.NodeIdentity); bootstraps != on || served != on {
			t.Errorf("identity %t: ovnkube asks for a certificate: %t, the servers run: %t", on, bootstraps, served)
		}
	}
	if len(bindings) != 4 {
		t.Errorf("want two bindings each way that can stand together, got %v", bindings)
	}
}

func TestWithIdentityScriptsCallTheAPIAsTheirNode(t *testing.T) {
	const file = "/ovnkube-node-certs/ovnkube-client-current.pem"
	all := objects(t, specWith(t, ovn("ipsecConfig: {mode: Full}")), facts(identityOn, onAzure))
	wantArgs(t, ovnkubeArgs(t, all, nodeContainer), "--cert-dir=/etc/ovn/ovnkube-node-certs")

	keys := withSigner(newPod(t, all, "ovn-keys"), "1825")
	keys.fails(keys.entrypoint(), "no certificate on this node")
	keys.write("/etc/ovn"+file, "certificate and key")
	if keys.run(); len(keys.calls("kubectl")) != 2 {
		t.Errorf("kubectl ran as %q", keys.calls("kubectl"))
	}
	for _, call := range keys.calls("kubectl") {
		wantArgs(t, call, "--client-certificate=/etc/ovn"+file, "--server=https://api-int.example.test:6443")
	}

	icmp := newPod(t, all, "drop-icmp")
	icmp.fake("sleep", stayUp)
	icmp.runAndStop()
	wantArgs(t, icmp.lastCall("kubectl"), "--client-key=/etc/ovn"+file)
}

// onHost returns the host's name for a path in a container, or "" if the path is not the host's.
func onHost(c corev1.Container, pod corev1.PodSpec, file string) (host string) {
	deepest := ""
	for _, m := range c.VolumeMounts {
		rest, within := strings.CutPrefix(file+"/", m.MountPath+"/")
		if !within || len(m.MountPath) < len(deepest) {
			continue
		}
		deepest, host = m.MountPath, ""
		if v := pod.Volumes[slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == m.Name })]; v.HostPath != nil {
			host = path.Join(v.HostPath.Path, m.SubPath, rest)
		}
	}
	return host
}

// The current certificate is an absolute link, in the terms of the container that wrote it.
func TestWhoeverReadsANodesCertificateSeesItWhereOVNKubeDoes(t *testing.T) {
	const dir = "/etc/ovn/ovnkube-node-certs"
	all := objects(t, everything(t), facts(identityOn, onAzure))
	writer, writersPod := all.container(t, nodeContainer)
	wantArgs(t, writer.Args, "--cert-dir="+dir)
	stored := onHost(writer, writersPod, dir)

	var readers []string
	for _, workload := range all.workloads().names() {
		pod := all.template(t, workload).Spec
		for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
			if !strings.Contains(c.String(), "-current.pem") {
				continue
			}
			if readers = append(readers, c.Name); stored == "" || onHost(c, pod, dir) != stored {
				t.Errorf("in %s the link leads to the host's %q, and the certificate is in %q", c.Name, onHost(c, pod, dir), stored)
			}
		}
	}
	wantArgs(t, readers, "ovn-keys", "drop-icmp")
}
