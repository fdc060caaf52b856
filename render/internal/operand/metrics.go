package operand

import (
	_ "embed" // for metrics.sh
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/names"
)

const (
	monitoringAPI   = "monitoring.coreos.com/v1"
	metricsCertsDir = "/etc/pki/tls/metrics-certs"
	// Go's defaults include CBC suites, which security scans flag.
	cipherSuites = "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256," +
		"TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"
)

//go:embed metrics.sh
var awaitCertificate string

// Metrics describes how Prometheus reaches a workload. The workload needs
// Sidecars, its account MetricsRules, and its namespace PrometheusAccess.
type Metrics struct {
	// App is the pods' label, and the job's name in Prometheus.
	Namespace, App string
	// Service, Monitor and Secret name the objects. The service CA issues the Secret.
	Service, Monitor, Secret string
	Ports                    []MetricsPort
}

// MetricsPort is a private, plain port that a sidecar publishes over TLS.
type MetricsPort struct {
	// Name is the public port's; Sidecar the container's.
	Name, Sidecar   string
	Public, Private int32
	// AboutOtherPods keeps the pod and namespace labels that the metrics bring.
	AboutOtherPods bool
}

// Sidecars returns a kube-rbac-proxy for each port. The service CA needs the pod
// network, so the Secret is optional and a sidecar counts as ready while it
// waits: otherwise neither could ever start.
func (m Metrics) Sidecars(in Input) []Container {
	var sidecars []Container
	for _, port := range m.Ports {
		sidecars = append(sidecars, Container{
			Name:    port.Sidecar,
			Image:   in.Images.KubeRBACProxy,
			Command: []string{"/bin/bash", "-c", awaitCertificate, port.Sidecar, metricsCertsDir, "/usr/bin/kube-rbac-proxy"},
			Args: []string{
				fmt.Sprintf("--secure-listen-address=:%d", port.Public),
				fmt.Sprintf("--upstream=http://127.0.0.1:%d/", port.Private),
				"--tls-cert-file=" + metricsCertsDir + "/tls.crt",
				"--tls-private-key-file=" + metricsCertsDir + "/tls.key",
				"--tls-cipher-suites=" + cipherSuites,
			},
			CPU: "10m", Memory: "20Mi",
			Ports:  []corev1.ContainerPort{TCPPort(port.Name, port.Public)},
			Mounts: []Mount{OptionalSecretAt(m.Secret, metricsCertsDir)},
		})
	}
	return sidecars
}

// Objects returns a headless Service and its ServiceMonitor.
func (m Metrics) Objects() []Object {
	service := m.ClusterService()
	service.Spec.ClusterIP = corev1.ClusterIPNone
	// A pod that is not ready is the one whose metrics are wanted.
	service.Spec.PublishNotReadyAddresses = true
	return []Object{service, m.ServiceMonitor()}
}

// ClusterService returns a Service with an address, for pods that serve more than metrics.
func (m Metrics) ClusterService(more ...corev1.ServicePort) *corev1.Service {
	service := Service(m.Namespace, m.Service, m.App, more...)
	service.Annotations = map[string]string{ServingCertAnnotation: m.Secret}
	for _, port := range m.Ports {
		service.Spec.Ports = append(service.Spec.Ports, ServicePort(port.Name, port.Public, port.Public))
	}
	return service
}

type monitorSpec struct {
	JobLabel  string               `json:"jobLabel"`
	Selector  metav1.LabelSelector `json:"selector"`
	Endpoints []monitorEndpoint    `json:"endpoints"`
}

type monitorEndpoint struct {
	Port            string     `json:"port"`
	Scheme          string     `json:"scheme"`
	Interval        string     `json:"interval"`
	HonorLabels     bool       `json:"honorLabels,omitempty"`
	BearerTokenFile string     `json:"bearerTokenFile"`
	TLSConfig       monitorTLS `json:"tlsConfig"`
}

type monitorTLS struct {
	CAFile     string `json:"caFile"`
	ServerName string `json:"serverName"`
}

// ServiceMonitor has the platform's Prometheus scrape the Service.
func (m Metrics) ServiceMonitor() Object {
	spec := monitorSpec{JobLabel: "app", Selector: metav1.LabelSelector{MatchLabels: map[string]string{"app": m.App}}}
	for _, port := range m.Ports {
		spec.Endpoints = append(spec.Endpoints, monitorEndpoint{
			Port: port.Name, Scheme: "https", Interval: "30s", HonorLabels: port.AboutOtherPods,
			BearerTokenFile: "/var/run/secrets/kubernetes.io/serviceaccount/token",
			TLSConfig: monitorTLS{
				CAFile:     "/etc/prometheus/configmaps/serving-certs-ca-bundle/service-ca.crt",
				ServerName: m.Service + "." + m.Namespace + ".svc",
			},
		})
	}
	return Marked(Custom(monitoringAPI, "ServiceMonitor", m.Namespace, m.Monitor, spec), names.IgnoreErrorsAnnotation)
}

// MetricsRules lets a sidecar check who is asking.
func MetricsRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{
		Verbs{"create"}.On("authentication.k8s.io", "tokenreviews"),
		Verbs{"create"}.On("authorization.k8s.io", "subjectaccessreviews"),
	}
}

// PrometheusAccess lets Prometheus find the targets in a namespace. Render it once for each.
func PrometheusAccess(namespace string) []Object {
	const name = "prometheus-k8s"
	return []Object{
		Role(namespace, name, Read().On("", "services", "endpoints", "pods"), Read().On("discovery.k8s.io", "endpointslices")),
		RoleBinding(namespace, name, name, Account{Namespace: "openshift-monitoring", Name: name}.Subject()),
	}
}
