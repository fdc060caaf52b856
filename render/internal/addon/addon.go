// Package addon has the builders that the network add-ons share, on top of those of package operand.
package addon

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

// Namespace holds every add-on.
const Namespace = names.AddonsNamespace

// ClusterCritical is the priority of the pods that no node needs for itself.
const ClusterCritical = "system-cluster-critical"

// Input is all that an add-on is rendered from.
type Input struct {
	Spec      *api.Spec
	Images    Images
	OpenShift bool
	// Confined is set where pods need SecurityContextConstraints.
	Confined bool
}

// Images mirrors render.AddonImages.
type Images struct {
	Multus, LinuxBridge, BridgeMarker, OVS, KubeMacPool, NMState string
}

// BinDir is the host directory where the container runtime finds plugins.
func (in Input) BinDir() string {
	if in.OpenShift {
		return operand.CNIBinDir
	}
	return "/opt/cni/bin"
}

// NamespaceObject allows privileged pods. It has no run level, which would switch SecurityContextConstraints off.
func NamespaceObject() *corev1.Namespace {
	namespace := operand.Namespace(Namespace, map[string]string{
		"pod-security.kubernetes.io/enforce":             "privileged",
		"pod-security.kubernetes.io/audit":               "privileged",
		"pod-security.kubernetes.io/warn":                "privileged",
		"security.openshift.io/scc.podSecurityLabelSync": "false",
	})
	delete(namespace.Annotations, "workload.openshift.io/allowed")
	return namespace
}

// DaemonSet runs the pods where the spec places workloads. Pass it to Confine once it is complete.
func (in Input) DaemonSet(w operand.Workload) *appsv1.DaemonSet {
	w.Namespace = Namespace
	daemonSet := w.DaemonSet()
	in.adapt(daemonSet, &daemonSet.Spec.Template, cmp.Or(in.placement().Workloads, &api.Placement{
		NodeSelector: linux(),
		Tolerations:  []corev1.Toleration{noSchedule(corev1.TaintNodeUnschedulable)},
	}))
	return daemonSet
}

// Deployment runs one pod, never two at a time, where the spec places infrastructure.
func (in Input) Deployment(w operand.Workload) *appsv1.Deployment {
	w.Namespace, w.PodNetwork = Namespace, true
	deployment := w.Deployment(1, ClusterCritical)
	deployment.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	in.adapt(deployment, &deployment.Spec.Template, cmp.Or(in.placement().Infra, nearControlPlane()))
	return deployment
}

func (in Input) placement() *api.PlacementConfiguration {
	return cmp.Or(in.Spec.PlacementConfiguration, &api.PlacementConfiguration{})
}

// adapt makes an add-on's workload of one that was built for the cluster network.
func (in Input) adapt(workload operand.Object, template *corev1.PodTemplateSpec, placement *api.Placement) {
	// With the network's label and release, the stock operator would count it towards its own status and upgrades.
	workload.SetLabels(commonLabels())
	workload.SetAnnotations(nil)
	delete(template.Annotations, "target.workload.openshift.io/management")
	delete(template.Labels, "openshift.io/component")
	maps.Copy(template.Labels, commonLabels())
	pod := &template.Spec
	pod.NodeSelector, pod.Affinity, pod.Tolerations = maps.Clone(placement.NodeSelector), placement.Affinity.DeepCopy(), slices.Clone(placement.Tolerations)
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			containers[i].ImagePullPolicy = in.Spec.ImagePullPolicy
		}
	}
}

const (
	componentLabel = "app.kubernetes.io/component"
	managedByLabel = "app.kubernetes.io/managed-by"
)

func commonLabels() map[string]string {
	return map[string]string{componentLabel: "network", managedByLabel: "cnoctl"}
}

func linux() map[string]string { return map[string]string{corev1.LabelOSStable: "linux"} }

func noSchedule(taint string) corev1.Toleration {
	return corev1.Toleration{Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule}
}

func nearControlPlane() *api.Placement {
	prefer := &corev1.NodeAffinity{}
	placement := &api.Placement{NodeSelector: linux(), Affinity: &corev1.Affinity{NodeAffinity: prefer}}
	for _, role := range []string{"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master"} {
		placement.Tolerations = append(placement.Tolerations, noSchedule(role))
		prefer.PreferredDuringSchedulingIgnoredDuringExecution = append(prefer.PreferredDuringSchedulingIgnoredDuringExecution, corev1.PreferredSchedulingTerm{
			Weight:     10,
			Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{{Key: role, Operator: corev1.NodeSelectorOpExists}}},
		})
	}
	return placement
}

// MarkerAccess returns the account of a program that publishes what a node has as resources of that node.
func MarkerAccess(name string) []operand.Object {
	account := operand.Account{Namespace: Namespace, Name: name}
	role := operand.ClusterRole(name+"-cr", operand.Verbs{"get", "update", "patch"}.On("", "nodes", "nodes/status"))
	return append(account.Objects(), role, operand.ClusterRoleBinding(name+"-crb", role.Name, account.Subject()))
}
