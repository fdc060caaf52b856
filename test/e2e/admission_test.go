package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	h "github.com/cnoctl/cnoctl/test/harness"
)

func admissionPoliciesHold(t *testing.T, w *h.World) {
	patch := func(c client.Client, obj client.Object, metadata string, opts ...client.PatchOption) error {
		return c.Patch(t.Context(), obj.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, []byte(`{"metadata":`+metadata+`}`)), opts...)
	}
	refused := func(words string, try func() error) {
		t.Helper()
		w.Eventually("a refusal with "+words, func() bool { return strings.Contains(fmt.Sprint(try()), words) })
	}
	refusedPatch := func(words string, c client.Client, obj client.Object, metadata string) {
		t.Helper()
		refused(words, func() error { return patch(c, obj, metadata, client.DryRunAll) })
	}
	const unrelated = `{"labels":{"a":"b"},"annotations":{"a":"b"}}`

	namespace := &corev1.Namespace{ObjectMeta: objectNamed("", "default")}
	refusedPatch("keeps the primary network", w.Client, namespace, `{"labels":{"k8s.ovn.org/primary-user-defined-network":""}}`)
	h.Must(t, patch(w.Client, namespace, unrelated, client.DryRunAll))

	for name, annotations := range map[string]map[string]string{"plain": nil, "attached": {"v1.multus-cni.io/default-network": "a"}} {
		pod := &corev1.Pod{ObjectMeta: objectNamed("default", name), Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "i"}}}}
		pod.Annotations = annotations
		h.Must(t, w.Client.Create(t.Context(), pod))
		refusedPatch("make a new pod", w.Client, pod, `{"annotations":{"v1.multus-cni.io/default-network":"b"}}`)
		h.Must(t, patch(w.Client, pod, unrelated))
	}

	asManager := rest.CopyConfig(suite.Server(t).Config)
	asManager.Impersonate.UserName = "system:serviceaccount:openshift-ovn-kubernetes:ovn-kubernetes-control-plane"
	manager, err := client.New(asManager, client.Options{Mapper: w.Client.RESTMapper()})
	h.Must(t, err)
	const owned, marked = "nobody else may", `{"annotations":{"k8s.ovn.org/egressip-mark":"50000"}}`
	address := custom(t, "EgressIP", "a", "spec: {egressIPs: [192.0.2.1], namespaceSelector: {}}")
	refused(owned, func() error {
		born := address.DeepCopy()
		born.SetAnnotations(map[string]string{"k8s.ovn.org/egressip-mark": "1"})
		return w.Client.Create(t.Context(), born, client.DryRunAll)
	})
	h.Must(t, w.Client.Create(t.Context(), address))
	refusedPatch(owned, w.Client, address, marked)
	h.Must(t, patch(manager, address, marked))
	refusedPatch(owned, manager, address, `{"annotations":null}`)
	h.Must(t, patch(w.Client, address, unrelated))

	refused("only the API server", func() error {
		more := &networkingv1.ServiceCIDR{ObjectMeta: objectNamed("", "more"), Spec: networkingv1.ServiceCIDRSpec{CIDRs: []string{"172.31.0.0/24"}}}
		return w.Client.Create(t.Context(), more, client.DryRunAll)
	})

	// The applier passes over a failure of these, so nothing else would show one.
	h.Equal(t, "ovnkube's priority", h.Get[flowcontrolv1.FlowSchema](w, "", h.OVNNamespace).Spec.PriorityLevelConfiguration.Name, "system")
	h.Equal(t, "the console's feature", h.Get[corev1.ConfigMap](w, "openshift-config-managed", "openshift-network-features").Data["policy_egress"], "true")
}
