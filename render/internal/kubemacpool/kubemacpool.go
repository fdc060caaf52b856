// Package kubemacpool renders the add-on that hands out MAC addresses to virtual machines and pods.
package kubemacpool

import (
	"errors"

	securityv1 "github.com/openshift/api/security/v1"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/addon"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const (
	accountName = "kubemacpool-sa"
	// The program finds its own pods by this label and role.
	roleLabel, managerRole = "control-plane", "mac-controller-manager"
)

func webhook() addon.Webhook { return addon.Webhook{Name: "kubemacpool-service", Port: 8000} }

// Objects returns the manager, its certificate manager and its hooks.
func Objects(in addon.Input) ([]operand.Object, error) {
	pool := in.Spec.KubeMacPool
	if pool.RangeStart == "" || in.Spec.SelfSignConfiguration == nil {
		return nil, errors.New("the spec has no range or no selfSignConfiguration; fill in its defaults first")
	}
	macRange := operand.ConfigMap(addon.Namespace, names.MACRangeConfigMap, map[string]string{names.MACRangeStartKey: pool.RangeStart, names.MACRangeEndKey: pool.RangeEnd})
	certificates := program(in)
	certificates.CPU, certificates.Memory = "30m", "30Mi"
	return append(access(), macRange, webhook().Service(map[string]string{roleLabel: managerRole}),
		deployment(in, "cert-manager", in.CertManager(certificates)), manager(in, macRange), hooks()), nil
}

func program(in addon.Input) operand.Container {
	return operand.Container{
		Name: "manager", Image: in.Images.KubeMacPool, Command: []string{"/manager"}, Args: []string{"--v=production"},
		Env: map[string]string{}, FieldEnv: map[string]string{"POD_NAMESPACE": "metadata.namespace"},
		CPU: "100m", Memory: "100Mi",
	}
}

func manager(in addon.Input, macRange *corev1.ConfigMap) *appsv1.Deployment {
	c := webhook().Serve(program(in))
	c.Args = append(append(c.Args, "--wait-time=300"), tlsFlags(in.Spec.TLSSecurityProfile)...)
	c.Env["KUBEVIRT_CLIENT_GO_SCHEME_REGISTRATION_VERSION"] = "v1"
	c.Ports, c.Liveness = append(c.Ports, operand.TCPPort("metrics", 8443)), webhook().Probe("/healthz", 20)
	d := deployment(in, managerRole, c, macRange.Data)
	built := &d.Spec.Template.Spec.Containers[0]
	for _, key := range []string{names.MACRangeStartKey, names.MACRangeEndKey} {
		built.Env = append(built.Env, corev1.EnvVar{Name: key, ValueFrom: &corev1.EnvVarSource{
			ConfigMapKeyRef: &corev1.ConfigMapKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: macRange.Name}, Key: key},
		}})
	}
	return d
}

func deployment(in addon.Input, role string, c operand.Container, readAtStart ...map[string]string) *appsv1.Deployment {
	d := in.Deployment(operand.Workload{
		Name: "kubemacpool-" + role, App: "kubemacpool", Selector: map[string]string{roleLabel: role, "controller-tools.k8s.io": "1.0"},
		ServiceAccount: accountName, ReadAtStart: readAtStart, Containers: []operand.Container{c},
	})
	pod := &d.Spec.Template.Spec
	// The hooks fail closed from the old pod's end until the new one is ready.
	pod.TerminationGracePeriodSeconds = new(int64(5))
	pod.SecurityContext = &corev1.PodSecurityContext{RunAsNonRoot: new(true), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault}}
	pod.Containers[0].SecurityContext = &corev1.SecurityContext{AllowPrivilegeEscalation: new(false), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}}}
	if in.Confined {
		d.Spec.Template.Annotations[securityv1.RequiredSCCAnnotation] = "restricted-v2"
	} else {
		pod.SecurityContext.RunAsUser = new(int64(107))
	}
	return d
}

func access() []operand.Object {
	account := operand.Account{Namespace: addon.Namespace, Name: accountName}
	read, create := operand.Read(), operand.Verbs{"create"}
	role := operand.ClusterRole("kubemacpool-manager-role",
		read.On("", "pods", "namespaces"),
		read.On("kubevirt.io", "virtualmachineinstances"),
		append(operand.Read(), "update").On("kubevirt.io", "virtualmachines"),
		append(operand.Read(), "update").On(admissionv1.GroupName, "mutatingwebhookconfigurations"),
		operand.Verbs{"list", "watch"}.On(admissionv1.GroupName, "validatingwebhookconfigurations"),
		operand.Verbs{"list", "watch", "create", "update"}.On("", "secrets"),
		append(operand.Read(), "delete").On("", "configmaps"),
		operand.Verbs{"get"}.On("apiextensions.k8s.io", "customresourcedefinitions"),
		create.On("authentication.k8s.io", "tokenreviews"),
		create.On("authorization.k8s.io", "subjectaccessreviews"),
		operand.EventsRule(),
	)
	return append(account.Objects(), role, operand.ClusterRoleBinding("kubemacpool-manager-rolebinding", role.Name, account.Subject()))
}

// hooks serve the pods of namespaces that opt in, and the virtual machines of all that do not opt out.
func hooks() operand.Object {
	hook := func(group, resource string, choice metav1.LabelSelectorOperator, value string, operations ...admissionv1.OperationType) admissionv1.MutatingWebhook {
		rule := admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"v1"}, Resources: []string{resource}}
		h := webhook().Hook("mutate"+resource+".kubemacpool.io", "/mutate-"+resource, rule, operations...)
		h.SideEffects = new(admissionv1.SideEffectClassNoneOnDryRun)
		h.NamespaceSelector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: "runlevel", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"0", "1"}},
			{Key: "openshift.io/run-level", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"0", "1"}},
			{Key: h.Name, Operator: choice, Values: []string{value}},
		}}
		return h
	}
	return addon.Hooks("kubemacpool-mutator",
		hook("", "pods", metav1.LabelSelectorOpIn, "allocate", admissionv1.Create),
		hook("kubevirt.io", "virtualmachines", metav1.LabelSelectorOpNotIn, "ignore", admissionv1.Create, admissionv1.Update))
}
