package render_test

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	operv1 "github.com/openshift/api/operator/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/names"
)

const attachmentKind = "NetworkAttachmentDefinition"

type renderedCase struct {
	Name string
	Spec *operv1.NetworkSpec
	NAD  *struct {
		Namespace, Name string
		Config          any
	}
	KubeProxy any
}

func renderedCases(t *testing.T) (cases []renderedCase) {
	t.Helper()
	data, err := os.ReadFile("../internal/config/testdata/rendered.jsonl")
	must(t, err)
	for line := range bytes.Lines(data) {
		var c renderedCase
		must(t, json.Unmarshal(line, &c))
		c.Spec = defaulted(c.Spec)
		cases = append(cases, c)
	}
	if len(cases) == 0 {
		t.Fatal("found no cases")
	}
	return cases
}

func defaulted(spec *operv1.NetworkSpec) *operv1.NetworkSpec {
	return config.Defaulted(spec, nil, config.Cluster{HostMTU: 1500})
}

// throughYAML is the objects as a reader of the printed stream gets them.
func (r rendered) throughYAML(t *testing.T) (read rendered) {
	t.Helper()
	for _, o := range r {
		text, err := yaml.Marshal(o.Object)
		must(t, err)
		text, err = yaml.YAMLToJSON(text)
		must(t, err)
		again := &unstructured.Unstructured{}
		must(t, again.UnmarshalJSON(text))
		read = append(read, again)
	}
	return read
}

func cniConfig(t *testing.T, attachment *unstructured.Unstructured) string {
	t.Helper()
	text, _, err := unstructured.NestedString(attachment.Object, "spec", "config")
	must(t, err)
	return text
}

func TestObjectsAgreeWithTheConformanceCases(t *testing.T) {
	for _, c := range renderedCases(t) {
		t.Run(c.Name, func(t *testing.T) {
			all := objects(t, c.Spec, facts())
			var got any
			want := c.KubeProxy
			if c.NAD == nil {
				must(t, yaml.Unmarshal([]byte(all.files(t, names.KubeProxyConfig)[names.KubeProxyConfigKey]), &got))
			} else {
				attachments := all.ofKind(attachmentKind).throughYAML(t)
				if len(attachments) != 1 || attachments.named(t, c.NAD.Name).GetNamespace() != c.NAD.Namespace {
					t.Fatalf("rendered %v", attachments)
				}
				want = c.NAD.Config
				must(t, json.Unmarshal([]byte(cniConfig(t, attachments[0])), &got))
			}
			if diff := cmp.Diff(want, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestNamesThatLookLikeOtherTypesStayStrings(t *testing.T) {
	for _, name := range []string{"100", "on", "null", "1e3", "0x10", "y"} {
		spec := specWith(t)
		spec.AdditionalNetworks = []operv1.AdditionalNetworkDefinition{{Type: "SimpleMacvlan", Name: name, Namespace: name}}
		if got := objects(t, spec, facts()).ofKind(attachmentKind).throughYAML(t).named(t, name).GetNamespace(); got != name {
			t.Errorf("namespace %q became %q", name, got)
		}
	}
}

func TestStandingBadNamesDoNotFailTheRender(t *testing.T) {
	all := objects(t, specWith(t, `additionalNetworks: [
  {type: Raw, name: twice, rawCNIConfig: '{"n": 1}'}, {type: Raw, name: Not_Legal, rawCNIConfig: '{}'},
  {type: Raw, name: twice, namespace: default, rawCNIConfig: '{"n": 2}'}, {type: Raw, name: twice, namespace: other, rawCNIConfig: '{}'}]`), facts()).ofKind(attachmentKind)
	if !slices.Equal(all.names(), []string{"twice", "Not_Legal", "twice"}) || cniConfig(t, all[0]) != `{"n": 2}` {
		t.Errorf("rendered %v", all)
	}
}

func TestKubeProxyRollsWithItsConfigAndIsProbedWhereItListens(t *testing.T) {
	before := renderWith(t, nil, calico)
	after := renderWith(t, nil, calico, "kubeProxyConfig: {iptablesSyncPeriod: 1m}")
	if cmp.Equal(before.template(t, names.KubeProxy), after.template(t, names.KubeProxy)) {
		t.Error("a new config rolls no pod")
	}
	moved := renderWith(t, nil, calico, `kubeProxyConfig: {proxyArguments: {healthz-port: ["10256"], healthz-bind-address: ["::1"]}}`)
	proxy, _ := moved.container(t, "kube-proxy")
	if get := proxy.LivenessProbe.HTTPGet; get.Host != "::1" || get.Port.IntValue() != 10256 {
		t.Errorf("probes %v", get)
	}
}
