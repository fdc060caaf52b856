//go:build image

package image_test

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func commandOf(pod corev1.PodSpec) []string {
	return slices.Concat(pod.Containers[0].Command, pod.Containers[0].Args)
}

func TestTheRunnerCarriesAChangeThrough(t *testing.T) {
	for name, c := range map[string]struct {
		uid     string
		command func(*container, corev1.PodSpec) []string
	}{
		"from the entry point as the image's user": {"65534", func(c *container, _ corev1.PodSpec) []string {
			return slices.Concat(c.Entrypoint, c.Cmd, []string{"--drive-stock"})
		}},
		"from the manifests as a user that OpenShift picks": {"1000680000", func(c *container, pod corev1.PodSpec) []string {
			c.User = "1000680000:0"
			return commandOf(pod)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := suite.NewAlone(t, h.Options{Cluster: sandbox.Options{StockModel: true, Masters: 1, Workers: 1}, Uninstalled: true})
			w.AwaitModel()
			archive, runner := unpackArchive(t), newContainer(t)
			deploy(t, archive, "drive-stock")
			pod := h.Get[appsv1.Deployment](w, "cnoctl", "cnoctl-runner").Spec.Template.Spec
			h.Equal(t, "the image", pod.Containers[0].Image, pushed+":latest")
			runner.join(w, "cnoctl", pod)
			running := runner.serve(c.command(runner, pod)...)
			w.Eventually("the pod takes the lease", func() bool { return h.Find[coordinationv1.Lease](w, h.Namespace, "cnoctl-runner") != nil })
			h.Contains(t, read(t, fmt.Sprintf("/proc/%d/status", running.Pid())), "Uid:\t"+c.uid+"\t", "CapEff:\t0000000000000000")

			// The image has no files of time zones.
			run(t, filepath.Join(archive, "cnoctl"), "--kubeconfig", w.CLIProxy.Kubeconfig, "ipsec", "enable", "--yes", "--wait=false",
				"--window", "Mon-Sun 00:00-24:00 Asia/Tokyo")
			w.AwaitWorkflow("IPsecEnable", "Succeeded")
			w.ExpectReboots(3)
			running.Interrupt()
			running.Wait().Expect(0)
		})
	}
}

func TestTheOperatorInstallsANetworkAndItsPodsFindTheirCommands(t *testing.T) {
	w := suite.NewAlone(t, h.Options{Uninstalled: true})
	archive, operator := unpackArchive(t), newContainer(t)
	deploy(t, archive, "operator")
	pod := h.Get[appsv1.Deployment](w, h.Namespace, "network-operator").Spec.Template.Spec
	operator.join(w, h.Namespace, pod)
	// Before there is a pod network, only the node's file leads to the API server.
	operator.Env = append(operator.Env, addressVariables(t, "https://"+h.FreeAddress(t))...)
	operator.write("/etc/kubernetes/apiserver-url.env", strings.Join(addressVariables(t, suite.Server(t).Config.Host), "\n"))
	probed := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: h.Namespace, Name: "mtu"}, Data: map[string]string{"mtu": "1500"}}
	h.Must(t, w.Client.Delete(t.Context(), probed))
	operator.serve(commandOf(pod)...)

	var jobs batchv1.JobList
	w.Eventually("the MTU prober is asked for", func() bool { return w.Client.List(t.Context(), &jobs) == nil && len(jobs.Items) > 0 })
	h.Must(t, w.Client.Create(t.Context(), probed))
	w.AwaitCondition("Available", "True")
	authorities := read(t, filepath.Join(operator.root, "etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"))
	w.Eventually("the image's CAs are the cluster's", func() bool {
		bundle := h.Find[corev1.ConfigMap](w, "openshift-config-managed", "trusted-ca-bundle")
		return bundle != nil && bundle.Data["ca-bundle.crt"] == authorities
	})

	deploy(t, archive, "addons")
	const diagnostics = "openshift-network-diagnostics"
	for _, pod := range []corev1.PodSpec{
		jobs.Items[0].Spec.Template.Spec,
		h.Get[appsv1.Deployment](w, diagnostics, "network-check-source").Spec.Template.Spec,
		h.Get[appsv1.DaemonSet](w, diagnostics, "network-check-target").Spec.Template.Spec,
		h.Get[appsv1.Deployment](w, "cluster-network-addons", "network-addons-operator").Spec.Template.Spec,
	} {
		h.Equal(t, "the image", pod.Containers[0].Image, pushed+":latest")
		operator.start(append(commandOf(pod), "--help")...).Wait().Expect(0, "cluster-network-operator "+commandOf(pod)[1])
	}
	// The pods of check plugin look for cnoctl in PATH. It needs /tmp, and their root is writable.
	probe := newContainer(t)
	probe.User = "1000680000:0"
	probe.start("cnoctl", "check", "plugin", "probes", "serve", "--help").Wait().Expect(0, "--listen")
}

func TestEveryModuleInAProgramHasItsLicenceBesideIt(t *testing.T) {
	archive, root := unpackArchive(t), newContainer(t).root
	for programs, licenses := range map[string]string{archive: archive + "/licenses", root + "/usr/bin": root + "/licenses"} {
		for _, name := range []string{"cnoctl", "cluster-network-operator", "cluster-network-renderer"} {
			info, err := buildinfo.ReadFile(filepath.Join(programs, name))
			h.Must(t, err)
			folders := []string{info.GoVersion}
			for _, module := range info.Deps {
				folders = append(folders, module.Path+"@"+module.Version)
			}
			for _, folder := range folders {
				entries, _ := os.ReadDir(filepath.Join(licenses, folder))
				if !slices.ContainsFunc(entries, func(e os.DirEntry) bool { return strings.HasPrefix(strings.ToUpper(e.Name()), "LICEN") }) {
					t.Errorf("%s links %s, which has no licence in %s", name, folder, licenses)
				}
			}
		}
	}
}
