package config_test

import (
	"strings"
	"testing"

	proxyv1alpha1 "k8s.io/kube-proxy/config/v1alpha1"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/config"
)

func TestProxyArgumentsReachTheirFields(t *testing.T) {
	spec := specOf(t, calico+`kubeProxyConfig: {proxyArguments: {
  metrics-port: ["9101"], healthz-port: ["10256"], healthz-bind-address: ["::1"], proxy-mode: [],
  conntrack-min: ["0"], conntrack-max-per-core: ["7"], conntrack-tcp-be-liberal: ["true"],
  conntrack-tcp-timeout-established: [1h], conntrack-tcp-timeout-close-wait: [0s],
  detect-local-mode: [BridgeInterface], pod-bridge-interface: [br0], pod-interface-name-prefix: [veth]}}`)
	var want proxyv1alpha1.KubeProxyConfiguration
	if err := yaml.UnmarshalStrict([]byte(`{apiVersion: kubeproxy.config.k8s.io/v1alpha1, kind: KubeProxyConfiguration,
  bindAddress: 0.0.0.0, clusterCIDR: 10.128.0.0/14, mode: iptables, healthzBindAddress: "[::1]:10256", metricsBindAddress: "0.0.0.0:29102",
  conntrack: {min: 0, maxPerCore: 7, tcpBeLiberal: true, tcpEstablishedTimeout: 1h},
  detectLocalMode: BridgeInterface, detectLocal: {bridgeInterface: br0, interfaceNamePrefix: veth}}`), &want); err != nil {
		t.Fatal(err)
	}
	got, err := config.KubeProxyConfiguration(spec)
	if err != nil {
		t.Fatal(err)
	}
	assertEqual(t, &want, got)
	assertEqual(t, [2]int32{9101, 9102}, [2]int32{config.KubeProxyMetricsPort(spec), config.KubeProxyMetricsPort(specOf(t, calico))})
}

func TestProxyConfigurationFailsOnABadArgument(t *testing.T) {
	_, err := config.KubeProxyConfiguration(specOf(t, calico+"kubeProxyConfig: {proxyArguments: {conntrack-min: ['2147483648']}}"))
	if err == nil || !strings.Contains(err.Error(), "proxyArguments[conntrack-min]") {
		t.Errorf("got error %v", err)
	}
}
