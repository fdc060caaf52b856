//go:build dataplane && linux

package dataplane_test

import (
	"fmt"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/test/dataplane/cluster"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// object reads a manifest as a user would write it. A namespaced one goes beside the traffic pods.
func (w world) object(manifest string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	h.Must(w.T, yaml.Unmarshal([]byte(manifest), object))
	object.SetNamespace(cluster.TrafficNamespace)
	return object
}

// with keeps an object in the cluster for as long as something takes.
func (w world) with(manifest string, during func()) {
	w.T.Helper()
	object := w.object(manifest)
	h.Must(w.T, w.Client.Create(w.T.Context(), object))
	during()
	h.Must(w.T, w.Client.Delete(w.T.Context(), object))
}

// expectToBlock checks that an object closes one server and not another, and only while it exists.
// Its status must meanwhile hold what each node has reported, all at once.
func (w world) expectToBlock(manifest string, closed, open netip.AddrPort, reports ...string) {
	w.T.Helper()
	w.awaitReach("before", closed, true)
	w.with(manifest, func() {
		w.awaitReach("denied", closed, false)
		w.awaitReach("not denied", open, true)
		w.Await(fmt.Sprintf("the status holds %q", reports), 30*time.Second, func() bool {
			held := w.reportsIn(w.object(manifest))
			return !slices.ContainsFunc(reports, func(report string) bool { return !slices.Contains(held, report) })
		})
	})
	w.awaitReach("afterwards", closed, true)
}

// reportsIn returns the messages of an object's status, and the types of its true conditions.
func (w world) reportsIn(object *unstructured.Unstructured) []string {
	h.Must(w.T, w.Client.Get(w.T.Context(), client.ObjectKeyFromObject(object), object))
	status := h.Decode[struct {
		Messages   []string
		Conditions []metav1.Condition
	}](w.T, w.JSON(object.Object["status"]))
	reports := status.Messages
	for _, condition := range status.Conditions {
		if condition.Status == metav1.ConditionTrue {
			reports = append(reports, condition.Type)
		}
	}
	return reports
}

func fromEachNode(format string) (reports []string) {
	for _, node := range cluster.Nodes {
		reports = append(reports, fmt.Sprintf(format, node))
	}
	return reports
}

func service(w world) {
	const manifest = `{apiVersion: v1, kind: Service, metadata: {name: greeter},
  spec: {type: NodePort, selector: {node: worker-0}, ports: [{port: 80, targetPort: 8080}]}}`
	w.serveInPod(8080)
	w.losslessly("a Service", func() {
		var address netip.AddrPort
		w.with(manifest, func() {
			spec := h.Get[corev1.Service](w.World, cluster.TrafficNamespace, "greeter").Spec
			address = netip.AddrPortFrom(netip.MustParseAddr(spec.ClusterIP), 80)
			w.awaitReach("by cluster IP", address, true)
			master := netip.MustParseAddr(w.TrafficPod(cluster.Master).Status.HostIP)
			w.awaitReach("by node port", netip.AddrPortFrom(master, uint16(spec.Ports[0].NodePort)), true)
		})
		w.awaitReach("deleted", address, false)
	})
}

func networkPolicy(w world) {
	// The lab's own flows use high ports.
	const manifest = `{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: all-but-8080}, spec: {podSelector: {},
  ingress: [{ports: [{protocol: TCP, port: 8081, endPort: 65535}, {protocol: UDP}]}]}}`
	closed, open := w.serveInPod(8080), w.serveInPod(8081)
	w.losslessly("a NetworkPolicy", func() { w.expectToBlock(manifest, closed, open) })
}

func adminNetworkPolicy(w world) {
	const manifest = `{apiVersion: policy.networking.k8s.io/v1alpha1, kind: AdminNetworkPolicy, metadata: {name: deny-8080},
  spec: {priority: 10, subject: {namespaces: {}}, ingress: [{action: Deny, from: [{namespaces: {}}], ports: [{portNumber: %s}]}]}}`
	closed, open := w.serveInPod(8080), w.serveInPod(8081)
	w.losslessly("an AdminNetworkPolicy, with a protocol and without", func() {
		for _, port := range []string{"{protocol: TCP, port: 8080}", "{port: 8080}"} {
			w.expectToBlock(fmt.Sprintf(manifest, port), closed, open, fromEachNode("Ready-In-Zone-%s")...)
		}
	})
}

func egressFirewall(w world) {
	const manifest = `{apiVersion: k8s.ovn.org/v1, kind: EgressFirewall, metadata: {name: default},
  spec: {egress: [{type: Deny, to: {cidrSelector: %s/32}, ports: [{protocol: TCP, port: %s}]}]}}`
	closed, open := w.serveOutside(80), w.serveOutside(81)
	w.losslessly("an EgressFirewall", func() {
		w.expectToBlock(fmt.Sprintf(manifest, cluster.Outside, `80`), closed, open, fromEachNode("%s: EgressFirewall Rules applied")...)
		// Once stored, this one would keep every ovnkube-node from starting.
		if err := w.Client.Create(w.T.Context(), w.object(fmt.Sprintf(manifest, cluster.Outside, `"80"`))); !apierrors.IsInvalid(err) {
			w.T.Fatalf("a port in quotes was answered with %v, want a refusal", err)
		}
	})
}
