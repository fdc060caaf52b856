package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	operv1 "github.com/openshift/api/operator/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configtest"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render"
	h "github.com/cnoctl/cnoctl/test/harness"
)

// specsOfEveryShape are seeded random specs of each network type, and by hand what the generator leaves out.
func specsOfEveryShape(t *testing.T) (specs []*operv1.NetworkSpec) {
	const pools = "clusterNetwork: [{cidr: 10.128.0.0/14, hostPrefix: 23}]\nserviceNetwork: [172.30.0.0/16]\n"
	const migrating = "migration: {mtu: {network: {from: 1400, to: 1354}, machine: {to: 1500}}}\n"
	for _, text := range []string{
		migrating + "defaultNetwork: {type: OpenShiftSDN, openshiftSDNConfig: {mode: Multitenant}}",
		migrating + `useMultiNetworkPolicy: true
additionalNetworks:
- {name: leased, type: SimpleMacvlan, simpleMacvlanConfig: {ipamConfig: {type: DHCP}}}
- {name: ranged, type: Raw, rawCNIConfig: '{"type":"bridge","ipam":{"type":"whereabouts"}}'}
exportNetworkFlows: {netFlow: {collectors: ["192.0.2.1:2056"]}, sFlow: {collectors: ["192.0.2.2:6343"]}, ipfix: {collectors: ["192.0.2.3:4739"]}}
defaultNetwork: {type: OVNKubernetes, ovnKubernetesConfig: {ipsecConfig: {mode: Full}, routeAdvertisements: Enabled,
  hybridOverlayConfig: {hybridClusterNetwork: [{cidr: 10.132.0.0/14, hostPrefix: 23}], hybridOverlayVXLANPort: 9898}}}`,
	} {
		spec := &operv1.NetworkSpec{}
		h.Must(t, yaml.UnmarshalStrict([]byte(pools+text), spec))
		specs = append(specs, spec)
	}
	for _, network := range []operv1.NetworkType{"OVNKubernetes", "OpenShiftSDN", "Calico"} {
		for seed := range 20 {
			specs = append(specs, configtest.Spec(network).Example(seed))
		}
	}
	return specs
}

func TestTheAPIServerAcceptsEveryRenderedObjectStrictly(t *testing.T) {
	w := suite.New(t, h.Options{Uninstalled: true})
	seen, kinds := map[string]bool{}, map[string]int{}
	for i, spec := range specsOfEveryShape(t) {
		objects, err := render.Objects(config.Defaulted(spec, nil, config.Cluster{HostMTU: 1500}), render.Facts{
			ReleaseVersion: "4.22.0", Images: render.ImagesFrom(func(string) string { return "" }), APIServerHost: "api.invalid", APIServerPort: "6443",
			ControlPlaneReplicas: 1 + i%3, NodeIdentity: i%4 < 2, NodeIdentityCA: "a bundle", PrePull: true,
		})
		h.Must(t, err)
		for _, obj := range objects {
			if text := w.JSON(obj); !seen[text] {
				seen[text] = true
				if submitStrictly(t, w, obj) {
					kinds[obj.GetKind()]++
				}
			}
		}
	}
	t.Logf("accepted: %v", kinds)
	h.Contains(t, fmt.Sprint(kinds), "DaemonSet", "ValidatingWebhookConfiguration", "MachineConfig", "NetworkAttachmentDefinition", "ClusterNetwork", "OperatorPKI")

	misspelt := h.Decode[*unstructured.Unstructured](t, `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"namespace":"default","name":"misspelt"},"dta":{}}`)
	h.Contains(t, fmt.Sprint(createStrictly(t, w, misspelt, client.DryRunAll)), `unknown field "dta"`)
}

func createStrictly(t *testing.T, w *h.World, obj *unstructured.Unstructured, opts ...client.CreateOption) error {
	// The server validates an object before it finds that the name is taken.
	return client.IgnoreAlreadyExists(w.Client.Create(t.Context(), obj.DeepCopy(), append(opts, client.FieldValidation("Strict"))...))
}

// submitStrictly stores only what other objects need. It reports false for a kind of the monitoring stack, which is not here.
func submitStrictly(t *testing.T, w *h.World, obj *unstructured.Unstructured) bool {
	var opts []client.CreateOption
	if kind := obj.GetKind(); kind != "Namespace" && kind != "CustomResourceDefinition" {
		opts = append(opts, client.DryRunAll)
	}
	if obj.GetKind() == "NetworkAttachmentDefinition" {
		h.Must(t, client.IgnoreAlreadyExists(w.Client.Create(t.Context(), &corev1.Namespace{ObjectMeta: objectNamed("", obj.GetNamespace())})))
	}
	if _, optional := obj.GetAnnotations()[names.IgnoreErrorsAnnotation]; optional && strings.HasPrefix(obj.GetAPIVersion(), "monitoring.coreos.com/") {
		return false
	}
	var err error
	w.Eventually("the server serves "+obj.GetKind(), func() bool {
		err = createStrictly(t, w, obj, opts...)
		return !meta.IsNoMatchError(err)
	})
	if err != nil {
		t.Errorf("%s %s/%s: %v", obj.GetKind(), obj.GetNamespace(), obj.GetName(), err)
	}
	return err == nil
}
