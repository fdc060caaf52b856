// Package nmstate renders the add-on that configures the nodes' interfaces through NetworkManager.
package nmstate

import (
	"errors"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/cnoctl/cnoctl/render/internal/addon"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const (
	group       = "nmstate.io"
	policies    = "nodenetworkconfigurationpolicies"
	handlerName = "nmstate-handler"
)

func webhook() addon.Webhook { return addon.Webhook{Name: "nmstate-webhook", Port: 9443} }

// Objects returns the handler, its webhook with a certificate manager, and the kinds that they work on.
func Objects(in addon.Input) ([]operand.Object, error) {
	if in.Spec.SelfSignConfiguration == nil {
		return nil, errors.New("the spec has no selfSignConfiguration; fill in its defaults first")
	}
	server := webhook().Serve(program(in, webhook().Name))
	server.Env["RUN_WEBHOOK_SERVER"] = ""
	service := webhook().Service(map[string]string{"name": webhook().Name})
	service.Spec.PublishNotReadyAddresses = true
	return slices.Concat(crds(), access(), in.Confine(handler(in)), []operand.Object{
		service, in.Deployment(workload(in.CertManager(program(in, "nmstate-cert-manager")))), in.Deployment(workload(server)), hooks(),
	}), nil
}

func program(in addon.Input, name string) operand.Container {
	return operand.Container{
		Name: name, Image: in.Images.NMState, Command: []string{"manager"}, Args: []string{"--zap-time-encoding=iso8601"},
		Env:      map[string]string{"WATCH_NAMESPACE": "", "OPERATOR_NAME": "nmstate"},
		FieldEnv: map[string]string{"POD_NAMESPACE": "metadata.namespace"},
		CPU:      "30m", Memory: "30Mi",
	}
}

func workload(c operand.Container) operand.Workload {
	return operand.Workload{
		Name: c.Name, App: "kubernetes-nmstate", Selector: map[string]string{"name": c.Name}, ServiceAccount: handlerName, Containers: []operand.Container{c},
	}
}

func handler(in addon.Input) *appsv1.DaemonSet {
	const lockDir = "/var/k8s_nmstate"
	c := program(in, handlerName)
	c.CPU, c.Memory, c.Privileged = "100m", "100Mi", true
	c.Env["NMSTATE_INSTANCE_NODE_LOCK_FILE"], c.FieldEnv["NODE_NAME"] = lockDir+"/handler_lock", "spec.nodeName"
	c.Mounts = []operand.Mount{operand.HostSocket("/run/dbus/system_bus_socket"), operand.SameHostPath(lockDir)}
	// On a host without Open vSwitch, the mount would leave a directory in the socket's place.
	if in.OpenShift || in.Spec.OVS != nil {
		c.Mounts = append(c.Mounts, operand.HostSocket("/run/openvswitch/db.sock"))
	}
	c.Readiness = &corev1.Probe{ProbeHandler: operand.Exec("cat", "/tmp/healthy"), InitialDelaySeconds: 5, PeriodSeconds: 5}
	daemonSet := in.DaemonSet(workload(c))
	// The handlers count each other by this label, to know when a policy has reached every node.
	daemonSet.Spec.Template.Labels["component"] = "kubernetes-nmstate-handler"
	return daemonSet
}

func crds() (objects []operand.Object) {
	beta := []string{"v1beta1", "v1alpha1"}
	for _, crd := range []operand.CRD{
		{Kind: "NodeNetworkConfigurationPolicy", Plural: policies, ShortNames: []string{"nncp"}, Versions: append([]string{"v1"}, beta...)},
		{Kind: "NodeNetworkConfigurationEnactment", Plural: "nodenetworkconfigurationenactments", ShortNames: []string{"nnce"}, Versions: beta},
		{Kind: "NodeNetworkState", Plural: "nodenetworkstates", ShortNames: []string{"nns"}, Versions: beta},
	} {
		crd.Group, crd.ClusterScoped, crd.Status = group, true, true
		objects = append(objects, crd.Object())
	}
	return objects
}

func access() []operand.Object {
	all := operand.Verbs{"*"}
	return operand.Account{
		Namespace: addon.Namespace, Name: handlerName, Role: handlerName,
		ClusterRules: []rbacv1.PolicyRule{
			all.On(group, "*"),
			all.On("", "pods", "nodes", "namespaces", "configmaps"),
			all.On(admissionv1.GroupName, "mutatingwebhookconfigurations", "validatingwebhookconfigurations"),
			append(operand.Read(), "create", "update").On("", "secrets"),
		},
		NamespaceRules: []rbacv1.PolicyRule{
			operand.Read().On("", "services", "endpoints"),
			operand.ReadWrite().On("", "secrets"),
			operand.ReadWrite().On("apps", "deployments", "daemonsets", "replicasets"),
			operand.Verbs{"get", "create", "update"}.On("coordination.k8s.io", "leases"),
			operand.EventsRule(),
		},
	}.Objects()
}

func hooks() operand.Object {
	hook := func(job string, resources []string, operations ...admissionv1.OperationType) admissionv1.MutatingWebhook {
		rule := admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"v1alpha1", "v1beta1", "v1"}, Resources: resources}
		return webhook().Hook(policies+"-"+job+"."+group, "/"+policies+"-"+job, rule, operations...)
	}
	const create, update = admissionv1.Create, admissionv1.Update
	object, status := []string{policies}, []string{policies + "/status"}
	return addon.Hooks("nmstate",
		hook("mutate", object, create, update), hook("status-mutate", status, create, update), hook("timestamp-mutate", slices.Concat(object, status), create, update),
		hook("update-validate", object, update), hook("create-validate", object, create))
}
