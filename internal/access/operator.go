package access

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	operatorAccount = "cluster-network-operator"
	// operatorRole is not stock's name: that binding is to cluster-admin, and a binding's role cannot change.
	operatorRole = "cnoctl-operator"
	// OperatorUser is the operator's ServiceAccount as the API server names it.
	OperatorUser = "system:serviceaccount:" + names.Namespace + ":" + operatorAccount

	certificatesGroup = "certificates.k8s.io"
	pkiGroup          = "network.operator.openshift.io"

	readVerbs = "get list watch"
	ownVerbs  = readVerbs + " create patch update delete"
)

// OperatorGroups are the groups of OperatorUser.
func OperatorGroups() []string {
	return []string{"system:serviceaccounts", "system:serviceaccounts:" + names.Namespace}
}

// Operator is what our own operator needs.
func Operator() []Rule {
	return slices.Concat(configRules(), operandRules(), controllerRules(), metricsRules(), addonKinds(), CheckMTU(), ExpireProbes(), changeRules())
}

func on(list, group string, resources ...string) (rules []Rule) {
	for _, resource := range resources {
		rules = append(rules, Rule{Verbs: verbs(list), Group: group, Resource: resource})
	}
	return rules
}

// configRules cover reading the cluster, running workflows and reporting on them.
func configRules() []Rule {
	return slices.Concat(
		on(readVerbs+" create patch update", operatorGroup, "networks"),
		on("patch update", operatorGroup, "networks/status", "networks/finalizers"),
		on(readVerbs+" patch update", configGroup, "networks"),
		on(readVerbs+" create patch update", configGroup, "clusteroperators"),
		on("patch update", configGroup, "clusteroperators/status"),
		on(readVerbs, configGroup, "infrastructures", "featuregates"),
		on(readVerbs+" patch", configGroup, "clusterversions"),
		on(readVerbs, operatorGroup, "machineconfigurations"),
		on(readVerbs, machineGroup, "controllerconfigs"),
		on(readVerbs+" patch", machineGroup, "machineconfigpools"),
		on(readVerbs, "", "nodes"),
		// A live change restarts ovnkube-node, whose namespace does not exist yet when these are granted.
		on("get list delete", "", "pods"),
		on("list", "policy", "poddisruptionbudgets"),
		on("list", "k8s.ovn.org", "userdefinednetworks", "clusteruserdefinednetworks"),
		on("list", "kubevirt.io", "virtualmachineinstances"),
		on("list", "node.k8s.io", "runtimeclasses"),
		on("list", "nmstate.io", "nodenetworkstates"),
		on("create patch", "", "events"),
		on("create patch", "events.k8s.io", "events"),
		[]Rule{{Verbs: verbs("get create update"), Group: leaseGroup, Resource: "leases", Namespace: names.Namespace}},
	)
}

// operandRules cover every kind that is rendered.
func operandRules() []Rule {
	return slices.Concat(
		on(ownVerbs, "", "namespaces", "configmaps", "services", "serviceaccounts", "resourcequotas"),
		on(ownVerbs, "apps", "daemonsets", "deployments"),
		on(ownVerbs, "batch", "jobs"),
		on(ownVerbs, "networking.k8s.io", "networkpolicies"),
		// The operands' roles grant what the operator itself has no use for.
		on(ownVerbs+" escalate bind", rbacv1.GroupName, "roles", "clusterroles"),
		on(ownVerbs, rbacv1.GroupName, "rolebindings", "clusterrolebindings"),
		on(ownVerbs, "admissionregistration.k8s.io", "validatingwebhookconfigurations", "validatingadmissionpolicies", "validatingadmissionpolicybindings"),
		on(ownVerbs, "flowcontrol.apiserver.k8s.io", "flowschemas"),
		// A CRD holds users' objects, so it is never deleted.
		on(readVerbs+" create", "apiextensions.k8s.io", "customresourcedefinitions"),
		schemaRules(networkCRDs),
		on(ownVerbs, machineGroup, "machineconfigs"),
		on(ownVerbs, "k8s.cni.cncf.io", "network-attachment-definitions"),
		on(ownVerbs, "network.openshift.io", "clusternetworks", "netnamespaces"),
		on(ownVerbs, "monitoring.coreos.com", "servicemonitors", "prometheusrules"),
		on(ownVerbs, "controlplane.operator.openshift.io", "podnetworkconnectivitychecks"),
		on(ownVerbs, pkiGroup, "operatorpkis"),
	)
}

// controllerRules cover certificates, the proxy and ingress labels.
func controllerRules() []Rule {
	return slices.Concat(
		on(ownVerbs, "", "secrets"),
		on("update", pkiGroup, "operatorpkis/finalizers"),
		on(readVerbs, certificatesGroup, "certificatesigningrequests"),
		on("patch update", certificatesGroup, "certificatesigningrequests/approval", "certificatesigningrequests/status"),
		[]Rule{{Verbs: verbs("approve sign"), Group: certificatesGroup, Resource: "signers", Name: "network.openshift.io/signer"}},
		on(readVerbs, configGroup, "proxies"),
		on("patch update", configGroup, "proxies/status"),
		on(readVerbs, operatorGroup, "ingresscontrollers"),
	)
}

// metricsRules cover checking who asks for metrics.
func metricsRules() []Rule {
	return slices.Concat(on("create", "authentication.k8s.io", "tokenreviews"), on("create", authorizationv1.GroupName, "subjectaccessreviews"))
}

// OperatorObjects returns the operator's ServiceAccount, and the roles and bindings that grant it Operator.
func OperatorObjects() []client.Object {
	account := &corev1.ServiceAccount{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
		ObjectMeta: metav1.ObjectMeta{Namespace: names.Namespace, Name: operatorAccount},
	}
	subject := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: account.Namespace, Name: account.Name}
	return append([]client.Object{account}, roles(operatorRole, subject, Operator())...)
}

// roles returns a role and a binding for the cluster and for each namespace that the rules name.
func roles(name string, subject rbacv1.Subject, rules []Rule) (objects []client.Object) {
	byNamespace := map[string][]rbacv1.PolicyRule{}
	for _, rule := range rules {
		byNamespace[rule.Namespace] = append(byNamespace[rule.Namespace], rbacv1.PolicyRule{
			APIGroups: []string{rule.Group}, Resources: []string{rule.Resource}, Verbs: rule.Verbs, ResourceNames: strings.Fields(rule.Name),
		})
	}
	kind := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
	}
	ref := func(kind string) rbacv1.RoleRef {
		return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
	}
	subjects := []rbacv1.Subject{subject}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		meta := metav1.ObjectMeta{Namespace: namespace, Name: name}
		if namespace == "" {
			objects = append(objects,
				&rbacv1.ClusterRole{TypeMeta: kind("ClusterRole"), ObjectMeta: meta, Rules: byNamespace[namespace]},
				&rbacv1.ClusterRoleBinding{TypeMeta: kind("ClusterRoleBinding"), ObjectMeta: meta, RoleRef: ref("ClusterRole"), Subjects: subjects})
			continue
		}
		objects = append(objects,
			&rbacv1.Role{TypeMeta: kind("Role"), ObjectMeta: meta, Rules: byNamespace[namespace]},
			&rbacv1.RoleBinding{TypeMeta: kind("RoleBinding"), ObjectMeta: meta, RoleRef: ref("Role"), Subjects: subjects})
	}
	return objects
}

// GrantOperator creates OperatorObjects, and waits until the API server honours them.
func GrantOperator(ctx context.Context, admin client.Writer) error {
	for _, obj := range OperatorObjects() {
		if err := admin.Create(ctx, obj); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("granting the operator its permissions: %w", err)
		}
	}
	// The authorizer caches each kind apart, so ask once for the cluster's role and once for the namespace's.
	for _, request := range []authorizationv1.ResourceAttributes{
		{Verb: "list", Resource: "nodes"},
		{Verb: "get", Group: leaseGroup, Resource: "leases", Namespace: names.Namespace},
	} {
		err := wait.PollUntilContextTimeout(ctx, 5*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
			review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: OperatorUser, ResourceAttributes: &request}}
			err := admin.Create(ctx, review)
			return review.Status.Allowed, err
		})
		if err != nil {
			return fmt.Errorf("waiting for the operator's permissions: %w", err)
		}
	}
	return nil
}
