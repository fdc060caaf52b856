package e2e_test

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	corev1 "k8s.io/api/core/v1"

	h "github.com/cnoctl/cnoctl/test/harness"
)

func clusterOperatorConditions(w *h.World) map[string]string {
	conditions := map[string]string{}
	for _, condition := range h.Get[configv1.ClusterOperator](w, "", "network").Status.Conditions {
		conditions[string(condition.Type)] = string(condition.Status)
	}
	return conditions
}

func TestInstallPublishesTheNetworkAndKeepsDefaultsOutOfTheUsersConfig(t *testing.T) {
	w := suite.New(t, h.Options{Full: true})
	w.AwaitPass()

	h.Equal(t, "the cluster config's status", w.ClusterConfig().Status, configv1.NetworkStatus{
		NetworkType: "OVNKubernetes", ClusterNetworkMTU: 1400, ServiceNetwork: []string{"172.30.0.0/16"},
		ClusterNetwork: []configv1.ClusterNetworkEntry{{CIDR: "10.128.0.0/14", HostPrefix: 23}},
	})
	h.Equal(t, "ready node pods", w.OVNNode().Status.NumberReady, 3)
	w.ExpectReboots(0)
	w.ExpectPodMTU(1400)

	written := w.OperatorConfig().Spec
	h.Equal(t, "the merged service network", written.ServiceNetwork, []string{"172.30.0.0/16"})
	h.Equal(t, "the user's ovnKubernetesConfig", written.DefaultNetwork.OVNKubernetesConfig, nil)
	h.Equal(t, "the user's deployKubeProxy", written.DeployKubeProxy, nil)
	h.Contains(t, w.AppliedConfigMap().Data["applied"], `"mtu":1400`, `"genevePort":6081`, `"deployKubeProxy":false`)

	h.Equal(t, "the ClusterOperator's conditions", clusterOperatorConditions(w), map[string]string{
		"Available": "True", "Progressing": "False", "Degraded": "False", "Upgradeable": "True", "WorkflowComplete": "True", "WorkflowBlocked": "False",
	})
	status := h.Get[configv1.ClusterOperator](w, "", "network").Status
	h.Equal(t, "its versions", status.Versions, []configv1.OperandVersion{{Name: "operator", Version: "0.0.1-snapshot"}})
	h.Contains(t, w.JSON(status.RelatedObjects), h.OVNNamespace, "ovnkube-node")

	var reasons []string
	for _, event := range w.Events() {
		reasons = append(reasons, event.Reason)
	}
	h.Equal(t, "events", reasons, []string{"Pending", "Validating", "Rendering", "RollingOut", "WaitingForMachines", "Finalizing", "Succeeded"})

	// The default is carried forward, and not worked out again.
	w.Patch(h.Get[corev1.ConfigMap](w, h.Namespace, "mtu"), `{"data":{"mtu":"9000"}}`)
	w.PatchOVN(`{"policyAuditConfig":{"rateLimit":33}}`)
	w.AwaitWorkflow("Update", "Succeeded")
	h.Equal(t, "the applied MTU", *w.Applied().DefaultNetwork.OVNKubernetesConfig.MTU, 1400)
	h.Equal(t, "the user's MTU", w.OperatorConfig().Spec.DefaultNetwork.OVNKubernetesConfig.MTU, nil)

	w.PatchOVN(`{"genevePort":6082}`)
	w.Eventually("the ClusterOperator is Degraded", func() bool { return clusterOperatorConditions(w)["Degraded"] == "True" })
	h.Equal(t, "a warning tells of the rejection", slices.ContainsFunc(w.Events(), func(e corev1.Event) bool {
		return e.Reason == "Rejected" && e.Type == corev1.EventTypeWarning && strings.Contains(e.Message, "genevePort")
	}), true)
}

func TestRecordsOfANewerReleaseAreRefusedAndNeverOverwritten(t *testing.T) {
	w := suite.New(t, h.Options{})
	const newer = `{"version":3,"step":{"of":"another shape"}}`
	for _, record := range []struct {
		configMap string
		renew     func(*corev1.ConfigMap)
	}{
		{h.AppliedName, func(cm *corev1.ConfigMap) { cm.Data["workflow"] = newer }},
		{h.AppliedName, func(cm *corev1.ConfigMap) { cm.Annotations["cnoctl.io/applied-version"] = "2" }},
		{h.JournalName, func(cm *corev1.ConfigMap) { cm.Data["journal"] = newer }},
	} {
		cm := h.Get[corev1.ConfigMap](w, h.Namespace, record.configMap)
		original, writes := cm.DeepCopy(), w.RecordWrites()
		w.Edit(cm, func() { record.renew(cm) })
		h.Contains(t, w.AwaitCondition("Degraded", "True").Message, "newer release", record.configMap)

		w.PatchOVN(`{"policyAuditConfig":{"rateLimit":33}}`)
		w.CnoctlReadOnly(migrate(1354, "--yes")...).Expect(exitFailure, "newer release")
		w.CnoctlReadOnly("force-reset", "--yes").Expect(exitFailure, "newer release")
		w.AwaitPassThatWrites("Degraded")
		h.Equal(t, "the record's resourceVersion", h.Get[corev1.ConfigMap](w, h.Namespace, record.configMap).ResourceVersion, cm.ResourceVersion)
		expectNothingApplied(t, writes())

		w.PatchOVN(`null`)
		w.Edit(cm, func() { cm.Data, cm.Annotations = original.Data, original.Annotations })
		w.AwaitCondition("Degraded", "False")
	}
}

func fetch(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	h.Must(t, err)
	defer func() { h.Must(t, response.Body.Close()) }()
	body, err := io.ReadAll(response.Body)
	h.Must(t, err)
	h.Equal(t, "the status of "+url, response.StatusCode, http.StatusOK)
	return string(body)
}

func TestTheProgramServesProbesAndMetricsAndGivesUpItsLeaseOnSIGTERM(t *testing.T) {
	program, probes, metrics := suite.Program(t, "cluster-network-operator"), h.FreeAddress(t), h.FreeAddress(t)
	w := suite.New(t, h.Options{Operator: h.Process(program, "--health-probe-bind-address", probes, "--metrics-bind-address", metrics)})

	h.Equal(t, "/healthz", fetch(t, "http://"+probes+"/healthz"), "ok")
	h.Equal(t, "/readyz", fetch(t, "http://"+probes+"/readyz"), "ok")
	w.PatchOVN(`{"mtu":1354}`)
	w.AwaitCondition("WorkflowBlocked", "True")
	w.Eventually("the metrics show the wait", func() bool {
		text := fetch(t, "http://"+metrics+"/metrics")
		return strings.Contains(text, `cnoctl_workflow_phase{kind="MTUMigration",phase="Pending"} 1`) &&
			strings.Contains(text, `cnoctl_workflow_blocked{cause="AwaitingApproval"} 1`)
	})
	h.Contains(t, fetch(t, "http://"+metrics+"/metrics"),
		`cnoctl_workflows_total{kind="Install",outcome="Succeeded"} 1`,
		`cnoctl_workflow_phase_duration_seconds_count{kind="Install",phase="RollingOut"} 1`)

	w.StopOperator()
	w.CnoctlReadOnly("status").Expect(exitDone, "native", "is not running")
}
