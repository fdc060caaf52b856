package e2e_test

import (
	"errors"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func TestAddonsOnPlainKubernetes(t *testing.T) {
	// One API server at a time. This file sorts first, so the shared one has seldom started.
	h.Must(t, suite.StopServer())
	server, err := sandbox.StartServer(t.Context(), sandbox.ServerOptions{Assets: os.Getenv("KUBEBUILDER_ASSETS"), Log: os.Stderr, Plain: true})
	h.Must(t, err)
	t.Cleanup(func() { h.Must(t, server.Stop()) })
	nodes, err := server.StartPlainCluster(t.Context(), 2, 20*time.Millisecond)
	h.Must(t, err)
	u := addonsUser{t: t, Server: server, metricsAddress: freeLocalAddress(t)}
	const all = "multus: {}, linuxBridge: {}, ovs: {}, kubeMacPool: {}, nmstate: {}"

	u.cnoctl("status").Expect(exitDone, "none deployed", "manifests/addons")
	u.apply(all).Expect(exitRefused, "Plan: AddonsInstall", "no operator on this cluster deploys add-ons")
	proxy := u.install()
	// No flag: the operator finds out that this is not OpenShift.
	stop := u.run(proxy, false, nil)

	byHand := &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "multus"}}
	h.Must(t, u.Client.Create(t.Context(), byHand))
	u.apply(all).Expect(exitRefused, "something else has installed ClusterRole multus")
	h.Must(t, u.Client.Delete(t.Context(), byHand))
	u.with(all, "plan").Expect(exitDone, "DaemonSet cluster-network-addons/multus", "02:xx:xx:00:00:00", "Dry run")
	u.with(all, "apply").Expect(exitRefused, "--yes")
	h.Equal(t, "the object exists", u.find(addonsObject()), false)

	// The operator never learns that it has saved a move, and must read its place back every time.
	var seen sync.Map
	proxy.SetHooks(sandbox.Hooks{After: func(w sandbox.Write) error {
		phase := regexp.MustCompile(`phase\\":\\"\w+`).Find(w.Body)
		if _, again := seen.LoadOrStore(string(phase), true); !again && phase != nil && strings.Contains(w.Path, "/configmaps") {
			return errors.New("the answer is lost")
		}
		return nil
	}})
	u.apply(all+", macvtap: {}").Expect(exitDone, "AddonsInstall a1-", "Succeeded", "spec.macvtap: is an add-on that this operator does not deploy")
	proxy.SetHooks(sandbox.Hooks{})
	_, lost := seen.Load(`phase\":\"RollingOut`)
	h.Equal(t, "answers were lost", lost, true)
	u.awaitCondition("Available", "True AsExpected")
	h.Contains(t, u.awaitCondition("Unsupported", "True NotDeployed"), "spec.macvtap")
	h.Equal(t, "DaemonSets", u.managed("apps/v1", "DaemonSet"), []string{"bridge-marker", "kube-cni-linux-bridge-plugin", "multus", "nmstate-handler", "ovs-cni-amd64"})
	h.Contains(t, u.text(addonsObject()), `"parentName":"multus"`, `"name":"install-multus-binary"`, `"observedVersion"`, `"kubeMacPool":{}`)
	random := u.macRange()
	if !regexp.MustCompile(`^02:[0-9a-f:]{5}:00:00:00-02:[0-9a-f:]{5}:ff:ff:ff$`).MatchString(random) {
		t.Errorf("the range is %s", random)
	}
	u.cnoctl("status").Expect(exitDone, "multus, linuxBridge, ovs, kubeMacPool, nmstate (available)", random, "spec.macvtap")
	u.cnoctl("history", "a1").Expect(exitDone, "Deploy multus", "RollingOut")
	u.apply(all).Expect(exitDone, "needs no workflow")
	u.apply(all).Expect(exitDone, "Nothing to do")
	u.awaitCondition("Unsupported", "False AsExpected")

	// What the certificate manager adds is no drift, and survives a repair.
	hooks := named("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration", "", "kubemacpool-mutator")
	u.find(hooks)
	first := hooks.Object["webhooks"].([]any)[0].(map[string]any)
	first["clientConfig"].(map[string]any)["caBundle"], first["failurePolicy"] = "Y2E=", "Ignore"
	h.Must(t, u.Client.Update(t.Context(), hooks))
	h.Must(t, u.Client.Delete(t.Context(), addonWorkload("DaemonSet", "bridge-marker")))
	u.eventually("drift is repaired", func() bool {
		return !strings.Contains(u.text(hooks), `"Ignore"`) && u.find(addonWorkload("DaemonSet", "bridge-marker"))
	})
	h.Contains(t, u.text(hooks), "Y2E=")

	for _, bad := range []struct{ patch, undo, reason, field string }{
		{`"ovs":null,"ovz":{}`, `"ovs":{},"ovz":null`, "FailedToValidate", "spec.ovz"},
		{`"kubeMacPool":{"rangeStart":"02:00:00:00:00:00"}`, `"kubeMacPool":{"rangeStart":null}`, "FailedToValidate", "spec.kubeMacPool.rangeEnd"},
		{`"imagePullPolicy":"Never"`, `"imagePullPolicy":null`, "FailedToGetPreviousConfigSpec", "spec.imagePullPolicy"},
	} {
		u.patch(addonsObject(), `{"spec":{`+bad.patch+`}}`)
		h.Contains(t, u.awaitCondition("Degraded", "True "+bad.reason), bad.field)
		h.Contains(t, u.awaitCondition("WorkflowComplete", "False Rejected"), bad.field)
		h.Equal(t, "DaemonSets", len(u.managed("apps/v1", "DaemonSet")), 5)
		u.patch(addonsObject(), `{"spec":{`+bad.undo+`}}`)
		u.awaitCondition("Degraded", "False AsExpected")
	}
	u.apply(all+", imagePullPolicy: Always").Expect(exitRefused, "unsafe", "spec.imagePullPolicy")
	other := named(addonsVersion+"alpha1", "NetworkAddonsConfig", "", "other")
	if err := u.Client.Create(t.Context(), other); err == nil || !strings.Contains(err.Error(), "named cluster") {
		t.Errorf("a second object was met with %v", err)
	}

	// A new image is a workflow too. This one's rollout hangs, and the next edit gets out of it.
	stop()
	h.Must(t, nodes.CrashLoop(t.Context(), addonsNamespace, "ovs-cni-amd64", "node-1"))
	stop = u.run(proxy, true, map[string]string{"OVS_CNI_IMAGE": "example.test/ovs:2"})
	h.Contains(t, u.awaitCondition("WorkflowBlocked", "True CrashLoopBackOff"), "node-1", "kubectl -n cluster-network-addons logs")
	u.cnoctl("status", "--watch", "--timeout", "300ms").Expect(exitUnderWay, "AddonsUpgrade", "CrashLoopBackOff")
	u.cnoctl("abort", "--yes").Expect(exitRefused, "cannot be aborted", "earlier images")
	u.apply("multus: {}, kubeMacPool: {}").Expect(exitDone, "Remove linuxBridge, ovs, nmstate")
	h.Equal(t, "DaemonSets", u.managed("apps/v1", "DaemonSet"), []string{"multus"})
	h.Equal(t, "hooks", u.managed("admissionregistration.k8s.io/v1", "MutatingWebhookConfiguration"), []string{"kubemacpool-mutator"})
	h.Equal(t, "the range", u.macRange(), random)
	rejected := "AddonsUpdate Rejected"
	h.Equal(t, "history", u.history(), []string{"AddonsUpdate Succeeded", "AddonsUpgrade Superseded", rejected, rejected, rejected, "AddonsInstall Succeeded"})

	steerAddons(u)

	record := named("v1", "ConfigMap", addonsNamespace, "network-addons-workflow")
	const newer = `{"version":3,"workflows":7}`
	u.patch(record, `{"data":{"journal":"{\"version\":3,\"workflows\":7}"}}`)
	h.Contains(t, u.awaitCondition("Degraded", "True UnreadableRecord"), "newer release", addonsNamespace)
	u.apply(all).Expect(exitFailure, "newer release")
	u.find(record)
	h.Equal(t, "the newer journal", record.Object["data"].(map[string]any)["journal"], any(newer))
	h.Must(t, u.Client.Delete(t.Context(), record))
	u.awaitCondition("Available", "True AsExpected")
	h.Equal(t, "the range after the record was lost", u.macRange(), random)

	u.apply("multus: {}, "+givenRange).Expect(exitDone, "1. Change the MAC range", "Addresses already handed out", random, "Pods restarted by a rollout:\n  Deployment cluster-network-addons/"+macManager)
	h.Equal(t, "the range", u.macRange(), "06:00:00:00:00:00-06:00:00:00:ff:ff")

	h.Must(t, u.Client.Delete(t.Context(), addonsObject()))
	u.awaitLatest("AddonsRemoval Succeeded")
	for apiVersion, kinds := range map[string]string{
		"v1": "ConfigMap Service ServiceAccount", "apps/v1": "DaemonSet Deployment",
		"rbac.authorization.k8s.io/v1": "Role RoleBinding ClusterRole ClusterRoleBinding", "admissionregistration.k8s.io/v1": "MutatingWebhookConfiguration",
	} {
		for kind := range strings.FieldsSeq(kinds) {
			h.Equal(t, "what is left of kind "+kind, u.managed(apiVersion, kind), nil)
		}
	}
	h.Equal(t, "the operator is kept", u.find(addonWorkload("Deployment", "network-addons-operator")), true)
	h.Equal(t, "users' kinds are kept", slices.Contains(u.managed("apiextensions.k8s.io/v1", "CustomResourceDefinition"), "network-attachment-definitions.k8s.cni.cncf.io"), true)
	stop()
}

// steerAddons pauses, resumes and aborts the rollout of ovs, whose pod must be crashing on one node.
func steerAddons(u addonsUser) {
	t := u.t
	u.cnoctl("pause").Expect(exitDone, "Nothing to do")
	u.apply("multus: {}, kubeMacPool: {}, ovs: {}", "--wait=false").Expect(exitDone, "The operator carries on")

	u.cnoctl("pause", "--dry-run").Expect(exitDone, "Plan: pause workflow a")
	u.cnoctl("pause").Expect(exitDone, "Paused:", "cnoctl resume --addons")
	u.awaitCondition("WorkflowBlocked", "True Paused")
	u.apply("multus: {}").Expect(exitRefused, "is paused")
	h.Contains(t, u.metrics(), `cnoctl_addons_workflow_blocked{cause="Paused"} 1`,
		`cnoctl_addons_workflows_total{kind="AddonsUpgrade",outcome="Superseded"} 1`)

	u.cnoctl("resume", "--addons", "--timeout", "200ms").Expect(exitUnderWay, "The operator carries on")
	h.Equal(t, "still paused", strings.Contains(u.cnoctl("status").Stdout, "Paused:"), false)

	u.cnoctl("abort").Expect(exitRefused, "Remove ovs", "--yes")
	u.cnoctl("abort", "--yes").Expect(exitDone, "Aborted, and undone: multus, kubeMacPool")
	h.Equal(t, "DaemonSets", u.managed("apps/v1", "DaemonSet"), []string{"multus"})
	h.Equal(t, "the last workflow", u.history()[0], "AddonsUpdate Aborted")
	h.Equal(t, "the spec", u.spec(), `{"kubeMacPool":{},"multus":{}}`)
}
