package sdn

import (
	"slices"

	networkv1 "github.com/openshift/api/network/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

func controller(in operand.Input) ([]operand.Object, error) {
	const name = names.SDNController
	scripts, err := operand.Scripts(namespace, name+"-scripts", scriptFiles, "controller.sh")
	if err != nil {
		return nil, err
	}
	metrics := operand.Metrics{
		Namespace: namespace, App: name, Service: name, Monitor: "monitor-" + name, Secret: name + "-metrics-certs",
		Ports: []operand.MetricsPort{{Name: "metrics", Sidecar: "kube-rbac-proxy", Public: 9106, Private: 29100}},
	}
	program := operand.Container{
		Name:    name,
		Image:   in.Images.SDN,
		Command: operand.Script("controller.sh"),
		Args:    []string{"--platform-type=" + string(in.Platform)},
		Env:     in.APIServerEnv(),
		CPU:     "10m", Memory: "50Mi",
		Mounts: []operand.Mount{operand.ScriptsMount(scripts.Name), overridesMount()},
	}
	daemonSet := operand.Workload{
		Namespace: namespace, Name: name, App: name,
		ServiceAccount: controllerAccount().Name,
		Version:        in.ReleaseVersion,
		ReadAtStart:    []map[string]string{scripts.Data},
		Containers:     append([]operand.Container{program}, metrics.Sidecars(in)...),
	}.DaemonSet()
	operand.OnControlPlane(&daemonSet.Spec.Template.Spec, corev1.TaintNodeNotReady)
	operand.RunAsNobody(&daemonSet.Spec.Template.Spec)
	return slices.Concat(controllerAccount().Objects(), metrics.Objects(), []operand.Object{scripts, daemonSet}), nil
}

func controllerAccount() operand.Account {
	own := operand.ReadWrite()
	return operand.Account{
		Namespace: namespace, Name: names.SDNController, Role: "openshift-sdn-controller",
		ClusterRules: append(operand.MetricsRules(),
			own.On(networkv1.GroupName, resources()...),
			own.On(cloudGroup, "cloudprivateipconfigs"),
			operand.Read().On("", "nodes", "namespaces"),
			operand.Verbs{"patch", "update"}.On("", "nodes/status"),
		),
		NamespaceRules: []rbacv1.PolicyRule{
			append(operand.Read(), "create", "patch", "update").On("", "configmaps"),
			append(operand.Read(), "create", "update").On("coordination.k8s.io", "leases"),
			operand.EventsRule(),
		},
	}
}
