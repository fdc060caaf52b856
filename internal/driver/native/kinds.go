package native

import "k8s.io/apimachinery/pkg/runtime/schema"

// ownedKinds lists the kinds that are watched for drift and searched for objects
// to prune, in the order of pruning: a user goes before what it uses.
// CRDs are left out on purpose: deleting one deletes the users' objects with it.
func ownedKinds() []schema.GroupVersionKind {
	kinds := func(group string, names ...string) (list []schema.GroupVersionKind) {
		for _, name := range names {
			list = append(list, schema.GroupVersionKind{Group: group, Version: "v1", Kind: name})
		}
		return list
	}
	var all []schema.GroupVersionKind
	// A webhook that fails closed goes before its server.
	all = append(all, kinds("admissionregistration.k8s.io", "ValidatingWebhookConfiguration")...)
	all = append(all, kinds("k8s.cni.cncf.io", "NetworkAttachmentDefinition")...)
	all = append(all, kinds("monitoring.coreos.com", "ServiceMonitor", "PrometheusRule")...)
	all = append(all, kinds("apps", "DaemonSet", "Deployment")...)
	all = append(all, kinds("network.openshift.io", "NetNamespace", "ClusterNetwork")...)
	all = append(all, kinds("network.operator.openshift.io", "OperatorPKI")...)
	all = append(all, kinds("machineconfiguration.openshift.io", "MachineConfig")...)
	all = append(all, kinds("networking.k8s.io", "NetworkPolicy")...)
	all = append(all, kinds("rbac.authorization.k8s.io", "RoleBinding", "ClusterRoleBinding", "Role", "ClusterRole")...)
	return append(all, kinds("", "Service", "ConfigMap", "ServiceAccount", "ResourceQuota", "Namespace")...)
}
