package render_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/render"
)

const allAddons = "multus: {}, linuxBridge: {}, ovs: {}, kubeMacPool: {}, nmstate: {}"

func addons(t *testing.T, fields string, openShift bool) rendered {
	t.Helper()
	var spec render.AddonsSpec
	must(t, yaml.UnmarshalStrict([]byte("{"+fields+"}"), &spec))
	all, err := render.Addons(api.Defaulted(&spec, nil, api.RangeWith("ab", "cd")),
		render.AddonFacts{Images: render.AddonImagesFrom(testImage), OpenShift: openShift, SecurityContextConstraints: openShift})
	must(t, err)
	return all
}

func TestEachAddonRunsItsOwnImageUnderThePullPolicy(t *testing.T) {
	for field, want := range map[string][]string{
		"multus":      {"multus multus"},
		"linuxBridge": {"kube-cni-linux-bridge-plugin linux_bridge", "bridge-marker linux_bridge_marker"},
		"ovs":         {"ovs-cni-amd64 ovs_cni"},
		"kubeMacPool": {"kubemacpool-cert-manager kubemacpool", "kubemacpool-mac-controller-manager kubemacpool"},
		"nmstate":     {"nmstate-handler nmstate_handler", "nmstate-cert-manager nmstate_handler", "nmstate-webhook nmstate_handler"},
	} {
		all := addons(t, field+": {}, imagePullPolicy: Never", false)
		var got []string
		for _, name := range all.workloads().names() {
			pod := all.template(t, name).Spec
			all.ofKind("ServiceAccount").named(t, pod.ServiceAccountName)
			for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
				got = append(got, name+" "+strings.TrimSuffix(strings.TrimPrefix(c.Image, "example.test/"), ":1"))
				if c.ImagePullPolicy != corev1.PullNever {
					t.Errorf("%s pulls %s", c.Name, c.ImagePullPolicy)
				}
			}
		}
		if got = slices.Compact(got); !slices.Equal(got, want) {
			t.Errorf("%s runs %q, want %q", field, got, want)
		}
	}
}

func TestOnOpenShiftEachAddonDaemonSetIsConfinedAndNoNameIsTheNetworks(t *testing.T) {
	all := addons(t, allAddons, true)
	var got []string
	for _, name := range all.ofKind("DaemonSet").names() {
		scc := all.ofKind("SecurityContextConstraints").named(t, all.template(t, name).Annotations["openshift.io/required-scc"])
		all.ofKind("RoleBinding").named(t, scc.GetName()+"-scc-use")
		got = append(got, fmt.Sprintf("%s %v %v %v", name, scc.Object["allowPrivilegedContainer"], scc.Object["allowHostNetwork"], scc.Object["allowHostDirVolumePlugin"]))
	}
	want := []string{"kube-cni-linux-bridge-plugin true false true", "bridge-marker false true false", "ovs-cni-amd64 true true true", "nmstate-handler true true true"}
	if !slices.Equal(got, want) {
		t.Errorf("privileged, host network, host paths: got %q, want %q", got, want)
	}
	if plain := addons(t, allAddons, false).ofKind("SecurityContextConstraints"); len(plain) > 0 {
		t.Errorf("plain Kubernetes gets %v", plain.names())
	}
	seen := map[string]bool{}
	for _, o := range slices.Concat(all, objects(t, everything(t), facts())) {
		key := id(o.GetKind(), o.GetNamespace(), o.GetName())
		if seen[key] {
			t.Errorf("%s is rendered twice", key)
		}
		seen[key] = true
	}
}

func TestEachAddonHookReachesAPodThatServesIt(t *testing.T) {
	all := addons(t, allAddons, false)
	for configuration, server := range map[string]string{"kubemacpool-mutator": "kubemacpool-mac-controller-manager", "nmstate": "nmstate-webhook"} {
		hooks, _, _ := unstructured.NestedSlice(all.ofKind("MutatingWebhookConfiguration").named(t, configuration).Object, "webhooks")
		for _, hook := range hooks {
			name, _, _ := unstructured.NestedString(hook.(map[string]any), "clientConfig", "service", "name")
			selector, _, _ := unstructured.NestedStringMap(all.ofKind("Service").named(t, name).Object, "spec", "selector")
			selected := slices.DeleteFunc(all.workloads().names(), func(workload string) bool {
				for key, value := range selector {
					if all.template(t, workload).Labels[key] != value {
						return true
					}
				}
				return false
			})
			if !slices.Equal(selected, []string{server}) {
				t.Errorf("Service %s leads to %q", name, selected)
			}
		}
	}
}

func TestAGivenPlacementReplacesItsDefaultWhole(t *testing.T) {
	all := addons(t, allAddons+", placementConfiguration: {workloads: {nodeSelector: {vm: 'yes'}}}", false)
	if pod := all.template(t, "multus").Spec; len(pod.NodeSelector) != 1 || pod.NodeSelector["vm"] != "yes" || len(pod.Tolerations) > 0 {
		t.Errorf("a DaemonSet is placed by %v and %v", pod.NodeSelector, pod.Tolerations)
	}
	if pod := all.template(t, "nmstate-webhook").Spec; pod.NodeSelector["vm"] != "" || pod.Affinity == nil {
		t.Errorf("a Deployment is placed by %v and %v", pod.NodeSelector, pod.Affinity)
	}
}

func TestTheTLSProfileReachesKubeMacPoolInGosNames(t *testing.T) {
	for profile, want := range map[string]string{
		"null": "--tls-min-version=VersionTLS13",
		"{type: Custom, custom: {minTLSVersion: VersionTLS11, ciphers: [ECDHE-RSA-CHACHA20-POLY1305, ECDHE-ECDSA-AES128-GCM-SHA256, AES256-SHA, DES-CBC3-SHA, DHE-RSA-AES128-SHA, TLS_AES_128_GCM_SHA256]}}": "" +
			"--tls-min-version=VersionTLS11 --tls-cipher-suites=TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256," +
			"TLS_RSA_WITH_3DES_EDE_CBC_SHA,TLS_RSA_WITH_AES_256_CBC_SHA",
	} {
		pod := addons(t, "kubeMacPool: {}, tlsSecurityProfile: "+profile, false).template(t, "kubemacpool-mac-controller-manager").Spec
		if got := strings.Join(pod.Containers[0].Args, " "); !strings.HasSuffix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheBridgeInstallerKeepsTheHostsOwnPluginAndChecksItsCopy(t *testing.T) {
	const from, to = "/usr/src/github.com/containernetworking/plugins/bin/", "/opt/cni/bin/"
	pod := newPod(t, addons(t, "linuxBridge: {}", true), "cni-plugins")
	for _, tool := range []string{"ln", "sha256sum"} {
		path, err := exec.LookPath(tool)
		must(t, err)
		must(t, os.Symlink(path, pod.root+"/bin/"+tool))
	}
	pod.write(to+"tuning", "the host's")
	for _, build := range []string{"first", "second"} {
		pod.write(from+"bridge", build)
		pod.write(from+"bridge.checksum", fmt.Sprintf("%x  bridge\n", sha256.Sum256([]byte(build))))
		pod.run()
		bridge, _ := os.Readlink(pod.root + to + "bridge")
		tuning, _ := os.Readlink(pod.root + to + "cnv-tuning")
		got := []string{pod.read(to + "cnv-bridge"), bridge, pod.read(to + "tuning"), tuning}
		if want := []string{build, "/var/lib/cni/bin/cnv-bridge", "the host's", "/var/lib/cni/bin/tuning"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	pod.write(from+"bridge", "damaged")
	pod.fails(pod.entrypoint(), "checksum")
	if got := pod.read(to + "cnv-bridge"); got != "second" {
		t.Errorf("the host now runs %q", got)
	}
}

func TestTheOVSInstallerCopiesEveryPlugin(t *testing.T) {
	pod := newPod(t, addons(t, "ovs: {}", false), "ovs-cni-plugin")
	argv, plugins := pod.entrypoint(), []string{"/ovs", "/ovs-mirror-producer", "/ovs-mirror-consumer"}
	for i := len(pod.container.Command); i < len(argv); i++ {
		argv[i] = pod.root + argv[i]
	}
	for _, plugin := range plugins {
		pod.write(plugin, plugin)
	}
	must(t, exec.CommandContext(t.Context(), argv[0], argv[1:]...).Run())
	for _, plugin := range plugins {
		if got := pod.read("/host/opt/cni/bin" + plugin); got != plugin {
			t.Errorf("%s holds %q", plugin, got)
		}
	}
}
