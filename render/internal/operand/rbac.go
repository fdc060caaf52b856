package operand

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Account is a ServiceAccount and what it may do.
type Account struct {
	Namespace, Name string
	// Role names both roles and both bindings.
	Role                         string
	ClusterRules, NamespaceRules []rbacv1.PolicyRule
}

// Objects returns the ServiceAccount, and each role that has rules with its binding.
func (a Account) Objects() []Object {
	objects := []Object{&corev1.ServiceAccount{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
		ObjectMeta: metav1.ObjectMeta{Namespace: a.Namespace, Name: a.Name},
	}}
	if len(a.ClusterRules) > 0 {
		objects = append(objects, ClusterRole(a.Role, a.ClusterRules...), ClusterRoleBinding(a.Role, a.Role, a.Subject()))
	}
	if len(a.NamespaceRules) > 0 {
		objects = append(objects, Role(a.Namespace, a.Role, a.NamespaceRules...), RoleBinding(a.Namespace, a.Role, a.Role, a.Subject()))
	}
	return objects
}

// Subject names the account in a binding.
func (a Account) Subject() rbacv1.Subject {
	return rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: a.Namespace, Name: a.Name}
}

// Group names a group of users in a binding.
func Group(name string) rbacv1.Subject {
	return rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: name}
}

// ClusterRole returns a ClusterRole.
func ClusterRole(name string, rules ...rbacv1.PolicyRule) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{TypeMeta: rbacKind("ClusterRole"), ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules}
}

// Role returns a Role.
func Role(namespace, name string, rules ...rbacv1.PolicyRule) *rbacv1.Role {
	return &rbacv1.Role{TypeMeta: rbacKind("Role"), ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Rules: rules}
}

// ClusterRoleBinding binds a ClusterRole. The role of a live binding cannot change.
func ClusterRoleBinding(name, role string, subjects ...rbacv1.Subject) *rbacv1.ClusterRoleBinding {
	return &rbacv1.ClusterRoleBinding{
		TypeMeta:   rbacKind("ClusterRoleBinding"),
		ObjectMeta: metav1.ObjectMeta{Name: name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
		Subjects:   subjects,
	}
}

// RoleBinding binds a Role. The role of a live binding cannot change.
func RoleBinding(namespace, name, role string, subjects ...rbacv1.Subject) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		TypeMeta:   rbacKind("RoleBinding"),
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: role},
		Subjects:   subjects,
	}
}

func rbacKind(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
}

// Verbs is a set of RBAC verbs.
type Verbs []string

// Read is get, list and watch.
func Read() Verbs { return Verbs{"get", "list", "watch"} }

// ReadWrite adds create, patch, update and delete.
func ReadWrite() Verbs { return append(Read(), "create", "patch", "update", "delete") }

// On grants the verbs on resources of one API group.
func (v Verbs) On(group string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: v}
}

// EventsRule grants recording events.
func EventsRule() rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{"", "events.k8s.io"}, Resources: []string{"events"}, Verbs: []string{"create", "patch", "update"}}
}
