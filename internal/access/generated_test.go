package access

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/testutil/golden"
)

func TestGeneratedPermissionsPage(t *testing.T) {
	var page strings.Builder
	for _, set := range []struct {
		title string
		rules []Rule
	}{
		{"To read: `status`, `history` and every `--dry-run`", Read()},
		{"Optional: without one, cnoctl says what it could not check and goes on, but refuses `--live` if it cannot see guests and networks", Inspect()},
		{"To start a workflow, on top of reading", Submit()},
		{"To advance a workflow beside the stock operator, on top of both", Drive()},
		{"Optional: to [hold cluster upgrades back](stock.md#cluster-upgrades) beside the stock operator", HoldUpgrades()},
		{"For `force-reset`, on top of those", ForceReset()},
		{"For `cleanup`, on top of reading and starting", Cleanup()},
		{"For [proofs](proofs.md) beside the stock operator, for `check mtu`, `check hosts`, `check ipsec` and `migrate mtu --check`, and for `cleanup` to see what a killed one left, on top of reading", CheckMTU()},
		{"Optional: to have Kubernetes [remove the pods](checks.md#the-pods) of a check or proof that was killed", ExpireProbes()},
		{"To advance a change with `--live` beside the stock operator, on top of advancing any other", ChangeLive()},
		{"To see [add-ons](../tasks/addons.md) and plan them; without this, `status` and `history` leave them out", ReadAddons()},
		{"To change add-ons, on top of seeing them", EditAddons()},
		{"To pause and resume a workflow of the add-ons, on top of seeing them", PauseAddons()},
		{"To abort a workflow of the add-ons, on top of pausing it", AbortAddons()},
	} {
		fmt.Fprintf(&page, "\n## %s\n\n| Verbs | On |\n|---|---|\n", set.title)
		for _, rule := range set.rules {
			fmt.Fprintf(&page, "| %s | %s |\n", strings.Join(rule.Verbs, ", "), rule.Object())
		}
	}
	golden.Section(t, "../../docs/reference/permissions.md", page.String())
}

func TestGeneratedRunnerRoles(t *testing.T) {
	const name = "cnoctl-runner"
	subject := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: "cnoctl", Name: name}
	rules := slices.Concat(Read(), Submit(), Drive(), HoldUpgrades(), ForceReset(), ChangeLive(), ExpireProbes(),
		metricsRules(), changeRules(), changeRulesBesideStock())
	// Under another plugin OVN-Kubernetes' namespace does not exist, so only what a live change needs may be in it.
	var live []Rule
	for i, rule := range rules {
		if rule.Name == names.OVNConfig {
			rules[i].Namespace = ""
		} else if rule.Namespace == names.OVNNamespace {
			live = append(live, rule)
		}
	}
	rules = slices.DeleteFunc(rules, func(rule Rule) bool { return rule.Namespace == names.OVNNamespace })
	expectManifest(t, "drive-stock/rbac.yaml", roles(name, subject, rules))
	expectManifest(t, "drive-stock/rbac-live.yaml", roles(name, subject, live))
}

func TestGeneratedOperatorRoles(t *testing.T) {
	expectManifest(t, "operator/rbac.yaml", OperatorObjects())
}

func TestGeneratedAddonsRoles(t *testing.T) {
	expectManifest(t, "addons/rbac.yaml", addonsOperatorObjects())
}

func expectManifest(t *testing.T, file string, objects []client.Object) {
	t.Helper()
	documents := []string{"# Generated from internal/access by make docs.\n"}
	for _, obj := range objects {
		text, err := yaml.Marshal(obj)
		if err != nil {
			t.Fatal(err)
		}
		documents = append(documents, string(text))
	}
	golden.File(t, "../../manifests/"+file, strings.Join(documents, "---\n"))
}

// addonsOperatorObjects is OperatorObjects for an operator that deploys add-ons alone.
func addonsOperatorObjects() []client.Object {
	subject := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: names.AddonsNamespace, Name: addonsAccount}
	return append(roles("cnoctl-addons", subject, addonsOperator()), &corev1.ServiceAccount{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: subject.Kind},
		ObjectMeta: metav1.ObjectMeta{Namespace: subject.Namespace, Name: subject.Name},
	})
}
