package addon

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cnoctl/cnoctl/render/internal/operand"
)

// Webhook is the server of an add-on's admission hooks. Its Service and its Secret have one name.
type Webhook struct {
	Name string
	Port int32
}

// Serve returns the container with what it needs to answer the hooks.
func (w Webhook) Serve(c operand.Container) operand.Container {
	c.Mounts = append(c.Mounts, operand.SecretAt(w.Name, "/tmp/k8s-webhook-server/serving-certs/"))
	c.Ports = append(c.Ports, operand.TCPPort("webhook-server", w.Port))
	c.Readiness = w.Probe("/readyz", 10)
	return c
}

// Probe asks the server for a path, first after a period and then once in each.
func (w Webhook) Probe(path string, seconds int32) *corev1.Probe {
	return &corev1.Probe{InitialDelaySeconds: seconds, PeriodSeconds: seconds, ProbeHandler: corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{
		Path: path, Port: intstr.FromInt32(w.Port), Scheme: corev1.URISchemeHTTPS,
		HTTPHeaders: []corev1.HTTPHeader{{Name: "Content-Type", Value: "application/json"}},
	}}}
}

// Service leads to the pods with these labels.
func (w Webhook) Service(selector map[string]string) *corev1.Service {
	service := operand.Service(Namespace, w.Name, w.Name, operand.ServicePort("webhook", 443, w.Port))
	service.Spec.Selector = selector
	return service
}

// Hook fails closed. It has no CA bundle, which the add-on's certificate manager adds.
func (w Webhook) Hook(name, path string, rule admissionv1.Rule, operations ...admissionv1.OperationType) admissionv1.MutatingWebhook {
	return admissionv1.MutatingWebhook{
		Name: name, AdmissionReviewVersions: []string{"v1", "v1beta1"},
		FailurePolicy: new(admissionv1.Fail), SideEffects: new(admissionv1.SideEffectClassNone),
		ClientConfig: admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: Namespace, Name: w.Name, Path: &path}},
		Rules:        []admissionv1.RuleWithOperations{{Operations: operations, Rule: rule}},
	}
}

// Hooks registers hooks. That cannot wait for their server: its certificate is issued only once they are registered.
func Hooks(name string, hooks ...admissionv1.MutatingWebhook) *admissionv1.MutatingWebhookConfiguration {
	return &admissionv1.MutatingWebhookConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "MutatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Webhooks:   hooks,
	}
}

// CertManager returns the container with the variables that make its program issue and renew a Webhook's Secret.
func (in Input) CertManager(c operand.Container) operand.Container {
	times := in.Spec.SelfSignConfiguration
	c.Env["RUN_CERT_MANAGER"] = ""
	c.Env["CA_ROTATE_INTERVAL"], c.Env["CA_OVERLAP_INTERVAL"] = times.CARotateInterval, times.CAOverlapInterval
	c.Env["CERT_ROTATE_INTERVAL"], c.Env["CERT_OVERLAP_INTERVAL"] = times.CertRotateInterval, times.CertOverlapInterval
	for variable, label := range map[string]string{
		"COMPONENT": componentLabel, "MANAGED_BY": managedByLabel, "PART_OF": "app.kubernetes.io/part-of", "VERSION": "app.kubernetes.io/version",
	} {
		c.FieldEnv[variable] = "metadata.labels['" + label + "']"
	}
	return c
}
