package hack_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	h "github.com/cnoctl/cnoctl/test/harness"
)

// beyondRestricted lists what a pod asks for that the SCC restricted-v2 does not grant.
// Pod Security's level restricted allows a fixed user, group or SELinux level; the SCC takes them from the namespace.
func beyondRestricted(pod corev1.PodSpec) (asks []string) {
	note := func(what string, asked bool) {
		if asked {
			asks = append(asks, what)
		}
	}
	ofPod := ptr.Deref(pod.SecurityContext, corev1.PodSecurityContext{})
	note("a host namespace", pod.HostNetwork || pod.HostPID || pod.HostIPC)
	note("a fixed identity", ofPod.RunAsUser != nil || ofPod.FSGroup != nil || ofPod.SELinuxOptions != nil)
	note("a seccomp profile", ofPod.SeccompProfile != nil && ofPod.SeccompProfile.Type != corev1.SeccompProfileTypeRuntimeDefault)
	for _, v := range pod.Volumes {
		note("volume "+v.Name, v.Secret == nil && v.ConfigMap == nil && v.EmptyDir == nil && v.Projected == nil && v.DownwardAPI == nil)
	}
	for _, c := range slices.Concat(pod.InitContainers, pod.Containers) {
		own := ptr.Deref(c.SecurityContext, corev1.SecurityContext{})
		note("a fixed identity for "+c.Name, own.RunAsUser != nil || own.SELinuxOptions != nil)
		note("privileges for "+c.Name, ptr.Deref(own.Privileged, false) || ptr.Deref(own.AllowPrivilegeEscalation, false))
		note("capabilities for "+c.Name, own.Capabilities != nil && len(own.Capabilities.Add) > 0)
		note("a host port for "+c.Name, slices.ContainsFunc(c.Ports, func(p corev1.ContainerPort) bool { return p.HostPort != 0 }))
	}
	return asks
}

func podIn(t *testing.T, manifest string) corev1.PodSpec {
	t.Helper()
	text, err := os.ReadFile(inRepository(t, manifest))
	h.Must(t, err)
	for document := range strings.SplitSeq(string(text), "\n---\n") {
		if strings.Contains(document, "\nkind: Deployment\n") {
			var found appsv1.Deployment
			h.Must(t, yaml.Unmarshal([]byte(document), &found))
			return found.Spec.Template.Spec
		}
	}
	t.Fatalf("%s has no Deployment", manifest)
	return corev1.PodSpec{}
}

func TestPodsBesideTheStockOperatorNeedOnlyTheDefaultSCC(t *testing.T) {
	// The operator runs on the host's network, in a namespace that is exempt from SCCs.
	for manifest, restricted := range map[string]bool{
		"manifests/drive-stock/runner.yaml":  true,
		"manifests/addons/operator.yaml":     true,
		"manifests/operator/deployment.yaml": false,
	} {
		if asks := beyondRestricted(podIn(t, manifest)); (len(asks) == 0) != restricted {
			t.Errorf("%s asks for %q", manifest, asks)
		}
	}
}
