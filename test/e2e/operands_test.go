package e2e_test

import (
	"slices"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/cnoctl/cnoctl/internal/kube/workload"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/internal/sandbox"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const multusNamespace = "openshift-multus"

// scene is a subtest on a world that it shares with others.
type scene struct {
	name string
	play func(*testing.T, *h.World)
}

func playScenes(t *testing.T, w *h.World, scenes ...scene) {
	for _, s := range scenes {
		t.Run(s.name, func(t *testing.T) {
			w.ReportTo(t)
			s.play(t, w)
		})
	}
}

func TestAllOperandsTogether(t *testing.T) {
	playScenes(t, suite.New(t, h.Options{Uninstalled: true}),
		scene{"a webhook waits for its server, and then outlasts its trouble", webhooksWait},
		scene{"an idle operator writes nothing", idleWritesNothing},
		scene{"drift is repaired", driftIsRepaired},
		scene{"nothing is touched while unmanaged", unmanagedTouchesNothing},
		scene{"a broken additional network blocks nothing", brokenNetworkBlocksNothing},
		scene{"what was removed while the operator was down is pruned", prunedAfterRestart},
		scene{"a failed apply is finished before anything is pruned", failedApplyIsFinished},
	)
}

func hasWebhook(w *h.World, name string) bool {
	return h.Find[admissionv1.ValidatingWebhookConfiguration](w, "", name) != nil
}

func webhooksWait(t *testing.T, w *h.World) {
	w.Hold(sandbox.HopWorkloads)
	w.StartOperator()
	w.Eventually("the server is created", func() bool { return h.Find[appsv1.Deployment](w, multusNamespace, names.MultusAdmission) != nil })
	w.AwaitWorkflow("Install", "RollingOut")
	w.AwaitPass()
	h.Equal(t, "a webhook without a server", hasWebhook(w, names.MultusWebhook) || hasWebhook(w, names.NodeIdentityWebhook), false)
	w.Release(sandbox.HopWorkloads)
	w.AwaitWorkflow("Install", "Succeeded")
	both := func() bool { return hasWebhook(w, names.MultusWebhook) && hasWebhook(w, names.NodeIdentityWebhook) }
	w.Eventually("both webhooks are registered", both)

	admission := func() int32 {
		return h.Get[appsv1.Deployment](w, multusNamespace, names.MultusAdmission).Status.AvailableReplicas
	}
	h.Must(t, w.SetNotReady(t.Context(), "master-0"))
	w.Eventually("their servers are down", func() bool { return admission() == 0 })
	w.Consistently("both webhooks stay", both)
	h.Must(t, w.SetReady(t.Context(), "master-0"))
	awaitAllUp(t, w)
}

func awaitAllUp(t *testing.T, w *h.World) {
	w.Eventually("every pod is up", func() bool {
		states, err := workload.List(t.Context(), w.Client)
		h.Must(t, err)
		return !slices.ContainsFunc(states, func(s workload.State) bool { return !s.RolledOut() })
	})
}

func idleWritesNothing(t *testing.T, w *h.World) {
	w.AwaitPass()
	writes := w.RecordWrites()
	w.AwaitPass()
	w.StopOperator()
	w.StartOperator()
	w.AwaitPass()
	w.AwaitPass()
	for _, write := range writes() {
		// AwaitPass itself makes the operator restore a condition.
		if !strings.HasSuffix(write.Path, "operator.openshift.io/v1/networks/cluster/status") {
			t.Errorf("written: %s %.300s", write, write.Body)
		}
	}
}

func driftIsRepaired(t *testing.T, w *h.World) {
	templates, conf, workflows := w.PodTemplates(), w.OVNConfig(), len(w.Journal())
	h.Must(t, w.Client.Delete(t.Context(), h.Get[appsv1.DaemonSet](w, multusNamespace, "multus")))
	w.Eventually("a deleted DaemonSet is back", func() bool { return h.Find[appsv1.DaemonSet](w, multusNamespace, "multus") != nil })

	cm := h.Get[corev1.ConfigMap](w, h.OVNNamespace, names.OVNConfig)
	w.Edit(cm, func() { cm.Data[names.OVNConfigKey] += "# edited\n" })
	w.Eventually("an edited ConfigMap is restored", func() bool { return w.OVNConfig() == conf })

	w.Patch(w.OVNNode(), `{"metadata":{"labels":{"`+names.ManagedLabel+`":null}}}`)
	w.Eventually("a removed label is restored", func() bool { return w.OVNNode().Labels[names.ManagedLabel] == "true" })

	ds := h.Get[appsv1.DaemonSet](w, multusNamespace, "multus")
	stale := h.Decode[*unstructured.Unstructured](t, `{"apiVersion":"apps/v1","kind":"DaemonSet","metadata":{"namespace":"`+multusNamespace+`","name":"multus"},
		"spec":{"template":{"spec":{"containers":[{"name":"`+ds.Spec.Template.Spec.Containers[0].Name+`","image":"old"},{"name":"stale","image":"old"}]}}}}`)
	for _, manager := range []string{"cluster-network-operator", "argocd-controller"} {
		h.Must(t, w.Client.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(stale.DeepCopy()), client.FieldOwner(manager), client.ForceOwnership))
		w.Eventually("the fields of "+manager+" are taken over or dropped", func() bool { return w.PodTemplates()["multus"] == templates["multus"] })
	}
	h.Equal(t, "the pod templates", w.PodTemplates(), templates)
	h.Equal(t, "workflows", len(w.Journal()), workflows)
	awaitAllUp(t, w)
}

func unmanagedTouchesNothing(t *testing.T, w *h.World) {
	w.PatchOperatorConfig(`{"managementState":"Unmanaged"}`)
	w.AwaitPass()
	writes := w.RecordWrites()
	h.Must(t, w.Client.Delete(t.Context(), h.Get[appsv1.DaemonSet](w, multusNamespace, "multus")))
	w.PatchOVN(`{"policyAuditConfig":{"rateLimit":33}}`)
	w.Consistently("the DaemonSet stays away", func() bool { return h.Find[appsv1.DaemonSet](w, multusNamespace, "multus") == nil })
	expectNothingApplied(t, writes())

	w.PatchOperatorConfig(`{"managementState":"Managed"}`)
	w.AwaitWorkflow("Update", "Succeeded")
	h.Get[appsv1.DaemonSet](w, multusNamespace, "multus")
	h.Equal(t, "the rate limit", *w.Applied().DefaultNetwork.OVNKubernetesConfig.PolicyAuditConfig.RateLimit, 33)
}

func attachment(t *testing.T, namespace, name string) *unstructured.Unstructured {
	return h.Decode[*unstructured.Unstructured](t,
		`{"apiVersion":"k8s.cni.cncf.io/v1","kind":"NetworkAttachmentDefinition","metadata":{"namespace":"`+namespace+`","name":"`+name+`"}}`)
}

func hasAttachment(t *testing.T, w *h.World, namespace, name string) bool {
	obj := attachment(t, namespace, name)
	err := w.Client.Get(t.Context(), client.ObjectKeyFromObject(obj), obj)
	h.Must(t, client.IgnoreNotFound(err))
	return err == nil
}

func brokenNetworkBlocksNothing(t *testing.T, w *h.World) {
	lost := strings.Replace(rawNetwork("lost"), "default", "later", 1)
	file := `{"spec":{"additionalNetworks":[` + lost + `,` + rawNetwork("sound") + `],"defaultNetwork":{"ovnKubernetesConfig":{"policyAuditConfig":{"rateLimit":34}}}}}`
	withFile(w, file, "apply", "--yes").Expect(exitDone, "Succeeded", "Warning: the operator is degraded", "later/lost")
	h.Contains(t, w.Condition("Degraded").Message, "later/lost", "not found")
	h.Equal(t, "the sound network exists", hasAttachment(t, w, "default", "sound"), true)

	before := w.OVNNode().Generation
	withFile(w, "spec: {defaultNetwork: {ovnKubernetesConfig: {policyAuditConfig: {rateLimit: 35}}}}", "apply", "--yes").Expect(exitDone, "Succeeded")
	h.Equal(t, "the nodes' generation after a later change", w.OVNNode().Generation, before+1)

	h.Must(t, w.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: objectNamed("", "later")}))
	w.Wake() // sooner than the operator's own retry
	w.AwaitCondition("Degraded", "False")
	h.Equal(t, "the healed network exists", hasAttachment(t, w, "later", "lost"), true)
}

func prunedAfterRestart(t *testing.T, w *h.World) {
	h.Must(t, w.Client.Create(t.Context(), attachment(t, "default", "theirs")))
	w.StopOperator()
	w.PatchOperatorConfig(`{"additionalNetworks":[` + rawNetwork("sound") + `]}`)
	w.StartOperator()
	w.Eventually("the removed network is pruned", func() bool { return !hasAttachment(t, w, "later", "lost") })
	w.AwaitWorkflow("Update", "Succeeded")
	h.Equal(t, "the others stay", hasAttachment(t, w, "default", "theirs") && hasAttachment(t, w, "default", "sound"), true)
}

func failedApplyIsFinished(t *testing.T, w *h.World) {
	cm, generation := h.Get[corev1.ConfigMap](w, h.OVNNamespace, names.OVNConfig), w.OVNNode().Generation
	w.Edit(cm, func() { cm.Immutable, cm.Data[names.OVNConfigKey] = new(true), cm.Data[names.OVNConfigKey]+"# stale\n" })
	w.PatchOperatorConfig(`{"additionalNetworks":null,"useMultiNetworkPolicy":true}`)
	h.Contains(t, w.AwaitCondition("WorkflowBlocked", "True").Message, names.OVNConfig, "immutable")
	w.Consistently("the change is not done, and nothing is pruned", func() bool {
		return w.Checkpoint().Phase == "RollingOut" && hasAttachment(t, w, "default", "sound")
	})
	h.Get[appsv1.DaemonSet](w, multusNamespace, "multus-networkpolicy")
	// Pods that restarted now would read the old file, and never restart for the new one.
	h.Equal(t, "the nodes' generation", w.OVNNode().Generation, generation)

	h.Must(t, w.Client.Delete(t.Context(), cm))
	w.AwaitWorkflow("Update", "Succeeded")
	h.Equal(t, "the nodes' generation afterwards", w.OVNNode().Generation, generation+1)
	h.Equal(t, "the removed network exists", hasAttachment(t, w, "default", "sound"), false)
}

func TestAThirdPartyPluginKeepsItsStatusAndGetsKubeProxyOnlyIfAsked(t *testing.T) {
	calico := sandbox.DefaultClusterConfig()
	calico.NetworkType = "Calico"
	spec := h.Light(&operv1.NetworkSpec{DeployKubeProxy: new(false)})
	w := suite.New(t, h.Options{Uninstalled: true, Cluster: sandbox.Options{ClusterConfig: calico, OperatorConfig: spec}})
	w.DisableNodeIdentity()
	w.Patch(w.ClusterConfig(), `{"status":{"networkType":"Calico","clusterNetworkMTU":1410,"clusterNetwork":[{"cidr":"10.128.0.0/15","hostPrefix":26}],"serviceNetwork":["172.30.0.0/16"]}}`)
	theirs := w.ClusterConfig().Status
	w.StartOperator()
	w.AwaitWorkflow("Install", "Succeeded")
	h.Equal(t, "kube-proxy was written", slices.ContainsFunc(w.Writes(), func(write h.Write) bool { return strings.Contains(write.Path, "kube-proxy") }), false)

	const proxy = "openshift-kube-proxy"
	w.PatchOperatorConfig(`{"deployKubeProxy":true}`)
	w.AwaitWorkflow("Update", "Succeeded")
	h.Get[appsv1.DaemonSet](w, proxy, proxy)
	w.StopOperator()
	w.PatchOperatorConfig(`{"deployKubeProxy":false}`)
	w.StartOperator()
	w.Eventually("kube-proxy is pruned", func() bool { return h.Find[appsv1.DaemonSet](w, proxy, proxy) == nil })
	h.Equal(t, "the plugin's status", w.ClusterConfig().Status, theirs)
}
