// Package admission renders the webhook that checks NetworkAttachmentDefinitions.
package admission

import (
	"fmt"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render/internal/operand"
)

const (
	namespace, name     = names.MultusNamespace, names.MultusAdmission
	cniGroup, resource  = "k8s.cni.cncf.io", "network-attachment-definitions"
	secret, certDir     = name + "-secret", "/etc/webhook"
	servicePort, port   = 443, 6443
	metricsPort, scrape = 9091, 8443
)

// Objects returns the webhook and its server wherever Multus runs.
func Objects(in operand.Input) ([]operand.Object, error) {
	if !in.Multus() {
		return nil, nil
	}
	account := operand.Account{
		Namespace: namespace, Name: "multus-ac", Role: name + "-webhook",
		ClusterRules: append(operand.MetricsRules(), operand.Read().On("", "pods"), operand.Read().On(cniGroup, resource)),
	}
	metrics := operand.Metrics{
		Namespace: namespace, App: name, Service: name, Monitor: "monitor-" + name, Secret: secret,
		Ports: []operand.MetricsPort{{Name: "metrics", Sidecar: "kube-rbac-proxy", Public: scrape, Private: metricsPort}},
	}
	return append(account.Objects(),
		deployment(in, account, metrics),
		metrics.ClusterService(operand.ServicePort("webhook", servicePort, port)),
		metrics.ServiceMonitor(),
		operand.Allow(namespace, name, name, port, scrape),
		operand.PrometheusRule(namespace, "prometheus-k8s-rules", busiest("enabled_instance_up"), busiest("instances")),
		in.WaitFor(namespace, name, webhook()),
	), nil
}

// busiest records a series that OpenShift's telemetry reads.
func busiest(suffix string) operand.Rule {
	metric := "network_attachment_definition_" + suffix
	return operand.Record("cluster:"+metric+":max", "max by (networks) ("+metric+")")
}

func deployment(in operand.Input, account operand.Account, metrics operand.Metrics) operand.Object {
	server := operand.Container{
		Name:    name,
		Image:   in.Images.MultusAdmission,
		Command: []string{"/usr/bin/webhook"},
		Args: []string{
			"-bind-address=0.0.0.0",
			fmt.Sprintf("-port=%d", port),
			"-tls-cert-file=" + certDir + "/tls.crt",
			"-tls-private-key-file=" + certDir + "/tls.key",
			fmt.Sprintf("-metrics-listen-address=127.0.0.1:%d", metricsPort),
			"-ignore-namespaces=openshift-etcd,openshift-console,openshift-ingress-canary",
		},
		CPU: "10m", Memory: "50Mi",
		// The webhook is registered once the pods are ready, so ready must mean listening.
		Readiness: &corev1.Probe{ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(port)}}},
		Mounts:    []operand.Mount{operand.SecretAt(secret, certDir)},
	}
	d := operand.Workload{
		Namespace: namespace, Name: name, App: name, Selector: map[string]string{"app": name, "namespace": namespace},
		ServiceAccount: account.Name,
		Version:        in.ReleaseVersion,
		PodNetwork:     true, NonCritical: true,
		Containers: append([]operand.Container{server}, metrics.Sidecars(in)...),
	}.Deployment(int32(min(2, in.ControlPlaneReplicas)), "")
	pod := &d.Spec.Template.Spec
	operand.OnControlPlane(pod)
	operand.RunAsNobody(pod)
	pod.Affinity = &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
			Weight: 100, PodAffinityTerm: corev1.PodAffinityTerm{LabelSelector: d.Spec.Selector, TopologyKey: corev1.LabelHostname},
		}},
	}}
	return d
}

func webhook() operand.Object {
	return &admissionv1.ValidatingWebhookConfiguration{
		TypeMeta:   metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "ValidatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{Name: names.MultusWebhook, Annotations: map[string]string{"service.beta.openshift.io/inject-cabundle": "true"}},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "multus-validating-config.k8s.io",
			ClientConfig: admissionv1.WebhookClientConfig{
				Service: &admissionv1.ServiceReference{Namespace: namespace, Name: name, Path: new("/validate"), Port: new(int32(servicePort))},
			},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Create, admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{cniGroup}, APIVersions: []string{"v1"}, Resources: []string{resource}, Scope: new(admissionv1.AllScopes)},
			}},
			MatchConditions: []admissionv1.MatchCondition{
				// ovnkube creates this one before there is a pod network for the server.
				{Name: "not-the-default-network", Expression: `!(request.namespace == "` + names.OVNNamespace + `" && object.metadata.name == "default")`},
				// Labels and finalizers stay editable while the server is down.
				{Name: "spec-is-new", Expression: `oldObject == null || !has(object.spec) || !has(oldObject.spec) || object.spec != oldObject.spec`},
			},
			FailurePolicy:           new(admissionv1.Fail),
			SideEffects:             new(admissionv1.SideEffectClassNoneOnDryRun),
			AdmissionReviewVersions: []string{"v1"},
			TimeoutSeconds:          new(int32(30)),
		}},
	}
}
