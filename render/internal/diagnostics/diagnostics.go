// Package diagnostics renders the pods that keep testing the pod network.
package diagnostics

import (
	"fmt"
	"reflect"
	"slices"

	configv1 "github.com/openshift/api/config/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const (
	namespace, program                 = names.DiagnosticsNamespace, "cluster-network-operator"
	checkGroup, checks                 = "controlplane.operator.openshift.io", "podnetworkconnectivitychecks"
	targetPort, sourcePort, scrapePort = 8080, 17698, 8443
	priority                           = "openshift-user-critical"
)

// Objects returns the source and the targets, unless diagnostics are off.
func Objects(in operand.Input) ([]operand.Object, error) {
	if !enabled(in) {
		return nil, nil
	}
	return slices.Concat([]operand.Object{
		operand.Namespace(namespace, map[string]string{"openshift.io/cluster-monitoring": "true"}),
		operand.CRD{Group: checkGroup, Kind: "PodNetworkConnectivityCheck", Plural: checks, Versions: []string{"v1alpha1"}, Status: true}.Object(),
		operand.DefaultDeny(namespace),
	}, operand.PrometheusAccess(namespace), source(in), target(in)), nil
}

func enabled(in operand.Input) bool {
	if reflect.ValueOf(in.Diagnostics).IsZero() {
		return !in.Spec.DisableNetworkDiagnostics
	}
	return in.Diagnostics.Mode != configv1.NetworkDiagnosticsDisabled
}

func source(in operand.Input) []operand.Object {
	const name = names.CheckSource
	account := operand.Account{
		Namespace: namespace, Name: "network-diagnostics", Role: "network-diagnostics",
		ClusterRules: append(operand.MetricsRules(),
			operand.Read().On("", "nodes", "pods", "services"), operand.Read().On("discovery.k8s.io", "endpointslices")),
		NamespaceRules: []rbacv1.PolicyRule{operand.ReadWrite().On(checkGroup, checks, checks+"/status"), operand.EventsRule()},
	}
	metrics := operand.Metrics{
		Namespace: namespace, App: name, Service: name, Monitor: name, Secret: name + "-metrics-certs",
		Ports: []operand.MetricsPort{{Name: "metrics", Sidecar: "kube-rbac-proxy", Public: scrapePort, Private: sourcePort}},
	}
	checker := operand.Container{
		Name:     "check-endpoints",
		Image:    in.Images.CheckSource,
		Command:  []string{program, "check-endpoints", "--listen", fmt.Sprintf(":%d", sourcePort)},
		FieldEnv: map[string]string{"POD_NAMESPACE": "metadata.namespace"},
		CPU:      "10m", Memory: "40Mi",
	}
	deployment := workload(in, name, account, append([]operand.Container{checker}, metrics.Sidecars(in)...)...).Deployment(1, priority)
	// Two sources would overwrite each other's results.
	deployment.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	placement := in.Diagnostics.SourcePlacement
	confine(deployment, &deployment.Spec.Template, placement.NodeSelector, placement.Tolerations)
	return slices.Concat(account.Objects(), metrics.Objects(), []operand.Object{operand.Allow(namespace, name, name, scrapePort), deployment})
}

func target(in operand.Input) []operand.Object {
	const name = names.CheckTarget
	account := operand.Account{Namespace: namespace, Name: name}
	pods := workload(in, name, account, operand.Container{
		Name:    name + "-container",
		Image:   in.Images.CheckTarget,
		Command: []string{program, "check-target", "--listen", fmt.Sprintf(":%d", targetPort)},
		CPU:     "10m", Memory: "15Mi",
		Ports:     []corev1.ContainerPort{operand.TCPPort("http", targetPort)},
		Readiness: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(targetPort)}}},
	})
	pods.Avoid = []string{operand.DPUHost, operand.DPU}
	daemonSet := pods.DaemonSet()
	daemonSet.Spec.Template.Spec.PriorityClassName = priority
	placement := in.Diagnostics.TargetPlacement
	confine(daemonSet, &daemonSet.Spec.Template, placement.NodeSelector, placement.Tolerations)
	service := operand.Service(namespace, name, name, operand.ServicePort("http", 80, targetPort))
	return append(account.Objects(), service, operand.Allow(namespace, name, name, targetPort), daemonSet)
}

func workload(in operand.Input, name string, account operand.Account, containers ...operand.Container) operand.Workload {
	return operand.Workload{
		Namespace: namespace, Name: name, App: name,
		ServiceAccount: account.Name,
		Version:        in.ReleaseVersion,
		PodNetwork:     true, NonCritical: true,
		Containers: containers,
	}
}

// confine leaves a workload out of the operator's status, places its pods where
// the administrator says, and has them meet the restricted security profile.
func confine(owner operand.Object, template *corev1.PodTemplateSpec, nodeSelector map[string]string, tolerations []corev1.Toleration) {
	owner.GetLabels()[names.TrackedLabel] = ""
	template.Annotations["openshift.io/required-scc"] = "restricted-v2"
	pod := &template.Spec
	if nodeSelector != nil {
		pod.NodeSelector = nodeSelector
	}
	if tolerations != nil {
		pod.Tolerations = tolerations
	}
	pod.SecurityContext = &corev1.PodSecurityContext{RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}}
	for i := range pod.Containers {
		pod.Containers[i].SecurityContext = &corev1.SecurityContext{
			AllowPrivilegeEscalation: new(false),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		}
	}
}
