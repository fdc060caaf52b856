package e2e_test

import (
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// findings lists the result of check cluster as "severity Cause".
func findings(t *testing.T, result h.Result) (list []string) {
	type finding struct{ Severity, Cause string }
	for _, f := range h.Decode[struct{ Findings []finding }](t, result.Stdout).Findings {
		list = append(list, f.Severity+" "+f.Cause)
	}
	return list
}

// guardedPod puts on a node a healthy pod whose budget allows no eviction.
func guardedPod(t *testing.T, w *h.World, node string) {
	ctx, db := t.Context(), map[string]string{"app": "db"}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db-0", Labels: db},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: "db", Image: "db"}}},
	}
	h.Must(t, w.Client.Create(ctx, pod))
	pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}
	h.Must(t, w.Client.Status().Update(ctx, pod))
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "db"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: db}},
	}
	h.Must(t, w.Client.Create(ctx, budget))
	budget.Status = policyv1.PodDisruptionBudgetStatus{ObservedGeneration: 1, ExpectedPods: 1, CurrentHealthy: 1, DesiredHealthy: 1}
	h.Must(t, w.Client.Status().Update(ctx, budget))
}

// clusterNetworks creates two ClusterUserDefinedNetworks: blue has an MTU of its own, and red has none.
func clusterNetworks(t *testing.T, w *h.World) {
	for name, mtu := range map[string]string{"blue": `"mtu":1300,`, "red": ""} {
		network := h.Decode[*unstructured.Unstructured](t,
			`{"apiVersion":"k8s.ovn.org/v1","kind":"ClusterUserDefinedNetwork","metadata":{"name":"`+name+`"},"spec":{"namespaceSelector":{},`+
				`"network":{"topology":"Layer2","layer2":{`+mtu+`"role":"Secondary","subnets":["192.168.50.0/24"]}}}}`)
		h.Must(t, w.Client.Create(t.Context(), network))
	}
}

// readerOf returns the kubeconfig of a user who may read these groups and do nothing else.
func readerOf(t *testing.T, w *h.World, groups ...string) string {
	name := metav1.ObjectMeta{Name: "reader"}
	h.Must(t, w.Client.Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: name, Rules: []rbacv1.PolicyRule{
		{APIGroups: groups, Resources: []string{"*"}, Verbs: []string{"get", "list", "watch"}},
	}}))
	h.Must(t, w.Client.Create(t.Context(), &rbacv1.ClusterRoleBinding{
		ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name}, Subjects: []rbacv1.Subject{{Kind: "User", Name: name.Name}},
	}))
	kubeconfig, err := suite.Server(t).KubeconfigFor(name.Name)
	h.Must(t, err)
	return kubeconfig
}

func TestCheckClusterFindsWhatAChangeWouldRefuseOrWarnOf(t *testing.T) {
	w := suite.New(t, h.Options{Full: true})
	guardedPod(t, w, "worker-0") // nothing is drained beside a single control plane node
	w.CnoctlReadOnly("check", "cluster").Expect(exitDone, "0 blockers, 0 warnings")

	clusterNetworks(t, w)
	w.PatchOperatorConfig(`{"additionalNetworks":[{"name":"storage","type":"Raw","rawCNIConfig":"{\"cniVersion\":\"0.3.1\",\"type\":\"bridge\"}"}]}`)
	w.AwaitWorkflow("Update", "Succeeded")
	warnings := []string{"NetworkAttachmentDefinition default/storage", "user-defined network blue at 1300"}
	w.CnoctlReadOnly("check", "cluster").Expect(exitDone, warnings...)

	w.PausePool("worker", true)
	version := h.Get[configv1.ClusterVersion](w, "", "version")
	version.Status.History[0].State = configv1.PartialUpdate
	h.Must(t, w.Client.Status().Update(t.Context(), version))
	h.Equal(t, "findings", findings(t, w.CnoctlReadOnly("check", "cluster", "-o", "json").Expect(exitRefused)),
		[]string{"blocker UpgradeUnderWay", "blocker PoolPaused", "warning SecondaryNetwork", "warning UserDefinedNetwork"})
	w.CnoctlReadOnly(migrate(1354, "--yes")...).Expect(exitRefused, append(warnings, "oc adm upgrade", "pool worker is paused")...)

	reader := readerOf(t, w, "", "apps", "coordination.k8s.io", "config.openshift.io", "operator.openshift.io", "machineconfiguration.openshift.io")
	h.Start(t, strings.NewReader(""), "check", "cluster", "--kubeconfig", reader).Wait().Expect(exitRefused,
		"blocker MissingPermission: you lack patch on networks.operator.openshift.io", "pool worker is paused",
		"warning NotChecked: network-attachment-definitions.k8s.cni.cncf.io were not checked")
}

func TestABudgetRefusesAChangeOrIsNamedWhenItHoldsTheDrain(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{Masters: 3, Workers: 1}})
	guardedPod(t, w, "worker-0")
	w.CnoctlReadOnly(migrate(1354, "--yes")...).Expect(exitRefused, "PodDisruptionBudget default/db can never allow", "--ignore-budgets")

	w.HoldNode("worker-0", sandbox.StagePicked)
	cmd := w.StartCnoctl(migrate(1354, "--yes", "--ignore-budgets")...)
	w.AwaitHeld(1, "pool master 3/3")
	w.Cnoctl("status").Expect(exitDone, "Time left:", "2 rounds of reboots, going by 3 finished nodes")
	w.Cnoctl("status", "-o", "json").Expect(exitDone, `"secondsLeft"`)

	const held = "held by pod default/db-0 (PodDisruptionBudget db allows no eviction)"
	w.ReleaseNode("worker-0")
	w.AwaitHeld(1, "node worker-0", "failed to drain node", held)
	w.Cnoctl("status").Expect(exitDone, held, "oc -n default describe poddisruptionbudget db")
	w.Cnoctl("status", "-o", "json").Expect(exitDone, `"pod": "db-0"`)

	budget := h.Get[policyv1.PodDisruptionBudget](w, "default", "db")
	budget.Status.ExpectedPods, budget.Status.CurrentHealthy, budget.Status.DisruptionsAllowed = 2, 2, 1
	h.Must(t, w.Client.Status().Update(t.Context(), budget))
	cmd.Wait().Expect(exitDone, "Warning: PodDisruptionBudget default/db", held)
	w.ExpectReboots(2)
}
