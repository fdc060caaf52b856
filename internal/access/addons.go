package access

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/names"
)

const addonsAccount = "network-addons-operator"

func inAddons(rules ...[]Rule) []Rule {
	all := slices.Concat(rules...)
	for i := range all {
		all[i].Namespace = names.AddonsNamespace
	}
	return all
}

// ReadAddons is what status, history and a plan need of the add-ons.
func ReadAddons() []Rule {
	return slices.Concat(
		on("get", api.Group, api.Plural),
		on("list", "apps", "deployments"),
		inAddons(on("get", "", "configmaps"), on("get", leaseGroup, "leases")),
	)
}

// EditAddons is what it takes, beside ReadAddons, to change them.
func EditAddons() []Rule { return on("create update", api.Group, api.Plural) }

// PauseAddons is what it takes, beside ReadAddons, to pause and resume their workflow.
func PauseAddons() []Rule {
	return inAddons([]Rule{{Verbs: verbs("patch"), Resource: "configmaps", Name: names.AddonsRecord}})
}

// AbortAddons is what an abort takes beside PauseAddons, since it puts the object back or deletes it.
func AbortAddons() []Rule {
	return slices.Concat(on("create update delete", api.Group, api.Plural), inAddons(on("create", "", "events")))
}

// addonKinds are those that the add-ons need and the network does not.
func addonKinds() []Rule {
	return slices.Concat(
		on(readVerbs, api.Group, api.Plural),
		on("patch", api.Group, api.Plural+"/status"),
		schemaRules(addonCRDs),
		on(ownVerbs, "admissionregistration.k8s.io", "mutatingwebhookconfigurations"),
		on(ownVerbs, "security.openshift.io", "securitycontextconstraints"),
		[]Rule{{Verbs: verbs("get"), Group: leaseGroup, Resource: "leases", Name: names.AddonsLease}},
	)
}

func addonsOperator() []Rule {
	return slices.Concat(
		addonKinds(),
		metricsRules(),
		on(readVerbs+" create", "apiextensions.k8s.io", "customresourcedefinitions"),
		on(readVerbs+" create", "", "namespaces"),
		[]Rule{{Verbs: verbs("patch"), Resource: "namespaces", Name: names.AddonsNamespace}},
		on(ownVerbs+" escalate bind", rbacv1.GroupName, "clusterroles"),
		on(ownVerbs, rbacv1.GroupName, "clusterrolebindings"),
		// These find another add-ons operator, and a network migration. They cannot
		// be in a Role, because plain Kubernetes lacks the network operator's namespace.
		on("list", "apps", "deployments"),
		on("get", operatorGroup, "networks"),
		on("get", configGroup, "networks"),
		on("get list", machineGroup, "controllerconfigs", "machineconfigs", "machineconfigpools"),
		on("list", "", "nodes"),
		[]Rule{
			{Verbs: verbs("get"), Group: configGroup, Resource: "clusteroperators", Name: names.ClusterOperator},
			{Verbs: verbs("get"), Group: leaseGroup, Resource: "leases", Name: names.OperatorLease},
			{Verbs: verbs(readVerbs), Resource: "configmaps", Name: names.AppliedConfigMap},
			{Verbs: verbs("get"), Resource: "configmaps", Name: names.JournalConfigMap},
		},
		inAddons(
			on(ownVerbs, "", "configmaps", "services", "serviceaccounts"),
			on(ownVerbs, "apps", "daemonsets", "deployments"),
			on(ownVerbs+" escalate bind", rbacv1.GroupName, "roles"),
			on(ownVerbs, rbacv1.GroupName, "rolebindings"),
			on("list", "", "pods"),
			on("create patch", "", "events"),
			on("create update", leaseGroup, "leases"),
		),
	)
}
