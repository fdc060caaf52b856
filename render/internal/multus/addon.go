package multus

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/additional"
	"github.com/cnoctl/cnoctl/render/internal/addon"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

// Addon returns Multus for plain Kubernetes, where it finds the default network in the
// container runtime's own directory. On OpenShift it is the cluster network's.
func Addon(in addon.Input) ([]operand.Object, error) {
	if in.OpenShift {
		return nil, nil
	}
	config, err := daemonConfig{AutoconfigDir: runtimeConfigDir, SocketDir: "/host/run/multus/"}.configMap(addon.Namespace)
	if err != nil {
		return nil, err
	}
	account := operand.Account{Namespace: addon.Namespace, Name: names.Multus, Role: names.Multus, ClusterRules: []rbacv1.PolicyRule{
		operand.Verbs{"*"}.On(cniGroup, "*"), append(operand.Read(), "update").On("", "pods", "pods/status"), operand.EventsRule(),
	}}
	daemonSet := in.DaemonSet(operand.Workload{
		Name: names.Multus, App: names.Multus, Selector: map[string]string{"name": "kube-multus-ds-amd64"},
		ServiceAccount: account.Name,
		ReadAtStart:    []map[string]string{config.Data},
		InitContainers: []operand.Container{{
			Name: "install-multus-binary", Image: in.Images.Multus,
			Command: []string{programs + "/install_multus", "-d", "/host/opt/cni/bin", "-t", "thick"},
			CPU:     "10m", Memory: "15Mi", Privileged: true,
			Mounts: []operand.Mount{operand.HostPath(in.BinDir(), "/host/opt/cni/bin").SharedWithHost()},
		}},
		Containers: []operand.Container{addonDaemon(in, config.Name)},
	})
	daemonSet.Spec.Template.Spec.HostPID, daemonSet.Spec.Template.Spec.PriorityClassName = true, addon.ClusterCritical
	return append(append(account.Objects(), additional.CRD(), config), in.Confine(daemonSet)...), nil
}

func addonDaemon(in addon.Input, config string) operand.Container {
	return operand.Container{
		Name: "kube-multus", Image: in.Images.Multus,
		Command:  []string{programs + "/multus-daemon"},
		FieldEnv: map[string]string{"MULTUS_NODE_NAME": "spec.nodeName"},
		CPU:      "10m", Memory: "15Mi", Privileged: true,
		// Left behind, this file would keep the node from starting any pod once the add-on is removed.
		PreStop: []string{"/bin/sh", "-c", "rm -f " + runtimeConfigDir + "/00-multus.conf"},
		Mounts: []operand.Mount{
			operand.ConfigMapAt(config, daemonConfigDir),
			operand.HostPath("/etc/cni/net.d", runtimeConfigDir),
			operand.SameHostPath(in.BinDir()),
			operand.HostPath("/run", "/host/run"),
			operand.HostPath("/", hostRoot).FollowingHost(),
			operand.SameHostPath("/run/netns").FollowingHost(),
			operand.SameHostPath("/var/lib/kubelet").FollowingHost(),
			operand.SameHostPath("/var/lib/cni/multus"),
			operand.SameHostPath("/run/k8s.cni.cncf.io"),
			operand.SameHostPath("/etc/cni/multus/net.d"),
		},
	}
}
