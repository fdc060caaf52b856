package connectivity

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	checkv1 "github.com/openshift/api/operatorcontrolplane/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	st "github.com/cnoctl/cnoctl/internal/operator/controllers/controllertest"
	rt "github.com/cnoctl/cnoctl/internal/workflow/store/storetest"
)

// target serves on loopback until stop is called.
func target(t *testing.T, address string) (bound string, stop func()) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", address)
	rt.Must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error, 1)
	go func() { done <- Serve(ctx, listener, Answer()) }()
	return listener.Addr().String(), func() { cancel(); rt.Must(t, <-done) }
}

func TestAnOutageIsRecordedEvenIfTheAPIServerWasAwayForIt(t *testing.T) {
	b := st.New(t)
	var away error
	api := interceptor.NewClient(b, interceptor.Funcs{List: func(ctx context.Context, c client.WithWatch, list client.ObjectList, opts ...client.ListOption) error {
		return errors.Join(away, c.List(ctx, list, opts...))
	}})
	address, stop := target(t, "127.0.0.1:0")
	targets := Targets{"a": address}
	c := NewChecker(api, "ns", "source", func(context.Context) (Targets, error) { return targets, away }, b.Now)
	round := func(writes int) {
		t.Helper()
		b.Writes, b.Time = 0, b.Time.Add(interval)
		if err := c.round(t.Context()); !errors.Is(err, away) || b.Writes != writes {
			t.Fatalf("%d writes, want %d; error %v", b.Writes, writes, err)
		}
	}
	round(2)
	round(0)
	stop()
	away = errors.New("away")
	round(0)
	round(0)
	metrics := httptest.NewRecorder()
	c.Handler().ServeHTTP(metrics, httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil))
	if !strings.Contains(metrics.Body.String(), `reachable{checkName="network-check-source-to-a"} 0`) {
		t.Errorf("metrics: %s", metrics.Body)
	}
	_, stop = target(t, address)
	defer stop()
	away = nil
	round(1)
	status := st.Get[checkv1.PodNetworkConnectivityCheck](b, "ns", namePrefix+"a").Status
	if len(status.Outages) != 1 || status.Outages[0].Message != "reachable again after 2m0s" || status.Conditions[0].Status != "True" {
		t.Errorf("got %+v", status)
	}
	b.Time = b.Time.Add(time.Hour)
	round(1)
	targets = Targets{}
	if round(1); st.Get[checkv1.PodNetworkConnectivityCheck](b, "ns", namePrefix+"a") != nil {
		t.Error("the check outlived its target")
	}
}

func TestAFlappingTargetKeepsABoundedStatus(t *testing.T) {
	var status checkv1.PodNetworkConnectivityCheckStatus
	for i := range 100 {
		record(&status, checkv1.LogEntry{Start: metav1.NewTime(rt.Now().Add(time.Duration(i) * interval)), Success: i%2 == 0})
	}
	if len(status.Successes) != kept || len(status.Failures) != kept || len(status.Outages) != kept || !status.Outages[0].End.IsZero() {
		t.Errorf("got %+v", status)
	}
}

func TestDiscoveryFindsPodsServicesAndAPIServers(t *testing.T) {
	pod := func(node, ip string) *corev1.Pod {
		meta := metav1.ObjectMeta{Namespace: "ns", Name: node, Labels: map[string]string{"app": targetApp}}
		return &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{NodeName: node}, Status: corev1.PodStatus{PodIP: ip}}
	}
	b := st.New(t, pod("n1", "fd01::5"), pod("starting", ""), &discoveryv1.EndpointSlice{
		ObjectMeta: st.Meta("default", "kubernetes"),
		Endpoints:  []discoveryv1.Endpoint{{Addresses: []string{"192.0.2.1"}}}, Ports: []discoveryv1.EndpointPort{{Port: new(int32(6443))}},
	})
	got, err := Discover(t.Context(), b, "ns")
	if err != nil || !maps.Equal(got, Targets{
		"network-check-target-n1": "[fd01::5]:8080", "network-check-target-service-cluster": "network-check-target.ns.svc:80",
		"kubernetes-apiserver-endpoint-192-0-2-1": "192.0.2.1:6443", "kubernetes-apiserver-service-cluster": "kubernetes.default.svc:443",
	}) {
		t.Errorf("got %v, %v", got, err)
	}
}
