package cluster

import (
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Unpublished names the fields of the cluster config's status that a third-party plugin's operator has yet to write.
//
// A filled field proves little: the network operator fills the type and the pools while they
// are empty, and an earlier plugin's MTU stays behind. So someone else must own one of the four.
func Unpublished(config *configv1.Network) []string {
	fields := []string{"status.networkType", "status.clusterNetwork", "status.serviceNetwork", "status.clusterNetworkMTU"}
	byPlugin := func(write metav1.ManagedFieldsEntry) bool {
		return !byNetworkOperator(write) && slices.ContainsFunc(fields, func(field string) bool { return owns(write, field) })
	}
	if len(config.ManagedFields) > 0 && !slices.ContainsFunc(config.ManagedFields, byPlugin) {
		return fields
	}
	var missing []string
	status := config.Status
	for i, set := range []bool{status.NetworkType != "", len(status.ClusterNetwork) > 0, len(status.ServiceNetwork) > 0, status.ClusterNetworkMTU != 0} {
		if !set {
			missing = append(missing, fields[i])
		}
	}
	return missing
}

// Unfollowed names the fields of the cluster config whose status is set, and differs from the spec.
func Unfollowed(config *configv1.Network) (fields []string) {
	spec, status := config.Spec, config.Status
	if status.NetworkType != "" && status.NetworkType != spec.NetworkType {
		fields = append(fields, "networkType")
	}
	// A spec that leaves hostPrefix out leaves it to the plugin.
	samePool := func(wanted, used configv1.ClusterNetworkEntry) bool {
		return wanted.CIDR == used.CIDR && (wanted.HostPrefix == 0 || wanted.HostPrefix == used.HostPrefix)
	}
	if len(status.ClusterNetwork) > 0 && !slices.EqualFunc(spec.ClusterNetwork, status.ClusterNetwork, samePool) {
		fields = append(fields, "clusterNetwork")
	}
	if len(status.ServiceNetwork) > 0 && !slices.Equal(spec.ServiceNetwork, status.ServiceNetwork) {
		fields = append(fields, "serviceNetwork")
	}
	return fields
}

// NodesWithoutNetwork names the nodes that are not Ready, as they stay until a CNI config appears, or have NetworkUnavailable.
func NodesWithoutNetwork(nodes []corev1.Node) (waiting []string) {
	for _, node := range nodes {
		holds := func(condition corev1.NodeConditionType) bool {
			return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
				return c.Type == condition && c.Status == corev1.ConditionTrue
			})
		}
		if !holds(corev1.NodeReady) || holds(corev1.NodeNetworkUnavailable) {
			waiting = append(waiting, node.Name)
		}
	}
	slices.Sort(waiting)
	return waiting
}
