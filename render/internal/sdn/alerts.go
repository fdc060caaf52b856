package sdn

import "github.com/cnoctl/cnoctl/render/internal/operand"

func alerts() operand.Object {
	const (
		here     = `namespace="` + namespace + `"`
		pods     = `kube_pod_info{` + here + `, created_by_kind="DaemonSet", created_by_name=`
		syncTime = `rate(kubeproxy_sync_proxy_rules_duration_seconds_bucket{` + here + `}[5m])`
		lastSync = `kubeproxy_sync_proxy_rules_last_timestamp_seconds{` + here + `}`
		lastNeed = `kubeproxy_sync_proxy_rules_last_queued_timestamp_seconds{` + here + `}`
		stale    = "Traffic to a Service may go to endpoints that are gone."
	)
	warn := func(name, duration, expr, summary, description string) operand.Rule {
		rule := operand.Alert(name, "warning", duration, expr, summary, description)
		// The console files an alert under its namespace, which some of these results lack.
		rule.Labels["namespace"] = namespace
		return rule
	}
	return operand.PrometheusRule(namespace, "networking-rules",
		warn("NodeWithoutSDNPod", "10m", `kube_node_info{os_image!~"Windows.*"} unless on (node) `+pods+`"sdn"}`,
			"Node {{ $labels.node }} has no sdn pod.", "No pod can start on the node, and its Service rules are not updated."),
		warn("NodeWithoutSDNController", "10m", `kube_node_role{role="master"} unless on (node) `+pods+`"sdn-controller"}`,
			"Control-plane node {{ $labels.node }} has no sdn-controller pod.", "If none is left, new nodes get no subnet."),
		warn("SDNPodNotReady", "10m", `kube_pod_status_ready{`+here+`, condition="true"} == 0`,
			"Pod {{ $labels.pod }} is not ready.", "Changes to the network may not reach its node."),
		warn("NodeProxyApplySlow", "", `histogram_quantile(0.95, sum by (le, pod) (`+syncTime+`)) > 15`,
			"Pod {{ $labels.pod }} takes over 15 s to write Service rules.", stale),
		warn("ClusterProxyApplySlow", "", `histogram_quantile(0.95, sum by (le) (`+syncTime+`)) > 10`,
			"Nodes take over 10 s to write Service rules.", stale),
		warn("NodeProxyApplyStale", "5m", lastNeed+` - `+lastSync+` > 30`,
			"The Service rules of pod {{ $labels.pod }} are over 30 s behind.", stale),
	)
}
