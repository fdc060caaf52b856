// Package multus renders Multus, which stands between the container runtime and
// the default network, and the namespace that its companions share.
package multus

import (
	"embed"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const namespace = names.MultusNamespace

//go:embed scripts/*.sh
var scriptFiles embed.FS

// Objects returns Multus, unless the spec disables it.
func Objects(in operand.Input) ([]operand.Object, error) {
	if !in.Multus() {
		return nil, nil
	}
	scripts, err := InstallScripts(names.Multus + "-scripts")
	if err != nil {
		return nil, err
	}
	config, err := daemonConfigMap(in)
	if err != nil {
		return nil, err
	}
	account, access := daemonAccess(in)
	daemonSet := operand.Workload{
		Namespace: namespace, Name: names.Multus, App: names.Multus,
		ServiceAccount: account,
		Version:        in.ReleaseVersion,
		ReadAtStart:    []map[string]string{scripts.Data, config.Data},
		Containers:     []operand.Container{daemon(in, scripts, config)},
	}.DaemonSet()
	daemonSet.Spec.Template.Spec.HostPID = true
	return slices.Concat(
		[]operand.Object{operand.NamedNamespace(namespace), operand.DefaultDeny(namespace), scripts, config, daemonSet},
		access, sharedAccess(), operand.PrometheusAccess(namespace),
	), nil
}

// InstallScripts returns the ConfigMap that an Installer needs.
func InstallScripts(name string) (*corev1.ConfigMap, error) {
	return operand.Scripts(namespace, name, scriptFiles, "install.sh")
}

// Installer copies the plugins in a directory of its image to the host, and
// then runs its Args as a command.
func Installer(scripts *corev1.ConfigMap, name, image, directory string) operand.Container {
	return operand.Container{
		Name:    name,
		Image:   image,
		Command: operand.Script("install.sh", directory),
		CPU:     "10m", Memory: "10Mi",
		Privileged: true,
		Mounts: []operand.Mount{
			operand.ScriptsMount(scripts.Name),
			operand.HostPath(operand.CNIBinDir, "/host/opt/cni/bin"),
			operand.HostPath("/etc/os-release", "/host/etc/os-release").ReadOnly(),
		},
	}
}

func daemon(in operand.Input, scripts, config *corev1.ConfigMap) operand.Container {
	c := Installer(scripts, "kube-multus", in.Images.Multus, programs)
	c.Args = []string{programs + "/multus-daemon"}
	c.Memory = "65Mi"
	c.Env = in.APIServerEnv()
	c.FieldEnv = map[string]string{"MULTUS_NODE_NAME": "spec.nodeName"}
	c.Mounts = append(c.Mounts,
		operand.ConfigMapAt(config.Name, daemonConfigDir),
		operand.HostPath(operand.RuntimeCNIDir, runtimeConfigDir),
		operand.HostPath(operand.MultusCNIDir, defaultNetworkDir),
		operand.HostPath("/", hostRoot).FollowingHost(),
		operand.HostPath("/run/multus", "/host/run/multus").FollowingHost(),
		operand.SameHostPath("/run/netns").FollowingHost(),
		operand.SameHostPath("/var/lib/kubelet").FollowingHost(),
		operand.SameHostPath(operand.CNIBinDir),
		operand.SameHostPath("/run/k8s.cni.cncf.io"),
		operand.SameHostPath("/var/lib/cni/multus"),
		operand.SameHostPath("/etc/cni/multus/net.d"),
		operand.SameHostPath(certDir),
		operand.SameHostPath("/etc/kubernetes"),
	)
	return c
}
