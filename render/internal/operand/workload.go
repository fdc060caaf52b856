package operand

import (
	"cmp"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cnoctl/cnoctl/internal/names"
)

// Workload describes pods. Unless it says otherwise they use the host's
// network, and so can run before any pod network does.
type Workload struct {
	Namespace, Name string
	// App is the selector's label value, which cannot change on a live object.
	App            string
	ServiceAccount string
	Version        string
	// Selector replaces app=App where stock's selector is another.
	Selector map[string]string
	// PodNetwork puts the pods on the pod network.
	PodNetwork bool
	// NonCritical says that the network works without the pods, so nothing waits for them.
	NonCritical bool
	// Avoid keeps the pods off the nodes that have one of these labels.
	Avoid []string
	// MaxUnavailable is the share of a DaemonSet that is replaced at a time; 10% if empty.
	MaxUnavailable string
	// State is recorded on the workload and on its pods, so a change rolls them.
	State map[string]string
	// ReadAtStart is the content of each file that the pods read only when they
	// start. A change rolls them.
	ReadAtStart                []map[string]string
	InitContainers, Containers []Container
}

// DaemonSet runs the pods on every Linux node.
func (w Workload) DaemonSet() *appsv1.DaemonSet {
	template := w.template()
	template.Annotations["cluster-autoscaler.kubernetes.io/enable-ds-eviction"] = "false"
	template.Spec.PriorityClassName = "system-node-critical"
	template.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	return &appsv1.DaemonSet{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "DaemonSet"},
		ObjectMeta: w.meta(),
		Spec: appsv1.DaemonSetSpec{
			Selector: w.selector(),
			Template: template,
			UpdateStrategy: appsv1.DaemonSetUpdateStrategy{
				Type:          appsv1.RollingUpdateDaemonSetStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromString(cmp.Or(w.MaxUnavailable, "10%")))},
			},
		},
	}
}

// ControlPlaneDeployment runs the pods on control-plane nodes. It never
// surges, because there may be no node with the pods' host ports free.
func (w Workload) ControlPlaneDeployment(replicas int32) *appsv1.Deployment {
	deployment := w.Deployment(replicas, "")
	OnControlPlane(&deployment.Spec.Template.Spec, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable, corev1.TaintNodeNetworkUnavailable)
	deployment.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{
		MaxSurge:       new(intstr.FromInt32(0)),
		MaxUnavailable: new(intstr.FromInt32(1)),
	}
	return deployment
}

// Deployment runs the pods on any Linux node without a taint.
func (w Workload) Deployment(replicas int32, priority string) *appsv1.Deployment {
	template := w.template()
	template.Spec.PriorityClassName = priority
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: w.meta(),
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas,
			Selector: w.selector(),
			Template: template,
			Strategy: appsv1.DeploymentStrategy{Type: appsv1.RollingUpdateDeploymentStrategyType},
		},
	}
}

// OnControlPlane keeps a pod to the control-plane nodes, tolerating their taint and these alone.
func OnControlPlane(pod *corev1.PodSpec, taints ...string) {
	const master = "node-role.kubernetes.io/master"
	pod.PriorityClassName = "system-cluster-critical"
	pod.NodeSelector[master] = ""
	pod.Tolerations = nil
	for _, taint := range append([]string{master}, taints...) {
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Key: taint, Operator: corev1.TolerationOpExists})
	}
}

func (w Workload) meta() metav1.ObjectMeta {
	annotations := map[string]string{names.VersionAnnotation: w.Version}
	maps.Copy(annotations, w.State)
	if w.NonCritical {
		annotations[names.NonCriticalAnnotation] = marked
	}
	return metav1.ObjectMeta{
		Namespace:   w.Namespace,
		Name:        w.Name,
		Labels:      map[string]string{names.TrackedLabel: names.TrackedLabelValue},
		Annotations: annotations,
	}
}

func (w Workload) selector() *metav1.LabelSelector {
	if w.Selector != nil {
		return &metav1.LabelSelector{MatchLabels: w.Selector}
	}
	return &metav1.LabelSelector{MatchLabels: map[string]string{"app": w.App}}
}

func (w Workload) template() corev1.PodTemplateSpec {
	annotations := map[string]string{
		"target.workload.openshift.io/management": `{"effect": "PreferredDuringScheduling"}`,
		names.ConfigHashAnnotation:                hash(w.ReadAtStart),
	}
	maps.Copy(annotations, w.State)
	pod := corev1.PodSpec{
		ServiceAccountName: w.ServiceAccount,
		HostNetwork:        true,
		DNSPolicy:          corev1.DNSDefault,
		NodeSelector:       map[string]string{corev1.LabelOSStable: "linux"},
	}
	if w.PodNetwork {
		pod.HostNetwork, pod.DNSPolicy = false, corev1.DNSClusterFirst
	}
	pod.Affinity = avoiding(w.Avoid)
	for _, c := range w.InitContainers {
		pod.InitContainers = append(pod.InitContainers, c.build())
		pod.Volumes = addVolumes(pod.Volumes, c.Mounts)
	}
	for _, c := range w.Containers {
		pod.Containers = append(pod.Containers, c.build())
		pod.Volumes = addVolumes(pod.Volumes, c.Mounts)
	}
	labels := map[string]string{"app": w.App, "component": "network", "type": "infra", "openshift.io/component": "network"}
	maps.Copy(labels, w.Selector)
	return corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Annotations: annotations, Labels: labels}, Spec: pod}
}

// Labels of the two nodes that a machine with a data processing unit appears as.
const (
	// DPUHost runs the workloads, and has no Open vSwitch.
	DPUHost = "network.operator.openshift.io/dpu-host"
	// DPU runs the host's network, under an operator of its own.
	DPU = "network.operator.openshift.io/dpu"
)

func avoiding(labels []string) *corev1.Affinity {
	if len(labels) == 0 {
		return nil
	}
	var term corev1.NodeSelectorTerm
	for _, label := range labels {
		term.MatchExpressions = append(term.MatchExpressions, corev1.NodeSelectorRequirement{Key: label, Operator: corev1.NodeSelectorOpDoesNotExist})
	}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{term}},
	}}
}

// RunAsNobody has a pod run as an unprivileged user in a namespace that assigns none.
func RunAsNobody(pod *corev1.PodSpec) {
	pod.SecurityContext = &corev1.PodSecurityContext{RunAsNonRoot: new(true), RunAsUser: new(int64(65534))}
}
