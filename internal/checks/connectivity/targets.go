package connectivity

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const targetApp = "network-check-target"

// Targets gives each target's host:port by its name.
type Targets map[string]string

// Discover finds the target pods, the API servers, and the Service in front of each.
func Discover(ctx context.Context, api client.Reader, namespace string) (Targets, error) {
	var pods corev1.PodList
	if err := api.List(ctx, &pods, client.InNamespace(namespace), client.MatchingLabels{"app": targetApp}); err != nil {
		return nil, fmt.Errorf("listing the target pods: %w", err)
	}
	var servers discoveryv1.EndpointSlice
	if err := api.Get(ctx, client.ObjectKey{Namespace: metav1.NamespaceDefault, Name: "kubernetes"}, &servers); err != nil {
		return nil, fmt.Errorf("reading the API servers' addresses: %w", err)
	}
	targets := Targets{
		targetApp + "-service-cluster":         targetApp + "." + namespace + ".svc:80",
		"kubernetes-apiserver-service-cluster": "kubernetes.default.svc:443",
	}
	// A pod that is not ready stays in: that may be the very outage to record.
	for _, pod := range pods.Items {
		if pod.Status.PodIP != "" && pod.DeletionTimestamp == nil {
			targets[targetApp+"-"+pod.Spec.NodeName] = net.JoinHostPort(pod.Status.PodIP, "8080")
		}
	}
	for _, server := range servers.Endpoints {
		if len(server.Addresses) > 0 && len(servers.Ports) > 0 && servers.Ports[0].Port != nil {
			address := server.Addresses[0]
			name := strings.Trim("kubernetes-apiserver-endpoint-"+strings.NewReplacer(".", "-", ":", "-").Replace(address), "-")
			targets[name] = net.JoinHostPort(address, strconv.Itoa(int(*servers.Ports[0].Port)))
		}
	}
	return targets, nil
}
