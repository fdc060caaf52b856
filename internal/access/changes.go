package access

import (
	"slices"

	"github.com/cnoctl/cnoctl/internal/config/networkchange"
	"github.com/cnoctl/cnoctl/internal/names"
)

// changeRules cover running NetworkChanges, with all that a preflight would like to see.
// Creating or editing one is consent to a change, so no role of ours allows that.
func changeRules() []Rule {
	return slices.Concat(
		on(readVerbs, networkchange.Group, networkchange.Plural),
		on("update", networkchange.Group, networkchange.Plural+"/status"),
		Inspect(),
		on("list", "nmstate.io", "nodenetworkstates"),
	)
}

// changeRulesBesideStock are what the runner needs on top, and our operator has already.
func changeRulesBesideStock() []Rule {
	crd := networkchange.Plural + "." + networkchange.Group
	return []Rule{
		{Verbs: verbs("list watch"), Group: "apiextensions.k8s.io", Resource: "customresourcedefinitions", Name: crd},
		{Verbs: verbs("patch"), Resource: "configmaps", Namespace: names.Namespace, Name: names.ChangesConfigMap},
		{Verbs: verbs("update"), Group: leaseGroup, Resource: "leases", Namespace: names.Namespace, Name: names.ChangesLease},
	}
}
