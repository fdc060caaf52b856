package sdn

import (
	"fmt"
	"slices"

	networkv1 "github.com/openshift/api/network/v1"
	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const (
	nodeScripts, proxyConfig = names.SDNNode + "-scripts", "sdn-config"
	// cniFile is written once the node can take pods.
	cniFile = "/etc/cni/net.d/80-openshift-network.conf"
)

func node(in operand.Input) ([]operand.Object, error) {
	scripts, err := operand.Scripts(namespace, nodeScripts, scriptFiles, "node.sh")
	if err != nil {
		return nil, err
	}
	proxy, err := config.SDNProxyConfiguration(in.Spec)
	if err != nil {
		return nil, err
	}
	proxyData, err := operand.ProxyConfigData(proxy)
	if err != nil {
		return nil, err
	}
	metrics := operand.Metrics{
		Namespace: namespace, App: names.SDNNode, Service: names.SDNNode, Monitor: "monitor-sdn", Secret: "sdn-metrics-certs",
		Ports: []operand.MetricsPort{{Name: "metrics", Sidecar: "kube-rbac-proxy", Public: 9101, Private: 29101}},
	}
	daemonSet := operand.Workload{
		Namespace: namespace, Name: names.SDNNode, App: names.SDNNode,
		ServiceAccount: nodeAccount().Name,
		Version:        in.ReleaseVersion,
		// The MTU is left out, and takes effect at the node's reboot. A pod
		// restarted sooner could find the uplink too small for the new value.
		ReadAtStart: []map[string]string{scripts.Data, proxyData},
		Containers:  append([]operand.Container{daemon(in)}, metrics.Sidecars(in)...),
	}.DaemonSet()
	daemonSet.Spec.Template.Spec.HostPID = true
	return slices.Concat(nodeAccount().Objects(), metrics.Objects(), []operand.Object{
		scripts, operand.ConfigMap(namespace, proxyConfig, proxyData), migrationConfig(in.Spec), daemonSet,
	}), nil
}

// migrationConfig has a migrating pod accept the larger MTU and send the smaller.
// Afterwards it is emptied, because pruning it could come after the nodes' reboots.
func migrationConfig(spec *operv1.NetworkSpec) *corev1.ConfigMap {
	configMap := operand.ConfigMap(namespace, names.SDNMigrationConfig, nil)
	if m := config.MTUMigration(spec); m != nil && m.Network != nil && m.Network.From != nil && m.Network.To != nil {
		from, to := *m.Network.From, *m.Network.To
		configMap.Data = map[string]string{names.SDNMigrationKey: fmt.Sprintf("mtu: %d\nroutable-mtu: %d\n", max(from, to), min(from, to))}
	}
	return configMap
}

func daemon(in operand.Input) operand.Container {
	env := in.APIServerEnv()
	env["OPENSHIFT_DNS_DOMAIN"] = "cluster.local"
	mounts := []operand.Mount{
		operand.ScriptsMount(nodeScripts),
		overridesMount(),
		operand.ConfigMapAt(proxyConfig, "/config"),
		operand.OptionalConfigMapAt(names.SDNMigrationConfig, "/config-mtu-migration"),
		operand.HostPath("/", "/host").ReadOnly().FollowingHost(),
		operand.HostPath(operand.CNIBinDir, "/cni-bin-dir"),
		operand.HostPath(in.CNIConfigDir(), "/etc/cni/net.d"),
		operand.SameHostPath("/run/netns").ReadOnly().FollowingHost(),
		operand.SameHostPath("/var/run/crio"),
		operand.SameHostPath("/var/run/openshift-sdn"),
		operand.SameHostPath("/var/lib/cni/networks/openshift-sdn"),
	}
	for _, path := range []string{"/var/run/openvswitch", "/var/run/dbus", "/var/run/kubernetes", "/lib/modules", "/etc/sysconfig"} {
		mounts = append(mounts, operand.SameHostPath(path).ReadOnly())
	}
	return operand.Container{
		Name:     names.SDNNode,
		Image:    in.Images.SDN,
		Command:  operand.Script("node.sh"),
		Args:     []string{"--platform-type=" + string(in.Platform), "--proxy-config=/config/" + names.KubeProxyConfigKey},
		Env:      env,
		FieldEnv: map[string]string{"NODE_IP": "status.hostIP"},
		CPU:      "100m", Memory: "200Mi",
		Privileged: true,
		Readiness:  &corev1.Probe{ProbeHandler: operand.Exec("test", "-f", cniFile), InitialDelaySeconds: 5, PeriodSeconds: 5},
		PreStop:    []string{"rm", "-f", cniFile},
		Mounts:     mounts,
	}
}

func nodeAccount() operand.Account {
	read := operand.Read()
	return operand.Account{
		Namespace: namespace, Name: names.SDNNode, Role: "openshift-sdn",
		ClusterRules: append(operand.MetricsRules(),
			read.On(networkv1.GroupName, resources()...),
			read.On("", "namespaces", "nodes", "pods", "services", "endpoints"),
			read.On("discovery.k8s.io", "endpointslices"),
			read.On("networking.k8s.io", "networkpolicies"),
			operand.EventsRule(),
		),
	}
}
