package preflight

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	configv1 "github.com/openshift/api/config/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/mco"
	"github.com/cnoctl/cnoctl/machine"
	"github.com/cnoctl/cnoctl/migrations"
)

type budgetStatus = policyv1.PodDisruptionBudgetStatus

func budget(status budgetStatus) []policyv1.PodDisruptionBudget {
	return []policyv1.PodDisruptionBudget{{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "db"}, Status: status}}
}

func version(state configv1.UpdateState, progressing configv1.ConditionStatus) configv1.ClusterVersionStatus {
	return configv1.ClusterVersionStatus{
		Desired:    configv1.Release{Version: "4.20.1"},
		History:    []configv1.UpdateHistory{{State: state}, {State: configv1.PartialUpdate}},
		Conditions: []configv1.ClusterOperatorStatusCondition{{Type: configv1.OperatorProgressing, Status: progressing}},
	}
}

func TestEachFactGivesItsFindingAndSaysWhatToDo(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	full := budgetStatus{ExpectedPods: 2, CurrentHealthy: 2}
	for name, c := range map[string]struct {
		facts      Facts
		want, says string
	}{
		"nothing":            {},
		"permission":         {Facts{MissingPermissions: []string{"get on nodes"}}, "blocker MissingPermission", "get on nodes"},
		"operator down":      {Facts{OperatorDown: true}, "warning OperatorDown", "get pods"},
		"stock down":         {Facts{OperatorDown: true, Operator: []machine.Mark{{Cause: OperatorDown, Next: "look"}}}, "blocker OperatorDown", "look"},
		"upgrade over":       {Facts{Version: version(configv1.CompletedUpdate, configv1.ConditionFalse)}, "", ""},
		"upgrade starting":   {Facts{Version: version(configv1.CompletedUpdate, configv1.ConditionTrue)}, "blocker UpgradeUnderWay", "4.20.1"},
		"upgrade stuck":      {Facts{Version: version(configv1.PartialUpdate, configv1.ConditionFalse)}, "blocker UpgradeUnderWay", "oc adm upgrade"},
		"budget with room":   {Facts{Budgets: budget(budgetStatus{ExpectedPods: 2, CurrentHealthy: 2, DisruptionsAllowed: 1})}, "", ""},
		"budget of no pods":  {Facts{Budgets: budget(budgetStatus{})}, "", ""},
		"budget never":       {Facts{Budgets: budget(full)}, "blocker BudgetNeverAllows", "oc -n shop describe poddisruptionbudget db"},
		"budget ignored":     {Facts{Budgets: budget(full), IgnoreBudgets: true}, "warning BudgetNeverAllows", "shop/db"},
		"budget, a pod down": {Facts{Budgets: budget(budgetStatus{ExpectedPods: 2, CurrentHealthy: 1})}, "warning BudgetAtZero", "shop/db"},
		"budget just used": {Facts{Budgets: budget(budgetStatus{ExpectedPods: 2, CurrentHealthy: 2, DisruptedPods: map[string]metav1.Time{"db-0": {}}})},
			"warning BudgetAtZero", "shop/db"},
		"budget uncountable": {Facts{Budgets: budget(budgetStatus{Conditions: []metav1.Condition{{Type: "DisruptionAllowed", Reason: "SyncFailed"}}})},
			"warning BudgetAtZero", "shop/db"},
		"attachments":      {Facts{Attachments: []string{"a", "b", "c", "d", "e"}}, "warning SecondaryNetwork", "5 NetworkAttachmentDefinitions (a, b, c and 2 more)"},
		"own MTU":          {Facts{OwnMTU: []string{"blue at 1300"}}, "warning UserDefinedNetwork", "blue at 1300"},
		"GitOps":           {Facts{Rivals: []string{"Flux"}}, "warning GitOpsOwner", "Flux"},
		"namespace":        {Facts{MissingNamespaces: []string{"lab"}}, "warning AdditionalNetwork", "oc create namespace lab"},
		"host MTU unknown": {Facts{HostMTU: &migrations.HostMTU{}}, "warning HostMTUUnknown", "--host-mtu"},
		"host MTU old":     {Facts{Now: now, HostMTU: &migrations.HostMTU{Value: 1500, ReadAt: now.Add(-25 * time.Hour)}}, "warning HostMTUOld", "2026-02-28"},
		"host MTU fresh":   {Facts{Now: now, HostMTU: &migrations.HostMTU{Value: 1500, ReadAt: now.Add(-23 * time.Hour)}}, "", ""},
		"host MTU live":    {Facts{Now: now, HostMTU: &migrations.HostMTU{Value: 1500}}, "", ""},
		"our migration":    {Facts{Workflow: "3-abc", MigratingTo: 1300}, "warning WorkflowUnderWay", "3-abc"},
		"by hand":          {Facts{MigratingTo: 1300}, "warning MigrationUnderWay", "cnoctl migrate mtu --to 1300"},
		"ended by hand":    {Facts{MixedPools: []string{"worker"}}, "warning MigrationUnderWay", "pool worker"},
		"forbidden":        {Facts{Forbidden: []string{"pods"}}, "warning NotChecked", "pods were not checked"},
		"blockers first": {Facts{OperatorDown: true, Windows: []string{"win"}, Machines: []mco.Block{{Cause: mco.PoolPaused, Next: "unpause"}}},
			"blocker PoolPaused, warning OperatorDown, warning WindowsNodes", "Windows node win"},
	} {
		t.Run(name, func(t *testing.T) {
			report := Judge(c.facts)
			var got, text []string
			for _, f := range report.Findings {
				got, text = append(got, string(f.Severity)+" "+f.Cause), append(text, f.String())
				if f.Next == "" {
					t.Errorf("%s does not say what to do", f.Cause)
				}
			}
			if diff := cmp.Diff(c.want, strings.Join(got, ", ")); diff != "" {
				t.Error(diff)
			}
			if report.Ready == strings.Contains(c.want, "blocker") || !strings.Contains(strings.Join(text, "\n"), c.says) {
				t.Errorf("ready = %v, findings %q; want them to say %q", report.Ready, text, c.says)
			}
		})
	}
}
