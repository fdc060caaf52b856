// Package whereabouts renders the IPAM plugin that shares a range among all nodes.
package whereabouts

import (
	"embed"
	"net"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/multus"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const (
	namespace  = names.MultusNamespace
	group      = "whereabouts.cni.cncf.io"
	configName = "whereabouts-flatfile-config"
	programs   = "/usr/src/whereabouts/bin"
	// cniDir is where the pods see the host's RuntimeCNIDir.
	cniDir  = "/host/etc/cni/net.d"
	hostDir = operand.RuntimeCNIDir + "/whereabouts.d"

	pluginConfig = `{
  "datastore": "kubernetes",
  "configuration_path": "` + hostDir + `",
  "kubernetes": {"kubeconfig": "` + hostDir + `/whereabouts.kubeconfig"},
  "reconciler_cron_expression": "30 4 * * *",
  "log_level": "verbose"
}`
)

//go:embed scripts/*.sh
var scriptFiles embed.FS

// Objects returns what the plugin needs wherever Multus runs, and its
// controllers if one of the spec's networks uses it.
func Objects(in operand.Input) ([]operand.Object, error) {
	if !in.Multus() {
		return nil, nil
	}
	v1alpha1, own := []string{"v1alpha1"}, operand.ReadWrite()
	role := operand.ClusterRole("whereabouts-cni",
		own.On(group, "ippools", "overlappingrangeipreservations", "nodeslicepools", "nodeslicepools/status", "nodeslicepools/finalizers"),
		own.On("k8s.cni.cncf.io", "network-attachment-definitions", "network-attachment-definitions/finalizers"),
		own.On("coordination.k8s.io", "leases"),
		operand.Read().On("", "pods", "nodes"),
		operand.EventsRule(),
	)
	objects := []operand.Object{
		operand.CRD{Group: group, Kind: "IPPool", Plural: "ippools", Versions: v1alpha1}.Object(),
		operand.CRD{Group: group, Kind: "OverlappingRangeIPReservation", Plural: "overlappingrangeipreservations", Versions: v1alpha1}.Object(),
		// No status subresource: the controller writes the status with the object.
		operand.CRD{Group: group, Kind: "NodeSlicePool", Plural: "nodeslicepools", Versions: v1alpha1}.Object(),
		operand.ConfigMap(namespace, configName, configData()),
		role, operand.ClusterRoleBinding("multus-whereabouts", role.Name, multus.ToolsAccount().Subject()),
	}
	if _, used := config.IPAMDaemons(in.Spec); used {
		objects = append(objects, reconciler(in))
		objects = append(objects, sliceController(in)...)
	}
	return objects, nil
}

func configData() map[string]string { return map[string]string{"whereabouts.conf": pluginConfig} }

// NodeAgent returns the container that keeps the plugin's files on a node, and
// its scripts. The plugin's token is that pod's, so the pod must always be there.
func NodeAgent(in operand.Input) (operand.Container, *corev1.ConfigMap, error) {
	const scriptsName = "whereabouts-scripts"
	scripts, err := operand.Scripts(namespace, scriptsName, scriptFiles, "agent.sh")
	return operand.Container{
		Name:    "kube-multus-additional-cni-plugins",
		Image:   in.Images.Whereabouts,
		Command: operand.Script("agent.sh"),
		Env: map[string]string{
			"API_SERVER":            "https://" + net.JoinHostPort(in.APIServerHost, in.APIServerPort),
			"WHEREABOUTS_NAMESPACE": namespace,
		},
		CPU: "10m", Memory: "10Mi",
		Privileged: true,
		Mounts: []operand.Mount{
			operand.ScriptsMount(scriptsName),
			operand.ConfigMapAt(configName, "/etc/whereabouts/config"),
			operand.HostPath(operand.RuntimeCNIDir, cniDir),
		},
	}, scripts, err
}

func controller(in operand.Input, command string, mounts ...operand.Mount) operand.Container {
	return operand.Container{
		Name:     "whereabouts",
		Image:    in.Images.Whereabouts,
		Command:  []string{programs + "/" + command},
		FieldEnv: map[string]string{"NODENAME": "spec.nodeName", "WHEREABOUTS_NAMESPACE": "metadata.namespace"},
		CPU:      "50m", Memory: "50Mi",
		Mounts: mounts,
	}
}

// reconciler frees the addresses of pods that vanished.
func reconciler(in operand.Input) operand.Object {
	const name = "whereabouts-reconciler"
	c := controller(in, "entrypoint.sh",
		operand.HostPath(operand.RuntimeCNIDir, cniDir),
		// The administrator's own schedule.
		operand.OptionalConfigMapAt("whereabouts-config", "/cron-schedule").Renaming("reconciler_cron_expression", "config"),
	)
	c.Env = in.APIServerEnv()
	return operand.Workload{
		Namespace: namespace, Name: name, App: name, Selector: map[string]string{"name": name},
		ServiceAccount: names.MultusToolsServiceAccount,
		Version:        in.ReleaseVersion,
		Containers:     []operand.Container{c},
	}.DaemonSet()
}

// sliceController divides a range among the nodes, for networks that ask for that.
func sliceController(in operand.Input) []operand.Object {
	const name = "whereabouts-controller"
	deployment := operand.Workload{
		Namespace: namespace, Name: name, App: name,
		ServiceAccount: names.MultusToolsServiceAccount,
		Version:        in.ReleaseVersion,
		PodNetwork:     true,
		ReadAtStart:    []map[string]string{configData()},
		Containers:     []operand.Container{controller(in, "node-slice-controller", operand.ConfigMapAt(configName, cniDir+"/whereabouts.d"))},
	}.Deployment(1, "system-node-critical")
	return []operand.Object{deployment, operand.Allow(namespace, name, name)}
}
