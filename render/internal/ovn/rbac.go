package ovn

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/nodeidentity"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const (
	coreGroup   = ""
	ovnGroup    = "k8s.ovn.org"
	cniGroup    = "k8s.cni.cncf.io"
	policyGroup = "policy.networking.k8s.io"
	cloudGroup  = "cloud.network.openshift.io"
	frrGroup    = "frrk8s.metallb.io"
)

// commonRules covers what both programs watch. ovnkube exits if it cannot list
// a kind that an enabled feature uses.
func commonRules() []rbacv1.PolicyRule {
	read, edit := operand.Read(), operand.Verbs{"patch", "update"}
	return []rbacv1.PolicyRule{
		read.On(coreGroup, "namespaces", "nodes", "pods", "services", "endpoints"),
		read.On("discovery.k8s.io", "endpointslices"),
		read.On("networking.k8s.io", "networkpolicies"),
		read.On("apiextensions.k8s.io", "customresourcedefinitions"),
		read.On(ovnGroup, "egressips", "egressfirewalls", "egressqoses", "egressservices", "adminpolicybasedexternalroutes",
			"userdefinednetworks", "clusteruserdefinednetworks", "routeadvertisements"),
		read.On(policyGroup, "adminnetworkpolicies", "baselineadminnetworkpolicies"),
		read.On(cniGroup, "network-attachment-definitions", "multi-networkpolicies"),
		edit.On(coreGroup, "nodes/status", "pods/status"),
		edit.On(ovnGroup, "adminpolicybasedexternalroutes/status", "egressfirewalls/status", "egressqoses/status"),
		edit.On(policyGroup, "adminnetworkpolicies/status", "baselineadminnetworkpolicies/status"),
		operand.EventsRule(),
		{
			APIGroups: []string{"security.openshift.io"}, Resources: []string{"securitycontextconstraints"},
			ResourceNames: []string{"privileged"}, Verbs: []string{"use"},
		},
	}
}

func leaseRule() rbacv1.PolicyRule {
	return operand.Verbs{"create", "get", "list", "update"}.On("coordination.k8s.io", "leases")
}

func nodeAccount() operand.Account {
	return operand.Account{
		Namespace: names.OVNNamespace,
		Name:      names.OVNNodeServiceAccount,
		Role:      "openshift-ovn-kubernetes-node-limited",
		ClusterRules: append(commonRules(),
			operand.Read().On("operator.openshift.io", "networks"),
			append(operand.Read(), "create").On("certificates.k8s.io", "certificatesigningrequests"),
		),
		NamespaceRules: []rbacv1.PolicyRule{
			leaseRule(),
			append(operand.Read(), "create", "patch", "update").On(coreGroup, "configmaps"),
		},
	}
}

// nodeAccess grants the node's roles to its ServiceAccount or, with node
// identity, to the holders of node certificates alone. The bindings' names
// differ, so that both can stand while the pods change over.
func (n network) nodeAccess() []operand.Object {
	account := nodeAccount()
	if !n.NodeIdentity {
		return account.Objects()
	}
	nodes := operand.Group(nodeidentity.OVNGroup)
	return append(operand.Account{Namespace: account.Namespace, Name: account.Name}.Objects(),
		operand.ClusterRole(account.Role, account.ClusterRules...),
		operand.ClusterRoleBinding("openshift-ovn-kubernetes-node-identity-limited", account.Role, nodes),
		operand.Role(account.Namespace, account.Role, account.NamespaceRules...),
		operand.RoleBinding(account.Namespace, "openshift-ovn-kubernetes-nodes-identity-limited", account.Role, nodes),
	)
}

// metricsAccess is for the sidecars, which always use their pod's ServiceAccount.
func metricsAccess() []operand.Object {
	const role = "openshift-ovn-kubernetes-kube-rbac-proxy"
	return []operand.Object{
		operand.ClusterRole(role, operand.MetricsRules()...),
		operand.ClusterRoleBinding("openshift-ovn-kubernetes-node-kube-rbac-proxy", role, nodeAccount().Subject(), controlPlaneAccount().Subject()),
	}
}

func controlPlaneAccount() operand.Account {
	edit, update := operand.Verbs{"patch", "update"}, operand.Verbs{"update"}
	own := operand.ReadWrite()
	return operand.Account{
		Namespace: names.OVNNamespace,
		Name:      names.OVNControlPlaneServiceAccount,
		Role:      "openshift-ovn-kubernetes-control-plane-limited",
		ClusterRules: append(commonRules(),
			operand.Read().On(cniGroup, "ipamclaims"),
			edit.On(cniGroup, "ipamclaims/status"),
			edit.On(coreGroup, "services"),
			edit.On(ovnGroup, "egressips", "userdefinednetworks", "userdefinednetworks/status",
				"clusteruserdefinednetworks", "clusteruserdefinednetworks/status", "routeadvertisements/status"),
			update.On(coreGroup, "services/finalizers"),
			update.On(ovnGroup, "egressservices/status", "userdefinednetworks/finalizers", "clusteruserdefinednetworks/finalizers"),
			operand.Verbs{"create", "update", "delete"}.On("discovery.k8s.io", "endpointslices"),
			own.On(cniGroup, "network-attachment-definitions"),
			own.On(cloudGroup, "cloudprivateipconfigs"),
			own.On(frrGroup, "frrconfigurations"),
		),
		NamespaceRules: []rbacv1.PolicyRule{
			leaseRule(),
			operand.Verbs{"create", "patch", "update"}.On(coreGroup, "endpoints"),
		},
	}
}
