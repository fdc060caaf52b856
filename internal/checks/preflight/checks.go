package preflight

import (
	"fmt"
	"slices"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
)

func permissions(f Facts) (found []Finding) {
	for _, missing := range f.MissingPermissions {
		found = append(found, Finding{Blocker, MissingPermission, "you lack " + missing, "have it granted, or log in as a cluster administrator"})
	}
	return found
}

func operator(f Facts) (found []Finding) {
	for _, mark := range f.Operator {
		found = append(found, Finding{Blocker, mark.Cause, mark.Message, mark.Next})
	}
	if f.OperatorDown && !slices.ContainsFunc(found, func(f Finding) bool { return f.Cause == OperatorDown }) {
		found = append(found, Finding{Warning, OperatorDown,
			"the network operator is not running, and a change would wait until it is back", "oc -n " + names.Namespace + " get pods"})
	}
	return found
}

func upgrade(f Facts) []Finding {
	v := f.Version
	// An upgrade that has failed part way stays Partial.
	partial := len(v.History) > 0 && v.History[0].State == configv1.PartialUpdate
	if !partial && !slices.ContainsFunc(v.Conditions, func(c configv1.ClusterOperatorStatusCondition) bool {
		return c.Type == configv1.OperatorProgressing && c.Status == configv1.ConditionTrue
	}) {
		return nil
	}
	return []Finding{{Blocker, UpgradeUnderWay,
		fmt.Sprintf("an upgrade to %s is under way, and it reboots nodes too", v.Desired.Version), "let it finish; follow it with: oc adm upgrade"}}
}

func unknownRelease(f Facts) []Finding {
	if f.UnknownRelease == "" {
		return nil
	}
	return []Finding{{Warning, UnknownRelease, f.UnknownRelease, "use a newer cnoctl if there is one"}}
}

func machines(f Facts) (found []Finding) {
	for _, block := range f.Machines {
		found = append(found, Finding{Blocker, block.Cause, block.Message, block.Next})
	}
	return found
}

func budgets(f Facts) (found []Finding) {
	var never, now []string
	for i := range f.Budgets {
		switch name, st := f.Budgets[i].Namespace+"/"+f.Budgets[i].Name, f.Budgets[i].Status; {
		case st.DisruptionsAllowed > 0:
		// An eviction lowers the allowance at once, and the count of healthy pods only later.
		case st.ExpectedPods > 0 && st.CurrentHealthy >= st.ExpectedPods && len(st.DisruptedPods) == 0:
			never = append(never, name)
		case st.ExpectedPods > 0 || uncountable(st):
			now = append(now, name)
		}
	}
	if len(never) > 0 {
		finding := Finding{Blocker, BudgetNeverAllows,
			names.Counted("PodDisruptionBudget", never) + " " + budgetNeverWords + ": none is allowed with every pod healthy, so a drain would wait for ever",
			"add a replica or relax the budget (" + describeBudget(never[0]) + ")"}
		if f.IgnoreBudgets {
			finding.Severity = Warning
		} else {
			finding.Next += "; if something else moves these pods, as KubeVirt does, pass --ignore-budgets"
		}
		found = append(found, finding)
	}
	if len(now) > 0 {
		found = append(found, Finding{Warning, BudgetAtZero,
			"no eviction is allowed just now by " + names.Counted("PodDisruptionBudget", now) + ", so a drain may wait for pods to recover", describeBudget(now[0])})
	}
	return found
}

// uncountable reports a budget whose controller gave up, and so allows nothing.
func uncountable(st policyv1.PodDisruptionBudgetStatus) bool {
	c := meta.FindStatusCondition(st.Conditions, policyv1.DisruptionAllowedCondition)
	return c != nil && c.Reason == policyv1.SyncFailedReason
}

func describeBudget(key string) string {
	namespace, name, _ := strings.Cut(key, "/")
	return fmt.Sprintf("oc -n %s describe poddisruptionbudget %s", namespace, name)
}

func underWay(f Facts) []Finding {
	switch {
	case f.LiveMigration:
		return []Finding{{Blocker, LiveMigration, "the network operator is carrying out a live migration between network plugins",
			"let it finish; follow its conditions with: oc describe network.config.openshift.io cluster"}}
	case f.Workflow != "":
		return []Finding{{Warning, WorkflowUnderWay, "workflow " + f.Workflow + " has not ended, and one runs at a time", "cnoctl status"}}
	case f.MigratingTo != 0:
		return []Finding{{Warning, MigrationUnderWay,
			fmt.Sprintf("an MTU migration to %d was started by hand", f.MigratingTo), fmt.Sprintf("finish it with: cnoctl migrate mtu --to %d", f.MigratingTo)}}
	case len(f.MixedPools) > 0:
		return []Finding{{Warning, MigrationUnderWay,
			"an MTU migration has not finished with " + names.Counted("pool", f.MixedPools), "let the pools finish; follow them with: cnoctl status"}}
	}
	return nil
}

func hostMTU(f Facts) []Finding {
	const next = "to raise the pod MTU, measure the hosts with migrate mtu --check, or state their smallest MTU with --host-mtu"
	switch host := f.HostMTU; {
	case host == nil:
	case host.Value == 0:
		return []Finding{{Warning, HostMTUUnknown, "the host MTU is unknown", next}}
	case host.Unmeasured, !host.ReadAt.IsZero() && f.Now.Sub(host.ReadAt) >= config.HostMTUFreshFor:
		return []Finding{{Warning, HostMTUOld, fmt.Sprintf("the host MTU of %s is too old to justify an increase", host), next}}
	}
	return nil
}

func secondaryNetworks(f Facts) (found []Finding) {
	if len(f.Attachments) > 0 {
		found = append(found, Finding{Warning, SecondaryNetwork,
			"an MTU migration does not reach " + names.Counted("NetworkAttachmentDefinition", f.Attachments),
			"check that each one's MTU will still fit its hosts: oc get network-attachment-definitions -A -o yaml"})
	}
	if len(f.OwnMTU) > 0 {
		found = append(found, Finding{Warning, UserDefinedNetwork,
			"an MTU migration does not change the MTU set in " + names.Counted("user-defined network", f.OwnMTU),
			"check that each one's MTU will still fit its hosts: oc get userdefinednetworks,clusteruserdefinednetworks -A -o yaml"})
	}
	return found
}

func namespaces(f Facts) []Finding {
	if len(f.MissingNamespaces) == 0 {
		return nil
	}
	return []Finding{{Warning, AdditionalNetwork,
		"additional networks cannot be created in the missing " + names.Counted("namespace", f.MissingNamespaces), "oc create namespace " + f.MissingNamespaces[0]}}
}

func notChecked(f Facts) (found []Finding) {
	for _, resource := range f.Forbidden {
		found = append(found, Finding{Warning, NotChecked, resource + " were not checked: you may not list them",
			"have list on them granted in all namespaces, or ask someone who has it to run: cnoctl check cluster"})
	}
	return found
}
