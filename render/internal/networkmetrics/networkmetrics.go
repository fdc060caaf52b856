// Package networkmetrics renders the daemon that tells Prometheus which network
// each pod interface is on.
package networkmetrics

import (
	"slices"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const (
	namespace, name = names.MultusNamespace, "network-metrics-daemon"
	scrapePort      = 8443
)

// Objects returns the daemon wherever Multus runs.
func Objects(in operand.Input) ([]operand.Object, error) {
	if !in.Multus() {
		return nil, nil
	}
	account := operand.Account{Namespace: namespace, Name: "metrics-daemon-sa"}
	role := operand.ClusterRole("metrics-daemon-role", append(operand.MetricsRules(),
		operand.Read().On("", "pods"), operand.Read().On("k8s.cni.cncf.io", "network-attachment-definitions"))...)
	metrics := operand.Metrics{
		Namespace: namespace, App: name,
		Service: "network-metrics-service", Monitor: "monitor-network", Secret: "metrics-daemon-secret",
		Ports: []operand.MetricsPort{{Name: "metrics", Sidecar: "kube-rbac-proxy", Public: scrapePort, Private: 9091, AboutOtherPods: true}},
	}
	daemon := operand.Container{
		Name:     name,
		Image:    in.Images.NetworkMetrics,
		Command:  []string{"/usr/bin/network-metrics"},
		NodeFlag: "--node-name",
		CPU:      "10m", Memory: "100Mi",
	}
	daemonSet := operand.Workload{
		Namespace: namespace, Name: name, App: name,
		ServiceAccount: account.Name,
		Version:        in.ReleaseVersion,
		PodNetwork:     true, NonCritical: true,
		Avoid:          []string{operand.DPUHost, operand.DPU},
		MaxUnavailable: "33%",
		Containers:     append([]operand.Container{daemon}, metrics.Sidecars(in)...),
	}.DaemonSet()
	daemonSet.Spec.Template.Spec.PriorityClassName = "openshift-user-critical"
	operand.RunAsNobody(&daemonSet.Spec.Template.Spec)
	return slices.Concat(account.Objects(), metrics.Objects(), []operand.Object{
		role, operand.ClusterRoleBinding("metrics-daemon-sa-rolebinding", role.Name, account.Subject()),
		operand.Allow(namespace, "network-metrics", name, scrapePort), daemonSet,
	}), nil
}
