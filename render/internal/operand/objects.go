package operand

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Namespace returns a namespace that the cluster's default node selector does not affect.
func Namespace(name string, labels map[string]string) *corev1.Namespace {
	return &corev1.Namespace{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels, Annotations: map[string]string{
			"openshift.io/node-selector":    "",
			"workload.openshift.io/allowed": "management",
		}},
	}
}

// PrivilegedNamespace returns a namespace whose pods may be privileged, and
// start before OpenShift's own admission controllers do.
func PrivilegedNamespace(name string) *corev1.Namespace {
	return Namespace(name, map[string]string{
		"pod-security.kubernetes.io/enforce": "privileged",
		"pod-security.kubernetes.io/audit":   "privileged",
		"pod-security.kubernetes.io/warn":    "privileged",
		"openshift.io/run-level":             "0",
		"openshift.io/cluster-monitoring":    "true",
	})
}

// ConfigMap returns a ConfigMap that holds data.
func ConfigMap(namespace, name string, data map[string]string) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Data:       data,
	}
}

// Account is a ServiceAccount and what it may do.
type Account struct {
	Namespace, Name string
	// Role names both roles and both bindings.
	Role                         string
	ClusterRules, NamespaceRules []rbacv1.PolicyRule
}

// Objects returns the ServiceAccount, its roles and their bindings.
func (a Account) Objects() []Object {
	kind := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
	}
	ref := func(kind string) rbacv1.RoleRef {
		return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: a.Role}
	}
	global := metav1.ObjectMeta{Name: a.Role}
	local := metav1.ObjectMeta{Namespace: a.Namespace, Name: a.Role}
	subjects := []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: a.Namespace, Name: a.Name}}
	return []Object{
		&corev1.ServiceAccount{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
			ObjectMeta: metav1.ObjectMeta{Namespace: a.Namespace, Name: a.Name},
		},
		&rbacv1.ClusterRole{TypeMeta: kind("ClusterRole"), ObjectMeta: global, Rules: a.ClusterRules},
		&rbacv1.ClusterRoleBinding{TypeMeta: kind("ClusterRoleBinding"), ObjectMeta: global, RoleRef: ref("ClusterRole"), Subjects: subjects},
		&rbacv1.Role{TypeMeta: kind("Role"), ObjectMeta: local, Rules: a.NamespaceRules},
		&rbacv1.RoleBinding{TypeMeta: kind("RoleBinding"), ObjectMeta: local, RoleRef: ref("Role"), Subjects: subjects},
	}
}

// Verbs is a set of RBAC verbs.
type Verbs []string

// Read is get, list and watch.
func Read() Verbs { return Verbs{"get", "list", "watch"} }

// On grants the verbs on resources of one API group.
func (v Verbs) On(group string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: v}
}
