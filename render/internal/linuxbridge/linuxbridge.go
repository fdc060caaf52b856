// Package linuxbridge renders the add-on that installs the bridge and tuning plugins, and publishes each node's bridges.
package linuxbridge

import (
	"embed"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cnoctl/cnoctl/render/internal/addon"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const (
	installerName = "kube-cni-linux-bridge-plugin"
	markerName    = "bridge-marker"
)

//go:embed scripts/*.sh
var scriptFiles embed.FS

// Objects returns the installer and the marker.
func Objects(in addon.Input) ([]operand.Object, error) {
	scripts, err := operand.Scripts(addon.Namespace, "linux-bridge-scripts", scriptFiles, "install.sh")
	if err != nil {
		return nil, err
	}
	account := operand.Account{Namespace: addon.Namespace, Name: "linux-bridge"}
	installer := in.DaemonSet(operand.Workload{
		Name: installerName, App: "cni-plugins", Selector: map[string]string{"name": installerName},
		ServiceAccount: account.Name, PodNetwork: true,
		ReadAtStart: []map[string]string{scripts.Data},
		Containers: []operand.Container{{
			Name: "cni-plugins", Image: in.Images.LinuxBridge,
			Command: operand.Script("install.sh", in.BinDir()),
			CPU:     "10m", Memory: "15Mi", Privileged: true,
			Mounts: []operand.Mount{operand.ScriptsMount(scripts.Name), operand.HostPath(in.BinDir(), "/opt/cni/bin")},
		}},
	})
	installer.Spec.Template.Spec.PriorityClassName = addon.ClusterCritical
	return slices.Concat(account.Objects(), []operand.Object{scripts}, in.Confine(installer), addon.MarkerAccess(markerName), in.Confine(marker(in))), nil
}

func marker(in addon.Input) *appsv1.DaemonSet {
	const healthPort = 8081
	health := corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: "/healthz", Port: intstr.FromInt32(healthPort)}}
	daemonSet := in.DaemonSet(operand.Workload{
		Name: markerName, App: markerName, Selector: map[string]string{"name": markerName}, ServiceAccount: markerName,
		Containers: []operand.Container{{
			Name: markerName, Image: in.Images.BridgeMarker, NodeFlag: "-node-name",
			CPU: "10m", Memory: "15Mi",
			Ports:     []corev1.ContainerPort{operand.TCPPort("health", healthPort)},
			Mounts:    []operand.Mount{operand.ScratchAt("/tmp")},
			Readiness: &corev1.Probe{ProbeHandler: health, InitialDelaySeconds: 5, PeriodSeconds: 10},
			Liveness:  &corev1.Probe{ProbeHandler: health, InitialDelaySeconds: 10, PeriodSeconds: 20},
		}},
	})
	pod := &daemonSet.Spec.Template.Spec
	pod.SecurityContext = &corev1.PodSecurityContext{RunAsNonRoot: new(true), RunAsUser: new(int64(1001))}
	pod.Containers[0].SecurityContext = &corev1.SecurityContext{ReadOnlyRootFilesystem: new(true)}
	return daemonSet
}
