package changes_test

import (
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	h "github.com/cnoctl/cnoctl/test/harness"
)

const crdName = "networkchanges.cnoctl.io"

func (w world) applyManifests(names ...string) {
	w.t.Helper()
	args := []string{"apply", "--server-side", "--force-conflicts"}
	for _, name := range names {
		args = append(args, "-f", w.folder+"/"+name)
	}
	w.kubectl(args...).Expect(exitDone)
}

func (w world) startSettingRateLimit(limit int) *h.Command {
	return w.StartCnoctl("apply", "--yes", "--wait=false", "-f", w.file(manifest("file", rateLimit(limit))))
}

// crdComesLater starts the runner with no CRD and a role that knows of none, and never restarts it.
func crdComesLater(w world) {
	if !w.native {
		w.applyManifests("runner.yaml", "rbac.yaml", "rbac-live.yaml")
		role := h.Get[rbacv1.ClusterRole](w.World, "", "cnoctl-runner")
		w.Edit(role, func() {
			role.Rules = slices.DeleteFunc(role.Rules, func(rule rbacv1.PolicyRule) bool {
				return rule.APIGroups[0] == "cnoctl.io" || slices.Contains(rule.ResourceNames, crdName)
			})
		})
		w.start()
		w.Eventually("the runner has told of its role", func() bool { return strings.Contains(w.log.String(), "may not watch NetworkChanges") })
	}
	w.startSettingRateLimit(21).Wait().Expect(exitDone)
	w.Eventually("a command's change is made", func() bool { return w.appliedRateLimit() == 21 && w.Checkpoint().Phase == "Succeeded" })
	for _, write := range w.proxy.Writes() {
		if strings.Contains(write.Path+string(write.Body), "cnoctl-changes") {
			w.t.Errorf("with no CRD: %s", write)
		}
	}

	w.applyManifests("crd.yaml")
	w.kubectl("wait", "--for=condition=Established", "crd/"+crdName).Expect(exitDone)
	first := h.Objects(w.t, manifest("first", rateLimit(22)))[0]
	h.Must(w.t, w.Client.Create(w.t.Context(), first))
	h.Equal(w.t, "the observed generation of a new object", h.Decode[change](w.t, w.JSON(first)).Status.ObservedGeneration, -1)
	if !w.native {
		w.applyManifests("rbac.yaml")
	}
	w.await("first", "Ready Succeeded")
	h.Equal(w.t, "the rate limit", w.appliedRateLimit(), 22)
}

func onlyAdministratorsMayAsk(w world) {
	w.create(manifest("held", "edit: {}, paused: true"))
	// No controller here aggregates roles, so the administrator of every project is given what aggregation would give.
	var roles rbacv1.ClusterRoleList
	h.Must(w.t, w.Client.List(w.t.Context(), &roles, client.HasLabels{"rbac.authorization.k8s.io/aggregate-to-edit"}))
	h.Equal(w.t, "some role is aggregated", len(roles.Items) > 0, true)
	var more rbacv1.ClusterRoleList
	h.Must(w.t, w.Client.List(w.t.Context(), &more, client.HasLabels{"rbac.authorization.k8s.io/aggregate-to-admin"}))
	for i, role := range append(roles.Items, more.Items...) {
		h.Must(w.t, w.Client.Create(w.t.Context(), &rbacv1.ClusterRoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("project-admin-", i)},
			RoleRef:    rbacv1.RoleRef{Kind: "ClusterRole", Name: role.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: "project-admin"}},
		}))
	}
	for _, user := range []string{w.user, "project-admin"} {
		proxy, err := suite.Server(w.t).ProxyFor(user)
		h.Must(w.t, err)
		w.t.Cleanup(proxy.Close)
		c, err := client.New(proxy.Config, client.Options{})
		h.Must(w.t, err)
		for what, err := range map[string]error{
			"create": c.Create(w.t.Context(), h.Objects(w.t, manifest("mine", "edit: {}"))[0]),
			"patch":  c.Patch(w.t.Context(), named("held"), client.RawPatch(types.MergePatchType, []byte(`{"spec":{"paused":false}}`))),
			"delete": c.Delete(w.t.Context(), named("held")),
		} {
			if !apierrors.IsForbidden(err) {
				w.t.Errorf("%s by %s: got %v, want it forbidden", what, user, err)
			}
		}
	}
}

// withoutCEL has an API server that, like that of 4.11, checks no rule.
func withoutCEL(w world) {
	crd := h.Get[apiextensionsv1.CustomResourceDefinition](w.World, "", crdName)
	w.Edit(crd, func() { crd.Spec.Versions[0].Schema.OpenAPIV3Schema.XValidations = nil })
	w.create(manifest("guarded", rateLimit(61)))
	id := w.await("guarded", "Ready Succeeded").Status.Workflow
	limit := func(to int) string {
		return fmt.Sprintf(`{"edit":{"operatorConfig":{"defaultNetwork":{"ovnKubernetesConfig":{"policyAuditConfig":{"rateLimit":%d}}}}}}`, to)
	}

	w.Eventually("the API server takes the edit", func() bool { return w.tryEdit("guarded", limit(62)) == nil })
	w.await("guarded", "Stalled SpecChanged", "put the spec back")
	w.edit("guarded", limit(61))
	w.await("guarded", "Ready Succeeded")

	h.Equal(w.t, "its workflows", w.workflowsOf("guarded"), []string{id})
	h.Equal(w.t, "the rate limit", w.appliedRateLimit(), 61)
}
