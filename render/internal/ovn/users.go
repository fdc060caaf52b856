package ovn

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

// userRoles extend the cluster's built-in roles to OVN-Kubernetes' kinds.
func userRoles() []operand.Object {
	extend := func(builtIn, name string, rules ...rbacv1.PolicyRule) operand.Object {
		role := operand.ClusterRole("openshift-ovn-kubernetes-"+name, rules...)
		role.Labels = map[string]string{"rbac.authorization.k8s.io/aggregate-to-" + builtIn: "true"}
		return role
	}
	read := operand.Read()
	return []operand.Object{
		extend("edit", "udn-editor", operand.Verbs{"create", "update", "patch", "delete"}.On(ovnGroup, "userdefinednetworks")),
		extend("view", "udn-viewer", read.On(ovnGroup, "userdefinednetworks")),
		extend("cluster-reader", "cluster-reader",
			read.On(ovnGroup, "egressfirewalls", "egressips", "egressqoses", "egressservices", "adminpolicybasedexternalroutes", "userdefinednetworks"),
			read.On(policyGroup, "adminnetworkpolicies", "baselineadminnetworkpolicies"),
			read.On("network.operator.openshift.io", "egressrouters"),
			read.On(cniGroup, "network-attachment-definitions"),
		),
	}
}

// consoleFeatures tell every user's web console which fields of a NetworkPolicy are enforced.
func consoleFeatures() []operand.Object {
	const namespace, name, role = "openshift-config-managed", "openshift-network-features", "openshift-network-public-role"
	read := operand.Verbs{"get"}.On(coreGroup, "configmaps")
	read.ResourceNames = []string{name}
	objects := []operand.Object{
		operand.ConfigMap(namespace, name, map[string]string{"policy_egress": "true", "policy_peer_ipblock_exceptions": "true"}),
		operand.Role(namespace, role, read),
		operand.RoleBinding(namespace, role+"-binding", role, operand.Group("system:authenticated")),
	}
	// The namespace is another operator's, and the network must not wait for it.
	for _, object := range objects {
		operand.Marked(object, names.NonCriticalAnnotation)
	}
	return objects
}
