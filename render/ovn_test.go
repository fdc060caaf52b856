package render_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/access"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render"
)

func sideConfig(name string, data map[string]string) func(*render.Facts) {
	return func(f *render.Facts) { f.Overrides = map[string]map[string]string{name: data} }
}

func TestSideConfigMapsReachTheNodesFlagsUnlessInvalid(t *testing.T) {
	const flows, overrides = "ovs-flows-config", "ovn-kubernetes-config-overrides"
	base, _ := objects(t, specWith(t), facts()).container(t, nodeContainer)
	for _, c := range []struct{ configMap, data, patch, want string }{
		{
			configMap: flows, data: `{nodePort: "2055", sampling: "0400", cacheMaxFlows: "0", cacheActiveTimeout: 1m1.5s}`,
			want: "--ipfix-targets=:2055 --ipfix-sampling=400 --ipfix-cache-max-flows=0 --ipfix-cache-active-timeout=61",
		},
		{
			configMap: flows, data: `{sharedTarget: "[fd00::1]:2055\r\n", nodePort: "1"}`, patch: `exportNetworkFlows: {ipfix: {collectors: ["192.0.2.1:1"]}}`,
			want: "--ipfix-targets=192.0.2.1:1,[fd00::1]:2055",
		},
		{configMap: flows, data: `{nodePort: "1", sampling: "-1", cacheMaxFlows: many, cacheActiveTimeout: -5s}`, want: "--ipfix-targets=:1"},
		{configMap: flows, data: `{sampling: "400"}`},
		{configMap: flows, data: `{sharedTarget: "collector:2055"}`},
		{configMap: flows, data: `{nodePort: "65536"}`},
		{
			configMap: overrides, data: `{advertised-udn-isolation-mode: loose, openflow-probe: " 60 ", allow-icmp-network-policy: "True"}`,
			want: "--advertised-udn-isolation-mode=loose --openflow-probe=60 --allow-icmp-network-policy=true",
		},
		{configMap: overrides, data: `{advertised-udn-isolation-mode: lax, openflow-probe: 1m, allow-icmp-network-policy: maybe, mtu: "1"}`},
	} {
		var data map[string]string
		must(t, yaml.Unmarshal([]byte(c.data), &data))
		node, _ := objects(t, specWith(t, c.patch), facts(sideConfig(c.configMap, data))).container(t, nodeContainer)
		if got := strings.Join(node.Args[len(base.Args):], " "); got != c.want {
			t.Errorf("%s gives %q, want %q", c.data, got, c.want)
		}
	}
}

func TestUDPAggregationIsOnUnlessDisabled(t *testing.T) {
	for value, want := range map[string]string{"true": "false", "false": "true", "": "true", "maybe": "true"} {
		all := objects(t, specWith(t), facts(sideConfig("udp-aggregation-config", map[string]string{"disable-udp-aggregation": value})))
		wantArgs(t, strings.Fields(all.conf(t)), "enable-udp-aggregation="+want)
	}
}

func TestEachEnabledOVNFeatureHasOneCreateOnlyCRD(t *testing.T) {
	watches := map[string]string{
		"enable-egress-ip": "egressips", "enable-egress-firewall": "egressfirewalls", "enable-egress-qos": "egressqoses",
		"enable-egress-service": "egressservices", "enable-multi-external-gateway": "adminpolicybasedexternalroutes",
		"enable-network-segmentation": "userdefinednetworks clusteruserdefinednetworks",
		"enable-admin-network-policy": "adminnetworkpolicies baselineadminnetworkpolicies",
		"enable-multi-network":        "network-attachment-definitions", "enable-persistent-ips": "ipamclaims",
		"enable-multi-networkpolicy": "multi-networkpolicies", "enable-route-advertisements": "routeadvertisements frrconfigurations",
		`platform-type="Azure"`: "cloudprivateipconfigs",
	}
	noMultus := everything(t)
	noMultus.DisableMultiNetwork = new(true)
	for _, all := range []rendered{objects(t, specWith(t), facts()), objects(t, everything(t), facts(onAzure)), objects(t, noMultus, facts())} {
		crds := map[string]int{}
		for _, crd := range all.ofKind("CustomResourceDefinition") {
			if _, createOnly := crd.GetAnnotations()[names.CreateOnlyAnnotation]; createOnly {
				plural, _, _ := strings.Cut(crd.GetName(), ".")
				crds[plural]++
			}
		}
		manager, _ := all.container(t, managerContainer)
		for feature, plurals := range watches {
			want := 0
			if slices.Contains(manager.Args, "--"+feature) || hasLine(all.conf(t), feature+"=true") || hasLine(all.conf(t), feature) {
				want = 1
			}
			for plural := range strings.FieldsSeq(plurals) {
				if crds[plural] != want {
					t.Errorf("%s: %d CRDs for %s, want %d", feature, crds[plural], plural, want)
				}
			}
		}
	}
}

func TestThePrePullerIsAllThatPrePullAdds(t *testing.T) {
	with := objects(t, specWith(t), facts(func(f *render.Facts) { f.PrePull = true }))
	if puller, _ := with.container(t, names.OVNPrePuller); puller.Image != facts().Images.OVN {
		t.Errorf("pulls %s", puller.Image)
	}
	rest := slices.DeleteFunc(with, func(o *unstructured.Unstructured) bool { return o.GetName() == names.OVNPrePuller })
	if diff := cmp.Diff(objects(t, specWith(t), facts()), rest); diff != "" {
		t.Error(diff)
	}
}

func TestOVNSidecarsPublishThePortsThatOVNKubeServes(t *testing.T) {
	all := objects(t, specWith(t), facts())
	for _, workload := range []string{names.OVNNode, names.OVNControlPlane} {
		var served, published []string
		for _, c := range all.template(t, workload).Spec.Containers {
			for _, arg := range c.Args {
				if _, address, ok := strings.Cut(arg, "metrics-bind-address="); ok {
					served = append(served, "http://"+address+"/")
				} else if url, ok := strings.CutPrefix(arg, "--upstream="); ok {
					published = append(published, url)
				}
			}
		}
		if len(served) == 0 || !slices.Equal(served, published) {
			t.Errorf("%s serves %q and publishes %q", workload, served, published)
		}
	}
}

func TestTheOperatorMayApplyEveryKindThatIsRendered(t *testing.T) {
	all := objects(t, everything(t), facts(identityOn, onAzure))
	for _, c := range renderedCases(t) {
		all = append(all, objects(t, c.Spec, facts(identityOn))...)
	}
	rules := access.Operator()
	for _, o := range all {
		verbs := "get list watch create patch update delete"
		if o.GetKind() == "CustomResourceDefinition" {
			verbs = "get list watch create"
			plural, group, _ := strings.Cut(o.GetName(), ".")
			mayPatch := func(rule access.Rule) bool { return rule.Name == o.GetName() && slices.Contains(rule.Verbs, "patch") }
			mayList := func(rule access.Rule) bool {
				return rule.Group == group && rule.Resource == plural && slices.Contains(rule.Verbs, "list")
			}
			if !slices.ContainsFunc(rules, mayPatch) || !slices.ContainsFunc(rules, mayList) {
				t.Fatalf("access.Operator cannot give %s its schema", o.GetName())
			}
		}
		resource, _ := meta.UnsafeGuessKindToResource(o.GroupVersionKind())
		if !slices.ContainsFunc(rules, func(rule access.Rule) bool {
			return rule.Group == resource.Group && strings.ReplaceAll(rule.Resource, "-", "") == resource.Resource &&
				strings.HasPrefix(strings.Join(rule.Verbs, " "), verbs)
		}) {
			t.Fatalf("access.Operator does not cover %s", resource.GroupResource())
		}
	}
}
