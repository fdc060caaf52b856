package harness

import (
	"encoding/json"
	"fmt"

	configv1 "github.com/openshift/api/config/v1"
	mcfgv1 "github.com/openshift/api/machineconfiguration/v1"
	operv1 "github.com/openshift/api/operator/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Where the product keeps things.
const (
	Namespace    = "openshift-network-operator"
	OVNNamespace = "openshift-ovn-kubernetes"
	AppliedName  = "applied-cluster"
	JournalName  = "network-workflow-journal"
)

// Workflow is a stored workflow.
type Workflow struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Kind    string `json:"kind"`
	Phase   string `json:"phase"`
	Step    int    `json:"step"`
	Message string `json:"message"`
	Blocked struct {
		Cause   string `json:"cause"`
		Message string `json:"message"`
	} `json:"blocked"`
	// Abort is set once the workflow is on its way back.
	Abort *struct{} `json:"abort"`
	Plan  struct {
		From *operv1.NetworkSpec `json:"from"`
	} `json:"plan"`
}

// Place is the step and phase, as in "2 Rendering".
func (w Workflow) Place() string { return fmt.Sprintf("%d %s", w.Step, w.Phase) }

type journal struct {
	Workflows []Workflow `json:"workflows"`
}

type pointerTo[T any] interface {
	*T
	client.Object
}

// Find reads an object, and returns nil if there is none.
func Find[T any, P pointerTo[T]](w *World, namespace, name string) P {
	w.t.Helper()
	obj := P(new(T))
	if err := w.Client.Get(w.t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, obj); err != nil {
		Must(w.t, client.IgnoreNotFound(err))
		return nil
	}
	return obj
}

// Get reads an object that must exist.
func Get[T any, P pointerTo[T]](w *World, namespace, name string) P {
	w.t.Helper()
	obj := P(new(T))
	Must(w.t, w.Client.Get(w.t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, obj))
	return obj
}

// Patch sends a merge patch, as an administrator would.
func (w *World) Patch(obj client.Object, patch string) {
	w.t.Helper()
	Must(w.t, w.Client.Patch(w.t.Context(), obj, client.RawPatch(types.MergePatchType, []byte(patch)), client.FieldOwner("administrator")))
}

// Edit sends what edit changes in obj as a merge patch.
func (w *World) Edit(obj client.Object, edit func()) {
	w.t.Helper()
	before := client.MergeFrom(obj.DeepCopyObject().(client.Object))
	edit()
	patch, err := before.Data(obj)
	Must(w.t, err)
	w.Patch(obj, string(patch))
}

// OperatorConfig reads Network.operator.openshift.io/cluster.
func (w *World) OperatorConfig() *operv1.Network { return Get[operv1.Network](w, "", "cluster") }

// ClusterConfig reads Network.config.openshift.io/cluster.
func (w *World) ClusterConfig() *configv1.Network { return Get[configv1.Network](w, "", "cluster") }

// PatchOperatorConfig merges JSON into the operator config's spec.
func (w *World) PatchOperatorConfig(spec string) {
	w.t.Helper()
	w.Patch(w.OperatorConfig(), `{"spec":`+spec+`}`)
}

// PatchOVN merges JSON into the operator config's ovnKubernetesConfig.
func (w *World) PatchOVN(ovn string) {
	w.t.Helper()
	w.PatchOperatorConfig(`{"defaultNetwork":{"ovnKubernetesConfig":` + ovn + `}}`)
}

// PatchClusterConfig merges JSON into the cluster config's spec.
func (w *World) PatchClusterConfig(spec string) {
	w.t.Helper()
	w.Patch(w.ClusterConfig(), `{"spec":`+spec+`}`)
}

// Condition returns one of the operator config's conditions; the zero value if it is absent.
func (w *World) Condition(conditionType string) operv1.OperatorCondition {
	if network := Find[operv1.Network](w, "", "cluster"); network != nil {
		for _, condition := range network.Status.Conditions {
			if condition.Type == conditionType {
				return condition
			}
		}
	}
	return operv1.OperatorCondition{}
}

// AppliedConfigMap reads applied-cluster.
func (w *World) AppliedConfigMap() *corev1.ConfigMap {
	return Get[corev1.ConfigMap](w, Namespace, AppliedName)
}

// Applied returns the applied spec.
func (w *World) Applied() *operv1.NetworkSpec {
	w.t.Helper()
	return Decode[*operv1.NetworkSpec](w.t, w.AppliedConfigMap().Data["applied"])
}

// Checkpoint returns the checkpoint; the zero value if there is none.
func (w *World) Checkpoint() Workflow {
	if cm := Find[corev1.ConfigMap](w, Namespace, AppliedName); cm != nil && cm.Data["workflow"] != "" {
		return Decode[Workflow](w.t, cm.Data["workflow"])
	}
	return Workflow{}
}

// Journal returns the journal's workflows, newest first.
func (w *World) Journal() []Workflow {
	w.t.Helper()
	return Decode[journal](w.t, Get[corev1.ConfigMap](w, Namespace, JournalName).Data["journal"]).Workflows
}

// Events returns the events in the operator's namespace.
func (w *World) Events() []corev1.Event {
	var events corev1.EventList
	Must(w.t, w.Client.List(w.t.Context(), &events, client.InNamespace(Namespace)))
	return events.Items
}

// Pool reads a MachineConfigPool.
func (w *World) Pool(name string) *mcfgv1.MachineConfigPool {
	return Get[mcfgv1.MachineConfigPool](w, "", name)
}

// PoolUpdated reports whether a pool says Updated of its present target.
func (w *World) PoolUpdated(name string) bool {
	pool := w.Pool(name)
	for _, condition := range pool.Status.Conditions {
		if condition.Type == mcfgv1.MachineConfigPoolUpdated {
			return condition.Status == corev1.ConditionTrue && pool.Status.Configuration.Name == pool.Spec.Configuration.Name
		}
	}
	return false
}

// PausePool pauses or unpauses a pool.
func (w *World) PausePool(name string, paused bool) {
	w.t.Helper()
	w.Patch(&mcfgv1.MachineConfigPool{ObjectMeta: metav1.ObjectMeta{Name: name}}, fmt.Sprintf(`{"spec":{"paused":%t}}`, paused))
}

// OVNNode reads the DaemonSet that runs the pod network.
func (w *World) OVNNode() *appsv1.DaemonSet {
	return Get[appsv1.DaemonSet](w, OVNNamespace, "ovnkube-node")
}

// OVNConfig returns ovnkube.conf.
func (w *World) OVNConfig() string {
	return Get[corev1.ConfigMap](w, OVNNamespace, "ovnkube-config").Data["ovnkube.conf"]
}

// Encrypting reports whether the nodes are told to encrypt.
func (w *World) Encrypting() bool {
	return w.OVNNode().Annotations["networkoperator.openshift.io/ipsec-enabled"] == "true"
}

// PodTemplates returns the pod template of every workload, as JSON by name.
func (w *World) PodTemplates() map[string]string {
	var daemonSets appsv1.DaemonSetList
	var deployments appsv1.DeploymentList
	Must(w.t, w.Client.List(w.t.Context(), &daemonSets))
	Must(w.t, w.Client.List(w.t.Context(), &deployments))
	templates := map[string]string{}
	for _, workload := range daemonSets.Items {
		templates[workload.Name] = w.JSON(workload.Spec.Template)
	}
	for _, workload := range deployments.Items {
		templates[workload.Name] = w.JSON(workload.Spec.Template)
	}
	return templates
}

// JSON encodes a value.
func (w *World) JSON(value any) string {
	text, err := json.Marshal(value)
	Must(w.t, err)
	return string(text)
}
