package ovn

import (
	"slices"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

// The loopback ports on which ovnkube serves plain metrics.
const (
	nodeMetricsPort         = 29103
	ovnMetricsPort          = 29105
	controlPlaneMetricsPort = 29108
)

func nodeMetrics() operand.Metrics {
	return operand.Metrics{
		Namespace: names.OVNNamespace, App: names.OVNNode,
		Service: "ovn-kubernetes-node", Monitor: "monitor-ovn-node", Secret: "ovn-node-metrics-cert",
		Ports: []operand.MetricsPort{
			{Name: "metrics", Sidecar: "kube-rbac-proxy-node", Public: 9103, Private: nodeMetricsPort},
			{Name: "ovn-metrics", Sidecar: "kube-rbac-proxy-ovn-metrics", Public: 9105, Private: ovnMetricsPort},
		},
	}
}

func controlPlaneMetrics() operand.Metrics {
	return operand.Metrics{
		Namespace: names.OVNNamespace, App: names.OVNControlPlane,
		Service: "ovn-kubernetes-control-plane", Monitor: "monitor-ovn-control-plane-metrics", Secret: "ovn-control-plane-metrics-cert",
		Ports: []operand.MetricsPort{{Name: "metrics", Sidecar: "kube-rbac-proxy", Public: 9108, Private: controlPlaneMetricsPort}},
	}
}

func monitoring() []operand.Object {
	return slices.Concat(
		operand.PrometheusAccess(names.OVNNamespace),
		controlPlaneMetrics().Objects(),
		nodeMetrics().Objects(),
		[]operand.Object{
			operand.PrometheusRule(names.OVNNamespace, "master-rules", inNamespace(controlPlaneAlerts())...),
			operand.PrometheusRule(names.OVNNamespace, "networking-rules", inNamespace(append(nodeAlerts(), databaseAlerts()...))...),
		},
	)
}

// inNamespace labels alerts for routing, since not every expression keeps the namespace.
func inNamespace(alerts []operand.Rule) []operand.Rule {
	for _, alert := range alerts {
		alert.Labels["namespace"] = names.OVNNamespace
	}
	return alerts
}

const inOVN = `namespace="` + names.OVNNamespace + `"`

func controlPlaneAlerts() []operand.Rule {
	subnets := func(name, family string) operand.Rule {
		return operand.Alert(name, "warning", "10m",
			"ovnkube_clustermanager_allocated_"+family+"_host_subnets > 0.8 * ovnkube_clustermanager_num_"+family+"_host_subnets",
			"Over 80% of the IP"+family+" node subnets are in use.",
			"A node that joins once they are all taken gets no pod network. Widen the cluster network.")
	}
	return []operand.Rule{
		operand.Alert("NoRunningOvnControlPlane", "critical", "5m",
			`absent(up{`+inOVN+`,job="`+names.OVNControlPlane+`"} == 1)`,
			"No ovnkube-control-plane pod answers.",
			"New nodes get no subnet, and egress IPs do not move. Look at Deployment ovnkube-control-plane."),
		operand.Alert("NoOvnClusterManagerLeader", "critical", "5m",
			"max(max_over_time(ovnkube_clustermanager_leader[5m])) == 0",
			"No cluster manager holds the lease.",
			"The ovnkube-control-plane pods run, but none is at work. Look at their logs and at Lease ovn-kubernetes-master."),
		subnets("V4SubnetAllocationThresholdExceeded", "v4"),
		subnets("V6SubnetAllocationThresholdExceeded", "v6"),
	}
}

func nodeAlerts() []operand.Rule {
	cniErrors := func(name, command string) operand.Rule {
		rate := func(more string) string {
			return `sum by (instance) (rate(ovnkube_node_cni_request_duration_seconds_count{command="` + command + `"` + more + `}[5m]))`
		}
		return operand.Alert(name, "warning", "15m", rate(`,err="true"`)+" / "+rate("")+" > 0.1",
			"Over 10% of a node's CNI "+command+" calls fail.",
			"Pods on {{ $labels.instance }} are slow to start or stop. Look at the log of its ovnkube-controller container.")
	}
	return []operand.Rule{
		operand.Alert("NodeWithoutOVNKubeNodePodRunning", "warning", "20m",
			`kube_node_info unless on (node) kube_pod_info{`+inOVN+`,pod=~"`+names.OVNNode+`-.+"}`+
				` unless on (node) kube_node_labels{label_kubernetes_io_os="windows"}`,
			"A Linux node has no ovnkube-node pod.",
			"New pods on {{ $labels.node }} get no network, and changes to Services and policies do not reach it."),
		cniErrors("OVNKubernetesNodePodAddError", "ADD"),
		cniErrors("OVNKubernetesNodePodDeleteError", "DEL"),
		operand.Alert("OVNKubernetesResourceRetryFailure", "warning", "",
			"increase(ovnkube_resource_retry_failures_total[10m]) > 0",
			"ovnkube gave up on an object.",
			"The log of pod {{ $labels.pod }} names the object, which has not taken effect."),
		operand.Alert("OVNKubernetesNodeOVSOverflowUserspace", "warning", "15m",
			"increase(ovs_vswitchd_netlink_overflow[5m]) > 0",
			"Open vSwitch is dropping netlink messages.",
			"ovs-vswitchd on {{ $labels.instance }} cannot keep up with the kernel, so packets are lost."),
		operand.Alert("OVNKubernetesNodeOVSOverflowKernel", "warning", "15m",
			"increase(ovs_vswitchd_dp_flows_lookup_lost[5m]) > 0",
			"The kernel is dropping packets bound for Open vSwitch.",
			"New flows on {{ $labels.instance }} arrive faster than ovs-vswitchd takes them."),
	}
}

func databaseAlerts() []operand.Rule {
	const (
		northbound = "max_over_time(ovnkube_controller_nb_e2e_timestamp[5m])"
		southbound = "max_over_time(ovnkube_controller_sb_e2e_timestamp[5m])"
		stalled    = "Network changes do not reach the node of pod {{ $labels.pod }}. "
	)
	busy := func(name, container string) operand.Rule {
		return operand.Alert(name, "info", "15m",
			`sum by (pod) (rate(container_cpu_usage_seconds_total{`+inOVN+`,container="`+container+`"}[5m])) > 0.8`,
			"An OVN database uses over 0.8 of a core.",
			"Container "+container+" of pod {{ $labels.pod }} is near its limit of one thread, so network changes may be slow.")
	}
	return []operand.Rule{
		operand.Alert("OVNKubernetesControllerDisconnectedSouthboundDatabase", "warning", "10m",
			"max_over_time(ovn_controller_southbound_database_connected[5m]) == 0",
			"ovn-controller has lost its database.", stalled+"Look at its sbdb and ovn-controller containers."),
		operand.Alert("OVNKubernetesNorthdInactive", "warning", "10m", "ovn_northd_status != 1",
			"ovn-northd is not active.", stalled+"Look at its northd container."),
		operand.Alert("NorthboundStale", "warning", "10m", "time() - "+northbound+" > 120",
			"A northbound database's heartbeat is over two minutes old.", stalled+"Look at its ovnkube-controller and nbdb containers."),
		operand.Alert("SouthboundStale", "warning", "10m", northbound+" - "+southbound+" > 120",
			"A southbound database trails the northbound by over two minutes.", stalled+"Look at its northd and sbdb containers."),
		busy("OVNKubernetesNorthboundDatabaseCPUUsageHigh", "nbdb"),
		busy("OVNKubernetesSouthboundDatabaseCPUUsageHigh", "sbdb"),
	}
}
