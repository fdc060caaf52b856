package native

import "k8s.io/apimachinery/pkg/runtime/schema"

// ownedKinds lists the kinds that are watched for drift and searched for objects
// to prune, in the order of pruning: a user goes before what it uses.
// CRDs are left out on purpose: deleting one deletes the users' objects with it.
func ownedKinds() []schema.GroupVersionKind {
	kinds := func(group, version string, names ...string) (list []schema.GroupVersionKind) {
		for _, name := range names {
			list = append(list, schema.GroupVersionKind{Group: group, Version: version, Kind: name})
		}
		return list
	}
	var all []schema.GroupVersionKind
	// A webhook that fails closed goes before its server.
	all = append(all, kinds("admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration")...)
	all = append(all, kinds("k8s.cni.cncf.io", "v1", "NetworkAttachmentDefinition")...)
	all = append(all, kinds("monitoring.coreos.com", "v1", "ServiceMonitor", "PrometheusRule")...)
	all = append(all, kinds("apps", "v1", "DaemonSet", "Deployment")...)
	all = append(all, kinds("network.openshift.io", "v1", "NetNamespace", "ClusterNetwork")...)
	all = append(all, kinds("network.operator.openshift.io", "v1", "OperatorPKI")...)
	all = append(all, kinds("machineconfiguration.openshift.io", "v1", "MachineConfig")...)
	all = append(all, kinds("networking.k8s.io", "v1", "NetworkPolicy")...)
	all = append(all, kinds("rbac.authorization.k8s.io", "v1", "RoleBinding", "ClusterRoleBinding", "Role", "ClusterRole")...)
	return append(all, kinds("", "v1", "Service", "ConfigMap", "ServiceAccount", "ResourceQuota", "Namespace")...)
}
