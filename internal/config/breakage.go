package config

import "strings"

const portBreakage = "pod traffic between updated nodes and the others stops until the rollout ends, " +
	"and for good if a firewall blocks the new port"

// Breakage says what happens to a running cluster when an unsafe change to the field is forced.
func Breakage(field string) string {
	switch {
	case field == typeField:
		return "the old plugin is removed, and every pod is without a network until its node is rebooted"
	case strings.HasPrefix(field, serviceField):
		return "existing Services keep addresses that are no longer routed, and must be recreated"
	case strings.HasPrefix(field, clusterField):
		return "nodes and pods keep addresses outside the new pools, and are cut off until the nodes are rejoined"
	case strings.HasPrefix(field, migrationField), strings.HasSuffix(field, ".mtu"):
		return "running pods keep the old MTU, and large packets between them and new pods are lost until every node is rebooted"
	case strings.HasSuffix(field, ".genevePort"):
		return portBreakage + "; under OpenShift's network operator, tunnels between the present nodes keep the old port, " +
			"so a node that joins later cannot reach their pods"
	case strings.HasSuffix(field, "Port"):
		return portBreakage
	case strings.HasSuffix(field, ".disableMultiNetwork"):
		return "the CNI configuration moves, so pods cannot start during the rollout, and secondary networks come or go"
	}
	return "traffic that depends on it is interrupted until the pods that use it are recreated"
}
