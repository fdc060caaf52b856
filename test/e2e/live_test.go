package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// limitedUser has the permissions that it is granted, and no others.
type limitedUser struct {
	*h.World
	t      *testing.T
	proxy  *sandbox.Proxy
	grants int
}

const limitedName = "limited"

func newLimitedUser(t *testing.T, w *h.World) *limitedUser {
	proxy, err := suite.Server(t).ProxyFor(limitedName)
	h.Must(t, err)
	t.Cleanup(proxy.Close)
	return &limitedUser{World: w, t: t, proxy: proxy}
}

// grant takes rules from which docs/reference/permissions.md is generated.
func (u *limitedUser) grant(sets ...[]access.Rule) {
	rules, subjects := slices.Concat(sets...), []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: limitedName}}
	for _, rule := range rules {
		u.grants++
		name := metav1.ObjectMeta{Name: fmt.Sprint(limitedName, "-", u.grants)}
		h.Must(u.t, u.Client.Create(u.t.Context(), &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{{
			Verbs: rule.Verbs, APIGroups: []string{rule.Group}, Resources: []string{rule.Resource}, ResourceNames: strings.Fields(rule.Name),
		}}}))
		role := rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}
		var binding client.Object = &rbacv1.ClusterRoleBinding{ObjectMeta: name, RoleRef: role, Subjects: subjects}
		if name.Namespace = rule.Namespace; name.Namespace != "" {
			binding = &rbacv1.RoleBinding{ObjectMeta: name, RoleRef: role, Subjects: subjects}
		}
		h.Must(u.t, u.Client.Create(u.t.Context(), binding))
	}
	asUser, err := client.New(u.proxy.Config, client.Options{})
	h.Must(u.t, err)
	u.Eventually("the permissions hold", func() bool {
		missing, err := access.Missing(u.t.Context(), asUser, rules)
		return err == nil && len(missing) == 0
	})
}

func (u *limitedUser) run(args ...string) h.Result {
	return h.Start(u.t, strings.NewReader(""), append(args, "--kubeconfig", u.proxy.Kubeconfig)...).Wait()
}

func (u *limitedUser) lowersTheMTU() {
	u.run(migrate(1300, "--dry-run")...).Expect(exitDone, "Hint: --live would take no reboot")
	lowered := u.run(migrate(1300, "--live", "--yes")...)
	lowered.Expect(exitDone, "6 steps, no reboots", "OpenShift does not document", "Succeeded")
	for _, gap := range []string{"not checked", "Not proven", "forbidden"} {
		if said := lowered.Stdout + lowered.Stderr; strings.Contains(said, gap) {
			u.t.Errorf("it says %q:\n%s", gap, said)
		}
	}
	u.ExpectPodMTU(1300)
	u.ExpectReboots(0)
	h.Equal(u.t, "a pool is paused", u.Pool("master").Spec.Paused || u.Pool("worker").Spec.Paused, false)
}

func TestALiveChangeNeedsOnlyTheDocumentedPermissions(t *testing.T) {
	cluster := sandbox.Options{Masters: 1, Workers: 1}
	t.Run("native", func(t *testing.T) {
		user := newLimitedUser(t, suite.New(t, h.Options{Cluster: cluster}))
		user.grant(access.Read(), access.Inspect(), access.Submit())
		user.lowersTheMTU()
	})
	t.Run("stock", func(t *testing.T) {
		w := suite.New(t, h.Options{Cluster: cluster}.BesideModel())
		w.AwaitModel()
		user := newLimitedUser(t, w)
		user.grant(access.Read(), access.Inspect(), access.Submit(), access.Drive())
		user.run(migrate(1300, "--live", "--yes")...).Expect(exitRefused, "delete on pods in namespace openshift-ovn-kubernetes")
		h.Equal(t, "the workflow on record", w.Checkpoint().Kind, "")
		user.grant(access.ChangeLive())
		user.lowersTheMTU()
	})
}
