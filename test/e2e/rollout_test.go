package e2e_test

import (
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

func ofRelease(release string) h.Operator {
	return h.NativeWith(map[string]string{"RELEASE_VERSION": release, "OVN_IMAGE": "registry.invalid/ovn:" + release})
}

func TestRollouts(t *testing.T) {
	encrypted := withOVN(operv1.OVNKubernetesConfig{IPsecConfig: &operv1.IPsecConfig{Mode: operv1.IPsecModeFull}})
	playScenes(t, suite.New(t, h.Options{Operator: ofRelease("4.22.0"), Cluster: sandbox.Options{OperatorConfig: encrypted}}),
		scene{"a plain reboot is no rollout", rebootIsNoRollout},
		scene{"a crash loop is named by pod and node", crashLoopIsNamed},
		scene{"an upgrade pulls, then rolls the nodes, then the control plane", upgradeKeepsItsOrder},
		scene{"a create-only object is left as it is", createOnlyIsLeft},
		scene{"a DaemonSet that wants no pods is finished", noPodsIsFinished},
	)
}

func rebootIsNoRollout(_ *testing.T, w *h.World) {
	w.AwaitRound(0)
	w.HoldNode("worker-0", sandbox.StageRebooting)
	w.Reboot("worker-0")
	w.Eventually("its pod is down", func() bool { return w.OVNNode().Status.NumberReady == 2 })
	w.Consistently("the operator is at rest", func() bool {
		return w.Condition("Progressing").Status == "False" && w.Condition("Degraded").Status == "False"
	})
	w.ReleaseNode("worker-0")
	w.Eventually("its pod is back", func() bool { return w.OVNNode().Status.NumberReady == 3 })
}

func crashLoopIsNamed(t *testing.T, w *h.World) {
	h.Must(t, w.CrashLoop(t.Context(), h.OVNNamespace, names.OVNNode, "worker-1"))
	w.PatchOVN(`{"policyAuditConfig":{"rateLimit":33}}`)
	degraded := w.AwaitCondition("Degraded", "True")
	h.Equal(t, "the reason", degraded.Reason, "CrashLoopBackOff")
	h.Contains(t, degraded.Message, "pod ovnkube-node-worker-1", "node worker-1")
	w.AwaitWorkflow("Update", "RollingOut")

	h.Must(t, w.EndCrashLoop(t.Context(), h.OVNNamespace, names.OVNNode, "worker-1"))
	w.AwaitWorkflow("Update", "Succeeded")
	w.AwaitCondition("Degraded", "False")
}

// releases are those of the nodes and the control plane, then the two that the operator reports.
func releases(w *h.World) [4]string {
	return [4]string{
		w.OVNNode().Annotations[names.VersionAnnotation],
		h.Get[appsv1.Deployment](w, h.OVNNamespace, names.OVNControlPlane).Annotations[names.VersionAnnotation],
		w.OperatorConfig().Status.Version, h.Get[configv1.ClusterOperator](w, "", "network").Status.Versions[0].Version,
	}
}

func upgradeKeepsItsOrder(t *testing.T, w *h.World) {
	const old, next = "4.22.0", "4.22.1"
	staysAt := func(want [4]string) {
		t.Helper()
		w.Eventually("the releases are "+w.JSON(want), func() bool { return releases(w) == want })
		w.ReplaceOperator(ofRelease(next))
		w.Consistently("the releases are "+w.JSON(want), func() bool { return releases(w) == want })
		h.Equal(t, "Progressing", w.Condition("Progressing").Status, "True")
	}
	// Each stage is held by a pod that does not come up.
	h.Must(t, w.CrashLoop(t.Context(), h.OVNNamespace, names.OVNNode, "worker-1"))
	h.Must(t, w.CrashLoop(t.Context(), h.OVNNamespace, names.OVNControlPlane, "master-0"))
	w.Hold(sandbox.HopWorkloads)
	reboots := w.Reboots()

	w.ReplaceOperator(ofRelease(next))
	id := w.AwaitWorkflow("Upgrade", "RollingOut").ID
	h.Contains(t, w.PodTemplates()[names.OVNPrePuller], "ovn:"+next)
	staysAt([4]string{old, old, old, old})
	w.Release(sandbox.HopWorkloads)
	staysAt([4]string{next, old, old, old})
	h.Must(t, w.EndCrashLoop(t.Context(), h.OVNNamespace, names.OVNNode, "worker-1"))
	staysAt([4]string{next, next, old, old})
	h.Must(t, w.EndCrashLoop(t.Context(), h.OVNNamespace, names.OVNControlPlane, "master-0"))

	h.Equal(t, "the workflow", w.AwaitWorkflow("Upgrade", "Succeeded").ID, id)
	w.Eventually("the release is reported", func() bool { return releases(w) == [4]string{next, next, next, next} })
	h.Equal(t, "the pre-puller", h.Find[appsv1.DaemonSet](w, h.OVNNamespace, names.OVNPrePuller), nil)
	h.Equal(t, "reboots", w.Reboots(), reboots)
}

func createOnlyIsLeft(t *testing.T, w *h.World) {
	config := h.Get[mcfgv1.MachineConfig](w, "", names.IPsecWorkerMachineConfig)
	w.Patch(config, `{"metadata":{"annotations":{"`+names.HashAnnotation+`":"of another release"}}}`)
	w.AwaitPass()
	w.AwaitPass()
	h.Equal(t, "its resourceVersion", h.Get[mcfgv1.MachineConfig](w, "", config.Name).ResourceVersion, config.ResourceVersion)
}

func noPodsIsFinished(t *testing.T, w *h.World) {
	for node := range w.Machines() {
		w.Patch(&corev1.Node{ObjectMeta: objectNamed("", node)}, `{"metadata":{"labels":{"network.operator.openshift.io/dpu-host":""}}}`)
	}
	daemon := func() *appsv1.DaemonSet { return h.Get[appsv1.DaemonSet](w, h.OVNNamespace, names.IPsecHost) }
	w.Eventually("the IPsec daemon wants no pods", func() bool { return daemon().Status.DesiredNumberScheduled == 0 })
	w.ReplaceOperator(ofRelease("4.22.2"))
	w.Eventually("the release is reported", func() bool { return w.OperatorConfig().Status.Version == "4.22.2" })
	w.AwaitCondition("Progressing", "False")
	h.Equal(t, "the daemon's release", daemon().Annotations[names.VersionAnnotation], "4.22.2")
}
