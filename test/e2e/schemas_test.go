package e2e_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	configv1 "github.com/openshift/api/config/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/addons/api"
	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/kube/crdschema"
	"github.com/cnoctl/cnoctl/render"
	h "github.com/cnoctl/cnoctl/test/harness"
)

const (
	firewalls     = "egressfirewalls.k8s.ovn.org"
	adminPolicies = "adminnetworkpolicies.policy.networking.k8s.io"
	userNetworks  = "userdefinednetworks.k8s.ovn.org"
)

func TestTheOperandsKinds(t *testing.T) {
	playScenes(t, suite.New(t, h.Options{}),
		scene{"every schema is accepted, as it is and lossless", everySchemaIsAccepted},
		scene{"a port with no protocol is TCP", protocolIsDefaulted},
		scene{"what an operand cannot use is refused", badObjectsAreRefused},
		scene{"nodes keep each other's status", statusIsShared},
		scene{"what ovnkube reads once cannot change", admissionPoliciesHold},
		scene{"a CRD with no schema gets one, and loses no object", schemalessCRDsAreUpgraded},
	)
}

// custom builds an object of a kind that an operand serves. Body is its fields but for the metadata, in YAML.
func custom(t *testing.T, kind, name, body string) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	text, err := yaml.YAMLToJSON([]byte("{kind: " + kind + ", " + body + "}"))
	h.Must(t, err)
	h.Must(t, obj.UnmarshalJSON(text))
	obj.SetName(name)
	switch kind {
	case "AdminNetworkPolicy", "BaselineAdminNetworkPolicy":
		obj.SetAPIVersion("policy.networking.k8s.io/v1alpha1")
	case "NetworkAttachmentDefinition":
		obj.SetAPIVersion("k8s.cni.cncf.io/v1")
	default:
		obj.SetAPIVersion("k8s.ovn.org/v1")
	}
	if slices.Contains([]string{"EgressFirewall", "EgressQoS", "UserDefinedNetwork", "NetworkAttachmentDefinition"}, kind) {
		obj.SetNamespace("default")
	}
	return obj
}

func firewall(t *testing.T, rule string) *unstructured.Unstructured {
	return custom(t, "EgressFirewall", "default", "spec: {egress: [{type: Deny, "+rule+"}]}")
}

func denyPort(t *testing.T, kind, port string) *unstructured.Unstructured {
	priority := map[string]string{"AdminNetworkPolicy": "priority: 1, "}[kind]
	return custom(t, kind, "default", "spec: {"+priority+"subject: {namespaces: {}}, ingress: [{action: Deny, from: [{namespaces: {}}], ports: ["+port+"]}]}")
}

func reread(w *h.World, t *testing.T, obj *unstructured.Unstructured) string {
	h.Must(t, w.Client.Get(t.Context(), client.ObjectKeyFromObject(obj), obj))
	return w.JSON(obj)
}

func everySchemaIsAccepted(t *testing.T, w *h.World) {
	nmstate := api.Defaulted(h.Decode[*api.Spec](t, `{"nmstate": {}}`), nil, api.KubeMacPool{})
	objects, err := render.Addons(nmstate, render.AddonFacts{Images: render.AddonImagesFrom(func(string) string { return "" })})
	h.Must(t, err)
	for _, spec := range specsOfEveryShape(t)[:2] {
		more, err := render.Objects(config.Defaulted(spec, nil, config.Cluster{HostMTU: 1500}), render.Facts{
			Images: render.ImagesFrom(func(string) string { return "" }), APIServerHost: "api.invalid", APIServerPort: "6443", Platform: configv1.AWSPlatformType,
		})
		h.Must(t, err)
		objects = append(objects, more...)
	}
	seen := map[string]bool{}
	for _, obj := range objects {
		if obj.GetKind() != "CustomResourceDefinition" || seen[obj.GetName()] {
			continue
		}
		seen[obj.GetName()] = true
		strict := h.Decode[*apiextensionsv1.CustomResourceDefinition](t, w.JSON(obj))
		lossless := strict.DeepCopy()
		for _, version := range lossless.Spec.Versions {
			version.Schema.OpenAPIV3Schema = crdschema.Lossless(version.Schema.OpenAPIV3Schema)
		}
		for _, crd := range []client.Object{strict, lossless} {
			if err := w.Client.Create(t.Context(), crd, client.DryRunAll); client.IgnoreAlreadyExists(err) != nil {
				t.Error(err)
			}
		}
	}
	h.Equal(t, "the number of CRDs", len(seen), 27)
}

func protocolIsDefaulted(t *testing.T, w *h.World) {
	for _, kind := range []string{"AdminNetworkPolicy", "BaselineAdminNetworkPolicy"} {
		for _, port := range []string{"{portNumber: {port: 80}}", "{portRange: {start: 80, end: 90}}"} {
			policy := denyPort(t, kind, port)
			h.Must(t, w.Client.Create(t.Context(), policy, client.DryRunAll))
			h.Contains(t, w.JSON(policy), `"protocol":"TCP"`)
		}
	}
}

func badObjectsAreRefused(t *testing.T, w *h.World) {
	network := func(spec string) *unstructured.Unstructured {
		return custom(t, "UserDefinedNetwork", "blue", "spec: {"+spec+"}")
	}
	layer2 := func(fields string) *unstructured.Unstructured {
		return network("topology: Layer2, layer2: {" + fields + "}")
	}
	layer3 := func(fields string) *unstructured.Unstructured {
		return network("topology: Layer3, layer3: {role: Primary, " + fields + "}")
	}
	wide := func(fields string) *unstructured.Unstructured {
		return custom(t, "ClusterUserDefinedNetwork", "blue", "spec: {namespaceSelector: {}, network: {"+fields+"}}")
	}
	const primary = "role: Primary, subnets: [10.1.0.0/16]"
	routeTarget := func(target string) *unstructured.Unstructured {
		return wide("topology: Layer2, layer2: {" + primary + "}, transport: EVPN, evpn: {vtep: a, macVRF: {vni: 1, routeTarget: '" + target + "'}}")
	}
	localnet := func(fields string) *unstructured.Unstructured {
		return wide("topology: Localnet, localnet: {role: Secondary, physicalNetworkName: a, subnets: [10.1.0.0/16], " + fields + "}")
	}
	egress := func(rule string) *unstructured.Unstructured {
		return custom(t, "AdminNetworkPolicy", "a", "spec: {priority: 1, subject: {namespaces: {}}, egress: [{action: Deny, "+rule+"}]}")
	}
	for obj, refusal := range map[*unstructured.Unstructured]string{
		firewall(t, `to: {cidrSelector: 0.0.0.0/0}, ports: [{protocol: TCP, port: 80}]`):               "",
		firewall(t, `to: {cidrSelector: 0.0.0.0/0}, ports: [{protocol: TCP, port: "80"}]`):             "must be of type integer",
		firewall(t, `to: {dnsName: "*.example.test"}`):                                                 "",
		firewall(t, `to: {cidrSelector: 10.0.0.0}`):                                                    "cidr",
		firewall(t, `to: {cidrSelector: "::/0", dnsName: a.test}`):                                     "at most 1",
		custom(t, "EgressFirewall", "second", "spec: {egress: []}"):                                    "^default$",
		custom(t, "EgressIP", "a", "spec: {egressIPs: [192.0.2.1, 'fd00::1'], namespaceSelector: {}}"): "",
		custom(t, "EgressIP", "a", "spec: {egressIPs: 192.0.2.1, namespaceSelector: {}}"):              "must be of type array",
		custom(t, "EgressQoS", "default", "spec: {egress: [{dscp: 64}]}"):                              "63",
		custom(t, "NetworkAttachmentDefinition", "a", "spec: {}"):                                      "",
		custom(t, "NetworkAttachmentDefinition", "a", "spec: {config: {type: bridge}}"):                "must be of type string",

		denyPort(t, "AdminNetworkPolicy", "{portNumber: {port: 80, protocol: tcp}}"): "Unsupported value",
		egress("to: [{networks: [10.0.0.1/8]}]"):                                     "",
		egress("to: [{domainNames: [a.test]}]"):                                      "at least 1",
		egress("to: [{nodes: {}}], ports: [{namedPort: web}]"):                       "only pods",

		layer3(`subnets: [{cidr: 10.1.0.0/16, hostSubnet: 24}, {cidr: "fd01::/48", hostSubnet: 64}]`): "",
		layer3("subnets: [{cidr: 10.1.0.0/16, hostSubnet: 16}]"):                                      "longer than",
		layer3("subnets: [{cidr: 10.1.0.0/16, hostSubnet: 32}]"):                                      "at most 31",
		layer3("subnets: [{cidr: 10.1.0.0/16}, {cidr: 10.2.0.0/16}]"):                                 "each address family",
		layer3(`subnets: [{cidr: "fd01::/48"}], mtu: 1279`):                                           "1280",
		network("topology: Layer3, layer2: {" + primary + "}"):                                        "set layer3 if",

		layer2("role: Secondary, ipam: {mode: Disabled}"):                               "",
		layer2("role: Primary, ipam: {mode: Disabled}"):                                 "needs subnets",
		layer2("role: Secondary"):                                                       "either give subnets",
		layer2("role: Secondary, subnets: [10.1.0.0/16], joinSubnets: [100.65.0.0/16]"): "needs the role Primary",
		layer2(primary + ", defaultGatewayIPs: [10.1.0.1], infrastructureSubnets: [10.1.0.0/28], reservedSubnets: [10.1.1.0/24]"): "",
		layer2(primary + ", defaultGatewayIPs: [10.2.0.1]"):                                                                       "must lie in",
		layer2(primary + ", infrastructureSubnets: [10.1.0.0/28], reservedSubnets: [10.1.0.0/24]"):                                "overlap",
		layer2(primary + ", reservedSubnets: [10.1.0.1/24]"):                                                                      "beyond its mask",

		localnet("vlan: {mode: Access, access: {id: 7}}, excludeSubnets: [10.1.0.1/32]"): "",
		localnet("vlan: {mode: Access}"):                                                 "set access",
		wide("topology: Layer2, layer2: {" + primary + "}, transport: EVPN"):             "set evpn",
		routeTarget("65000:4294967295"):                                                  "",
		routeTarget("*:70000"):                                                           "",
		routeTarget("192.0.2.1:65535"):                                                   "",
		routeTarget("70000:70000"):                                                       "six bytes",
	} {
		sent := w.JSON(obj)
		err := w.Client.Create(t.Context(), obj, client.DryRunAll)
		if (err == nil) != (refusal == "") || !strings.Contains(fmt.Sprint(err), refusal) {
			t.Errorf("%s: got %v, want %q", sent, err, refusal)
		}
	}

	stored := layer2(primary)
	h.Must(t, w.Client.Create(t.Context(), stored))
	h.Must(t, unstructured.SetNestedField(stored.Object, int64(1300), "spec", "layer2", "mtu"))
	h.Contains(t, fmt.Sprint(w.Client.Update(t.Context(), stored)), "cannot change")
	h.Must(t, w.Client.Delete(t.Context(), stored))
}

// statusIsShared writes as ovnkube does: each node applies its own entry, by force.
func statusIsShared(t *testing.T, w *h.World) {
	const condition = `conditions: [{type: Ready-In-Zone-%s, status: "True", reason: Done, message: "", lastTransitionTime: "2026-01-01T00:00:00Z"}]`
	for obj, status := range map[*unstructured.Unstructured]string{
		firewall(t, "to: {cidrSelector: 0.0.0.0/0}"):                  "messages: ['%s: applied']",
		custom(t, "EgressQoS", "default", "spec: {egress: []}"):       condition,
		denyPort(t, "AdminNetworkPolicy", "{namedPort: web}"):         condition,
		denyPort(t, "BaselineAdminNetworkPolicy", "{namedPort: web}"): condition,
		custom(t, "AdminPolicyBasedExternalRoute", "default", "spec: {from: {namespaceSelector: {}}, nextHops: {static: [{ip: 192.0.2.1}]}}"): "messages: ['%s: applied']",
	} {
		h.Must(t, w.Client.Create(t.Context(), obj))
		for _, node := range []string{"node-a", "node-b"} {
			own := custom(t, obj.GetKind(), obj.GetName(), "status: {"+fmt.Sprintf(status, node)+"}")
			h.Must(t, w.Client.Status().Apply(t.Context(), client.ApplyConfigurationFromUnstructured(own), client.FieldOwner(node), client.ForceOwnership))
		}
		reread(w, t, obj)
		h.Contains(t, w.JSON(obj.Object["status"]), "node-a", "node-b")
		h.Must(t, w.Client.Delete(t.Context(), obj))
	}
}

func schemalessCRDsAreUpgraded(t *testing.T, w *h.World) {
	const foreign = "egressqoses.k8s.ovn.org"
	crd := func(name string) *apiextensionsv1.CustomResourceDefinition {
		return h.Get[apiextensionsv1.CustomResourceDefinition](w, "", name)
	}
	schemaOf := func(name string) string { return w.JSON(crd(name).Spec.Versions[0].Schema) }
	strict := map[string]string{firewalls: schemaOf(firewalls), adminPolicies: schemaOf(adminPolicies)}

	w.StopOperator()
	// Later tests share the server, and so its CRDs.
	original := crd(foreign)
	t.Cleanup(func() {
		changed := original.DeepCopy()
		h.Must(t, w.Client.Get(context.Background(), client.ObjectKeyFromObject(original), changed))
		changed.Labels, changed.Spec = original.Labels, original.Spec
		h.Must(t, w.Client.Update(context.Background(), changed))
	})
	for _, name := range []string{firewalls, adminPolicies, userNetworks, foreign} {
		released := crd(name)
		w.Edit(released, func() {
			released.Annotations["cnoctl.io/hash"] = "of an earlier release"
			released.Spec.Versions[0].Schema.OpenAPIV3Schema = &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
			if name == foreign {
				released.Labels = nil
			}
		})
	}
	const mistakes = `to: {cidrSelector: {range: 0.0.0.0/0}}, ports: [{protocol: TCP, port: "80"}], note: mine`
	misfit, policy := firewall(t, mistakes), denyPort(t, "AdminNetworkPolicy", "{portNumber: {port: 80}}")
	w.Eventually("the server takes anything", func() bool {
		probe := denyPort(t, "AdminNetworkPolicy", "{}")
		return w.Client.Create(t.Context(), probe, client.DryRunAll) == nil && w.Client.Create(t.Context(), misfit) == nil
	})
	h.Must(t, w.Client.Create(t.Context(), policy))
	breaksRule := custom(t, "UserDefinedNetwork", "mixed", "spec: {topology: Layer3, layer2: {role: Secondary, subnets: [10.1.0.0/16]}}")
	w.Eventually("the server takes any network", func() bool { return w.Client.Create(t.Context(), breaksRule) == nil })
	written := w.JSON(misfit.Object["spec"])

	w.StartOperator()
	degraded := w.AwaitCondition("Degraded", "True")
	h.Equal(t, "the reason", degraded.Reason, "InvalidStoredObjects")
	h.Contains(t, degraded.Message, "EgressFirewall default/default", `"spec.egress[0].note" is not a known field`, "port must be of type integer")
	w.Eventually("the stored policy has a protocol", func() bool { return strings.Contains(reread(w, t, policy), `"protocol":"TCP"`) })
	w.Eventually("a new mistake is refused", func() bool {
		return strings.Contains(fmt.Sprint(w.Client.Create(t.Context(), firewall(t, mistakes), client.DryRunAll)), "must be of type integer")
	})
	w.Patch(misfit, `{"metadata":{"labels":{"written":"again"}}}`)
	reread(w, t, misfit)
	h.Equal(t, "the misfit's spec", w.JSON(misfit.Object["spec"]), written)
	h.Equal(t, "another's CRD is left", crdschema.KeepsEverything(crd(foreign)), true)

	generation := crd(firewalls).Generation
	w.ReplaceOperator(h.Native)
	w.AwaitPass()
	h.Equal(t, "the reason after a restart", w.Condition("Degraded").Reason, "InvalidStoredObjects")
	h.Contains(t, w.Condition("Degraded").Message, "UserDefinedNetwork default/mixed", "set layer3 if")
	h.Equal(t, "the schema of a kind with no misfit", schemaOf(adminPolicies), strict[adminPolicies])
	h.Equal(t, "the CRD's generation", crd(firewalls).Generation, generation)

	w.Patch(misfit, `{"spec":{"egress":[{"type":"Deny","to":{"cidrSelector":"0.0.0.0/0"}}]}}`)
	h.Must(t, w.Client.Delete(t.Context(), breaksRule))
	w.ReplaceOperator(h.Native)
	w.AwaitCondition("Degraded", "False")
	h.Equal(t, "the schema once the misfit is mended", schemaOf(firewalls), strict[firewalls])
}
