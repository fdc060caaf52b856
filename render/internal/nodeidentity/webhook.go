package nodeidentity

import (
	"net"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const webhookPort = 9743

// WebhookHost is where each API server finds the webhook on its own node.
func WebhookHost(in operand.Input) string {
	if services := in.Spec.ServiceNetwork; len(services) > 0 && strings.Contains(services[0], ":") {
		return "::1"
	}
	return "127.0.0.1"
}

// registration fails closed: while it has no server, no kubelet can report
// status. The bootstrap node's API server never has one.
func registration(in operand.Input) operand.Object {
	configuration := &admissionv1.ValidatingWebhookConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "ValidatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{Name: names.NodeIdentityWebhook},
	}
	if runsOVN(in) {
		configuration.Webhooks = append(configuration.Webhooks, statusWebhook(in, "node"))
	}
	configuration.Webhooks = append(configuration.Webhooks, statusWebhook(in, "pod"))
	if in.NodeIdentityCA == "" || !in.BootstrapComplete {
		return operand.Marked(configuration, names.CreateWaitAnnotation)
	}
	return in.WaitFor(namespace, names.NodeIdentity, configuration)
}

func statusWebhook(in operand.Input, kind string) admissionv1.ValidatingWebhook {
	url := "https://" + net.JoinHostPort(WebhookHost(in), strconv.Itoa(webhookPort)) + "/" + kind
	return admissionv1.ValidatingWebhook{
		Name:                    kind + "." + names.NodeIdentityWebhook,
		ClientConfig:            admissionv1.WebhookClientConfig{URL: &url, CABundle: []byte(in.NodeIdentityCA)},
		AdmissionReviewVersions: []string{"v1"},
		SideEffects:             new(admissionv1.SideEffectClassNone),
		FailurePolicy:           new(admissionv1.Fail),
		Rules: []admissionv1.RuleWithOperations{{
			Operations: []admissionv1.OperationType{admissionv1.Update},
			Rule: admissionv1.Rule{
				APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{kind + "s/status"}, Scope: new(admissionv1.AllScopes),
			},
		}},
	}
}
