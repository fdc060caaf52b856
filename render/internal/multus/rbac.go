package multus

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const cniGroup = "k8s.cni.cncf.io"

func readerRules() []rbacv1.PolicyRule {
	read := operand.Read()
	return []rbacv1.PolicyRule{
		read.On(cniGroup, "*"),
		read.On("", "pods", "namespaces"),
		read.On("apiextensions.k8s.io", "customresourcedefinitions"),
		operand.Verbs{"get"}.On("", "nodes"),
		operand.EventsRule(),
	}
}

// daemonAccess returns the daemon's ServiceAccount and its rights. The two modes
// use different names, so that old pods keep theirs until they are replaced.
func daemonAccess(in operand.Input) (serviceAccount string, objects []operand.Object) {
	role := operand.ClusterRole(names.Multus, append(readerRules(),
		operand.Verbs{"get", "patch", "update"}.On("", "pods/status"),
		append(operand.Read(), "create").On("certificates.k8s.io", "certificatesigningrequests"),
	)...)
	account := operand.Account{Namespace: namespace, Name: names.Multus}
	binding := operand.ClusterRoleBinding("multus-non-identity-enabled", role.Name, account.Subject())
	if in.NodeIdentity {
		account.Name = "multus-node-identity"
		binding = operand.ClusterRoleBinding("multus-group", role.Name, operand.Group("system:multus"))
	}
	return account.Name, append(account.Objects(), role, binding)
}

// ToolsAccount runs the pods that come with Multus. Each operand binds what more it needs.
func ToolsAccount() operand.Account {
	const name = names.MultusToolsServiceAccount
	return operand.Account{Namespace: namespace, Name: name, Role: name, ClusterRules: readerRules()}
}

func sharedAccess() []operand.Object {
	// A project's administrator may see the networks, but not define one.
	project := operand.ClusterRole("net-attach-def-project", operand.Read().On(cniGroup, "network-attachment-definitions"))
	project.Labels = map[string]string{"rbac.authorization.k8s.io/aggregate-to-admin": "true"}
	tools := ToolsAccount()
	return append(tools.Objects(), project,
		operand.ClusterRoleBinding("multus-cluster-readers", tools.Role, operand.Group("system:cluster-readers")))
}
