package access

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/golden"
)

func TestGeneratedPermissionsPage(t *testing.T) {
	var page strings.Builder
	for _, set := range []struct {
		title string
		rules []Rule
	}{
		{"To read: `status`, `history` and every `--dry-run`", Read()},
		{"To start a workflow, on top of reading", Submit()},
		{"To advance a workflow beside the stock operator, on top of both", Drive()},
		{"For `force-reset`, on top of those", ForceReset()},
		{"For `cleanup`, on top of reading and starting", Cleanup()},
	} {
		fmt.Fprintf(&page, "\n## %s\n\n| Verbs | On |\n|---|---|\n", set.title)
		for _, rule := range set.rules {
			fmt.Fprintf(&page, "| %s | %s |\n", strings.Join(rule.Verbs, ", "), rule.Object())
		}
	}
	golden.Section(t, "../../docs/permissions.md", page.String())
}

func TestGeneratedRunnerRoles(t *testing.T) {
	const name = "cnoctl-runner"
	byNamespace := map[string][]rbacv1.PolicyRule{}
	for _, rule := range slices.Concat(Read(), Submit(), Drive(), ForceReset()) {
		policy := rbacv1.PolicyRule{APIGroups: []string{rule.Group}, Resources: []string{rule.Resource}, Verbs: rule.Verbs, ResourceNames: strings.Fields(rule.Name)}
		byNamespace[rule.Namespace] = append(byNamespace[rule.Namespace], policy)
	}
	documents := []string{"# Generated from internal/access by make docs.\n"}
	for _, namespace := range slices.Sorted(maps.Keys(byNamespace)) {
		kind := "Role"
		if namespace == "" {
			kind = "ClusterRole"
		}
		meta := metav1.ObjectMeta{Name: name, Namespace: namespace}
		for _, obj := range []any{
			rbacv1.Role{TypeMeta: metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}, ObjectMeta: meta, Rules: byNamespace[namespace]},
			rbacv1.RoleBinding{
				TypeMeta: metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind + "Binding"}, ObjectMeta: meta,
				RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name},
				Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: "cnoctl", Name: name}},
			},
		} {
			text, err := yaml.Marshal(obj)
			if err != nil {
				t.Fatal(err)
			}
			documents = append(documents, string(text))
		}
	}
	golden.File(t, "../../manifests/drive-stock/rbac.yaml", strings.Join(documents, "---\n"))
}
