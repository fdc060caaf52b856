package gitops_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"text/template"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	h "github.com/cnoctl/cnoctl/test/harness"
)

const (
	policyAPI       = "policy.open-cluster-management.io/v1"
	policyNamespace = "network-changes"
	changeName      = "mtu-1354"
)

// hub stands in for ACM's hub, on the policies that the API server holds.
type hub struct {
	t      *testing.T
	client client.Client
}

// configurationPolicy is the part of one that decides what happens.
type configurationPolicy struct {
	Spec struct {
		RemediationAction string `yaml:"remediationAction"`
		ObjectTemplates   []struct {
			ComplianceType   string         `yaml:"complianceType"`
			ObjectDefinition map[string]any `yaml:"objectDefinition"`
		} `yaml:"object-templates"`
	}
}

// lookup is the template function. A missing object is no error.
func (b hub) lookup(apiVersion, kind, namespace, name string) (map[string]any, error) {
	obj := &unstructured.Unstructured{}
	obj.SetAPIVersion(apiVersion)
	obj.SetKind(kind)
	if err := b.client.Get(b.t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, obj); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return obj.Object, nil
}

// resolve returns a policy as a cluster of a wave gets it. Like the hub, it runs the policy's YAML as a Go template.
func (b hub) resolve(name, wave string) (resolved configurationPolicy) {
	b.t.Helper()
	stored, err := b.lookup(policyAPI, "Policy", policyNamespace, name)
	h.Must(b.t, err)
	var policy struct {
		Spec struct {
			RemediationAction string `json:"remediationAction"`
			Templates         []struct {
				ObjectDefinition map[string]any `json:"objectDefinition"`
			} `json:"policy-templates"`
		} `json:"spec"`
	}
	h.Must(b.t, runtime.DefaultUnstructuredConverter.FromUnstructured(stored, &policy))
	if len(policy.Spec.Templates) != 1 || policy.Spec.RemediationAction != "" {
		b.t.Fatalf("policy %s must have one template, and must not override its remediationAction: %+v", name, policy.Spec)
	}
	text, err := yaml.Marshal(policy.Spec.Templates[0].ObjectDefinition)
	h.Must(b.t, err)
	parsed, err := template.New(name).Delims("{{hub", "hub}}").Funcs(template.FuncMap{"lookup": b.lookup}).Parse(string(text))
	h.Must(b.t, err)
	var out strings.Builder
	h.Must(b.t, parsed.Execute(&out, struct{ ManagedClusterLabels map[string]string }{map[string]string{"network-wave": wave}}))
	h.Must(b.t, yaml.Unmarshal([]byte(out.String()), &resolved))
	if templates := resolved.Spec.ObjectTemplates; len(templates) != 1 || templates[0].ComplianceType != "musthave" {
		b.t.Fatalf("policy %s must have one musthave object: %+v", name, templates)
	}
	return resolved
}

// report sets a wave's status. Until all its clusters have answered, it has no compliance.
func (b hub) report(wave int, compliance string) {
	b.t.Helper()
	policy := &unstructured.Unstructured{}
	policy.SetAPIVersion(policyAPI)
	policy.SetKind("Policy")
	policy.SetNamespace(policyNamespace)
	policy.SetName(fmt.Sprintf("%s-wave-%d", changeName, wave))
	patch := fmt.Sprintf(`{"status":{"compliant":%q}}`, compliance)
	if compliance == "" {
		patch = `{"status":{"compliant":null}}`
	}
	h.Must(b.t, b.client.Status().Patch(b.t.Context(), policy, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// started lists the waves in which the change is enforced.
func (b hub) started() (waves string) {
	b.t.Helper()
	for _, wave := range []string{"", "1", "2", "3", "4"} {
		switch action := b.resolve(changeName, wave).Spec.RemediationAction; action {
		case "enforce":
			waves += "[" + wave + "]"
		case "inform":
		default:
			b.t.Fatalf("wave %q has the remediationAction %q", wave, action)
		}
	}
	return waves
}

// complies judges an object by a wave's policy.
func (b hub) complies(wave string, obj *unstructured.Unstructured) bool {
	b.t.Helper()
	policy := b.resolve(changeName+"-wave-"+wave, wave)
	h.Equal(b.t, "the action of a wave's policy", policy.Spec.RemediationAction, "inform")
	return has(obj.Object, policy.Spec.ObjectTemplates[0].ObjectDefinition)
}

// has is musthave: every field of wanted is there, and each item of a list is in some item.
func has(found, wanted any) bool {
	switch wanted := wanted.(type) {
	case map[string]any:
		fields, _ := found.(map[string]any)
		for key, value := range wanted {
			if !has(fields[key], value) {
				return false
			}
		}
		return true
	case []any:
		items, _ := found.([]any)
		missing := func(item any) bool { return !slices.ContainsFunc(items, func(in any) bool { return has(in, item) }) }
		return !slices.ContainsFunc(wanted, missing)
	}
	return fmt.Sprint(found) == fmt.Sprint(wanted)
}

func TestAWaveStartsOnceAllBeforeItAreCompliant(t *testing.T) {
	b := hub{t, suite.Server(t).Client}
	installRecipes(t, b.client)
	h.Equal(t, "waves before any status", b.started(), "[1]")
	for _, c := range []struct{ first, second, started string }{
		{"NonCompliant", "NonCompliant", "[1]"},
		{"Pending", "", "[1]"},
		{"Compliant", "", "[1][2]"},
		{"Compliant", "NonCompliant", "[1][2]"},
		{"Compliant", "Compliant", "[1][2][3]"},
		{"", "Compliant", "[1]"},
	} {
		b.report(1, c.first)
		b.report(2, c.second)
		h.Equal(t, fmt.Sprintf("waves after %q and %q", c.first, c.second), b.started(), c.started)
	}
}
