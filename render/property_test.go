package render_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	operv1 "github.com/openshift/api/operator/v1"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/cnoctl/cnoctl/internal/config"
	"github.com/cnoctl/cnoctl/internal/config/configtest"
	"github.com/cnoctl/cnoctl/internal/names"
	"github.com/cnoctl/cnoctl/render"
)

func TestRenderingIsDeterministic(t *testing.T) {
	configtest.Check(t, func(rt *rapid.T) {
		spec := defaulted(configtest.Spec().Draw(rt, "spec"))
		given := spec.DeepCopy()
		first, err := render.Objects(spec, facts())
		second, _ := render.Objects(spec, facts())
		if err != nil || !reflect.DeepEqual(first, second) || !reflect.DeepEqual(given, spec) {
			rt.Fatal(err, cmp.Diff(first, second), cmp.Diff(given, spec))
		}
	})
}

// textFields returns every string that can be set in a value.
func textFields(v reflect.Value) (fields []reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		return []reflect.Value{v}
	case reflect.Pointer:
		return textFields(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			fields = append(fields, textFields(v.Field(i))...)
		}
	case reflect.Slice:
		for i := range v.Len() {
			fields = append(fields, textFields(v.Index(i))...)
		}
	case reflect.Map:
		// In no order, which is harmless to callers that visit every field.
		for _, key := range v.MapKeys() {
			fields = append(fields, textFields(v.MapIndex(key))...)
		}
	}
	return fields
}

// Each string of a spec is spoilt in turn. Whatever is still accepted, as new or
// as already applied, must render.
func TestNoAcceptedSpecFailsToRender(t *testing.T) {
	hosts := config.Cluster{HostMTU: 1500}
	configtest.Check(t, func(rt *rapid.T) {
		spec := defaulted(configtest.Spec().Draw(rt, "spec"))
		text := rapid.OneOf(configtest.Text(), rapid.SampledFrom([]string{"", "a\rb", "\x00", "\x7f", "\u0085", "NoOverlay"})).Draw(rt, "text")
		for _, field := range textFields(reflect.ValueOf(spec)) {
			was := field.String()
			field.SetString(text)
			verdict := config.Judge(spec, nil, hosts)
			// Only the stock operator can have applied NoOverlay, and goes on running it.
			if verdict.Verdict != config.OK && text != "NoOverlay" {
				verdict = config.Judge(spec, spec, hosts)
			}
			if verdict.Verdict == config.OK {
				if _, err := render.Objects(verdict.Spec, facts()); err != nil {
					rt.Fatalf("%q in place of %q: %v", text, was, err)
				}
			}
			field.SetString(was)
		}
	})
}

// leaves returns the objects as their readers see them: with embedded files
// parsed, and with the kubelet's escapes undone.
func leaves(t *testing.T, all rendered) any {
	t.Helper()
	var read func(key string, value any) any
	read = func(key string, value any) any {
		switch value := value.(type) {
		case map[string]any:
			delete(value, names.ConfigHashAnnotation)
			for k, v := range value {
				value[k] = read(k, v)
			}
		case []any:
			for i, v := range value {
				value[i] = read(key, v)
			}
		case string:
			var parsed any
			switch key {
			case "args", "command", "value":
				return (&fakePod{env: map[string]string{"K8S_NODE": nodeName}}).expand(value)
			case "config":
				must(t, json.Unmarshal([]byte(value), &parsed))
				return parsed
			case names.KubeProxyConfigKey:
				must(t, yaml.Unmarshal([]byte(value), &parsed))
				return parsed
			}
		}
		return value
	}
	var list []any
	for _, o := range all.throughYAML(t) {
		list = append(list, o.Object)
	}
	return read("", list)
}

func TestUsersTextStaysTextInEveryObject(t *testing.T) {
	const placeholder = "PLACEHOLDER"
	const awkward = "it's \"quoted\"\nkey: $(K8S_NODE) $$ `id` {{.Name}} \\ # <&>"
	for _, network := range []operv1.NetworkType{"OVNKubernetes", "OpenShiftSDN", "Calico"} {
		with := func(text string) any {
			patch := `{additionalNetworks: [{type: SimpleMacvlan, name: PLACEHOLDER, namespace: PLACEHOLDER, simpleMacvlanConfig: {master: PLACEHOLDER,
  ipamConfig: {type: Static, staticIPAMConfig: {dns: {domain: PLACEHOLDER, search: [PLACEHOLDER], nameservers: [PLACEHOLDER]}}}}}],
  exportNetworkFlows: {netFlow: {collectors: [PLACEHOLDER]}, sFlow: {collectors: [PLACEHOLDER]}, ipfix: {collectors: [PLACEHOLDER]}},
  kubeProxyConfig: {proxyArguments: {ipvs-scheduler: [PLACEHOLDER], pod-bridge-interface: [PLACEHOLDER], nodeport-addresses: [PLACEHOLDER]}},
  defaultNetwork: {ovnKubernetesConfig: {policyAuditConfig: {destination: PLACEHOLDER, syslogFacility: PLACEHOLDER}}}}`
			spec := specWith(t, patch, "defaultNetwork: {type: "+string(network)+"}")
			for _, field := range textFields(reflect.ValueOf(spec)) {
				field.SetString(strings.ReplaceAll(field.String(), placeholder, text))
			}
			return leaves(t, objects(t, defaulted(spec), facts()))
		}
		found := 0
		sameButForTheText := cmp.Comparer(func(a, b string) bool {
			if a != b {
				found++
			}
			return strings.ReplaceAll(a, placeholder, awkward) == strings.ReplaceAll(b, placeholder, awkward)
		})
		if diff := cmp.Diff(with(placeholder), with(awkward), sameButForTheText); diff != "" || found == 0 {
			t.Errorf("%s: the text was found %d times:\n%s", network, found, diff)
		}
	}
}
