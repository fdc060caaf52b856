// Package kubeproxy renders the standalone kube-proxy.
package kubeproxy

import (
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const namespace, app = names.KubeProxyNamespace, "kube-proxy"

// Objects returns kube-proxy if the spec deploys it.
func Objects(in operand.Input) ([]operand.Object, error) {
	if !ptr.Deref(in.Spec.DeployKubeProxy, false) {
		return nil, nil
	}
	configuration, err := config.KubeProxyConfiguration(in.Spec)
	if err != nil {
		return nil, err
	}
	data, err := operand.ProxyConfigData(configuration)
	if err != nil {
		return nil, err
	}
	health, err := netip.ParseAddrPort(configuration.HealthzBindAddress)
	if err != nil {
		return nil, fmt.Errorf("healthzBindAddress: %w", err)
	}
	metrics := operand.Metrics{
		Namespace: namespace, App: app,
		Service: names.KubeProxy, Monitor: "monitor-kube-proxy", Secret: "kube-proxy-metrics-certs",
		Ports: []operand.MetricsPort{{Name: "metrics", Sidecar: "kube-rbac-proxy", Public: config.KubeProxyMetricsPort(in.Spec), Private: 29102}},
	}
	daemonSet := operand.Workload{
		Namespace: namespace, Name: names.KubeProxy, App: app,
		ServiceAccount: account().Name,
		Version:        in.ReleaseVersion,
		MaxUnavailable: "33%",
		ReadAtStart:    []map[string]string{data},
		Containers:     append([]operand.Container{proxy(in, health)}, metrics.Sidecars(in)...),
	}.DaemonSet()
	return slices.Concat(
		[]operand.Object{operand.NamedNamespace(namespace), operand.DefaultDeny(namespace), operand.ConfigMap(namespace, names.KubeProxyConfig, data), daemonSet},
		account().Objects(), metrics.Objects(), operand.PrometheusAccess(namespace),
	), nil
}

func proxy(in operand.Input, health netip.AddrPort) operand.Container {
	check := &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(int32(health.Port()))}
	if !health.Addr().IsUnspecified() {
		check.Host = health.Addr().String()
	}
	probe := &corev1.Probe{ProbeHandler: corev1.ProbeHandler{HTTPGet: check}}
	return operand.Container{
		Name:     app,
		Image:    in.Images.KubeProxy,
		Command:  []string{"/usr/bin/kube-proxy"},
		Args:     []string{"--config=/config/" + names.KubeProxyConfigKey},
		NodeFlag: "--hostname-override",
		Env:      in.APIServerEnv(),
		CPU:      "100m", Memory: "200Mi",
		Privileged: true,
		Readiness:  probe, Liveness: probe,
		Mounts: []operand.Mount{
			operand.ConfigMapAt(names.KubeProxyConfig, "/config"),
			// The image's iptables programs run the host's.
			operand.HostPath("/", "/host").ReadOnly().FollowingHost(),
		},
	}
}

func account() operand.Account {
	read := operand.Read()
	return operand.Account{
		Namespace: namespace, Name: names.KubeProxy, Role: names.KubeProxy,
		ClusterRules: append(operand.MetricsRules(),
			read.On("", "namespaces", "nodes", "pods", "services", "endpoints"),
			read.On("discovery.k8s.io", "endpointslices"),
			read.On("networking.k8s.io", "servicecidrs"),
			operand.EventsRule(),
		),
	}
}
