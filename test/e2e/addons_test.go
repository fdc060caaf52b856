package e2e_test

import (
	"regexp"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestAddonsOnOpenShiftMindTheNetwork(t *testing.T) {
	w := suite.New(t, h.Options{})
	u := addonsUser{t: t, Server: suite.Server(t)}
	u.awaitKind()
	u.apply("multus: {}").Expect(exitRefused, "spec.multus", "disableMultiNetwork")

	u.apply("linuxBridge: {}, kubeMacPool: {}").Expect(exitDone)
	h.Equal(t, "DaemonSets", u.managed("apps/v1", "DaemonSet"), []string{"bridge-marker", "kube-cni-linux-bridge-plugin"})
	h.Equal(t, "constraints", u.managed("security.openshift.io/v1", "SecurityContextConstraints"), []string{"bridge-marker", "linux-bridge"})
	h.Contains(t, u.text(addonWorkload("DaemonSet", "kube-cni-linux-bridge-plugin")), "/var/lib/cni/bin")
	random, before := u.macRange(), w.PodTemplates()[macManager]

	w.HoldNode("worker-1", sandbox.StageRebooting)
	w.Cnoctl(migrate(1354, "--yes", "--wait=false")...).Expect(exitDone)
	w.AwaitStage("worker-1", sandbox.StageRebooting)

	// Adding and removing restart nothing, so they end while a node is down.
	u.apply("ovs: {}, kubeMacPool: {}").Expect(exitDone, "Deploy ovs; remove linuxBridge")
	h.Equal(t, "constraints", u.managed("security.openshift.io/v1", "SecurityContextConstraints"), []string{"ovs-cni-marker"})

	u.apply("ovs: {}, "+givenRange, "--timeout", "500ms").Expect(exitUnderWay, "this change waits until the migration has ended")
	h.Contains(t, u.awaitCondition("WorkflowBlocked", "True NetworkMigration"), "MTUMigration")
	h.Equal(t, "the range", u.macRange(), random)
	h.Equal(t, "the manager's pod", w.PodTemplates()[macManager], before)
	type workflow struct{ Kind, Phase string }
	both := h.Decode[struct {
		Workflow workflow
		Addons   struct{ Workflow workflow }
	}](t, u.cnoctl("status", "-o", "json").Expect(exitDone).Stdout)
	h.Equal(t, "the workflows", []workflow{both.Workflow, both.Addons.Workflow}, []workflow{{"MTUMigration", "WaitingForMachines"}, {"AddonsUpdate", "Validating"}})

	// Nor does the repair of drift restart a pod. The edit that follows shows that the operator has looked.
	ovs := addonWorkload("DaemonSet", "ovs-cni-amd64")
	u.patch(ovs, `{"spec":{"template":{"spec":{"priorityClassName":"drifted"}}}}`)
	u.patch(addonsObject(), `{"spec":{"macvtap":{}}}`)
	u.awaitCondition("Unsupported", "True NotDeployed")
	h.Contains(t, u.text(ovs), "drifted")

	w.ReleaseNode("worker-1")
	w.AwaitWorkflow("MTUMigration", "Succeeded")
	u.awaitCondition("WorkflowComplete", "True Succeeded")
	u.awaitCondition("Available", "True AsExpected")
	h.Equal(t, "the range", u.macRange(), "06:00:00:00:00:00-06:00:00:00:ff:ff")
	h.Equal(t, "drift is left", strings.Contains(u.text(ovs), "drifted"), false)
	done := "AddonsUpdate Succeeded"
	h.Equal(t, "history", u.history(), []string{done, done, "MTUMigration Succeeded", "AddonsInstall Succeeded", "Install Succeeded"})

	// Both have pruned by now, and a repair would hide it if either had taken the other's.
	operand := regexp.MustCompile(`^/apis/(apps|rbac|admission|security)|/service`)
	for _, write := range w.Writes() {
		if write.Verb == "DELETE" && operand.MatchString(write.Path) && !strings.Contains(write.Path, "bridge") {
			t.Errorf("%s, though only linuxBridge was removed", write)
		}
	}
	w.AwaitPass()
	writes := w.RecordWrites()
	u.patch(addonsObject(), `{"spec":{"macvtap":null}}`)
	u.awaitCondition("Unsupported", "False AsExpected")
	expectNothingApplied(t, writes())
}

func TestAddonsBesideTheStockOperator(t *testing.T) {
	w := suite.New(t, h.Options{Cluster: sandbox.Options{StockModel: true, Masters: 1, Workers: 1}, Uninstalled: true})
	w.AwaitCondition("Available", "True")
	u := addonsUser{t: t, Server: suite.Server(t)}
	u.apply("ovs: {}").Expect(exitRefused, "OpenShift's network operator does not deploy add-ons", "--addons-only")

	u.run(u.install(), true, nil)
	u.apply("multus: {}, ovs: {}").Expect(exitDone, "Succeeded", "Multus is part of the cluster network")
	h.Equal(t, "DaemonSets", u.managed("apps/v1", "DaemonSet"), []string{"ovs-cni-amd64"})
	u.cnoctl("status").Expect(exitDone, "stock", "multus, ovs (available)")
	ovs := h.Get[appsv1.DaemonSet](w, addonsNamespace, "ovs-cni-amd64")
	if _, tracked := ovs.Labels["networkoperator.openshift.io/generates-operator-status"]; tracked {
		t.Error("stock would count the add-on towards its own status")
	}

	rival := h.Get[appsv1.Deployment](w, addonsNamespace, "network-addons-operator")
	rival.Name, rival.ResourceVersion, rival.ManagedFields = "cluster-network-addons-operator", "", nil
	h.Must(t, u.Client.Create(t.Context(), rival))
	u.eventually("KubeVirt's operator is seen", func() bool { return strings.Contains(u.cnoctl("status").Stdout, "KubeVirt's own operator") })
	u.apply("linuxBridge: {}").Expect(exitRefused, "KubeVirt's own operator")
}
