package release

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schema = apiextensionsv1.JSONSchemaProps

// HasNewestCRD reports whether OperatorCRD changes nothing.
func (r Release) HasNewestCRD() bool { return len(r.laterFields()) == 0 }

// OperatorCRD derives the release's CRD of networks.operator.openshift.io from the newest.
func (r Release) OperatorCRD(newest *apiextensionsv1.CustomResourceDefinition) *apiextensionsv1.CustomResourceDefinition {
	crd := newest.DeepCopy()
	served := &crd.Spec.Versions[0]
	if !r.HasStatusSubresource() {
		served.Subresources = nil
	}
	root := served.Schema.OpenAPIV3Schema
	for _, path := range r.laterFields() {
		dot := strings.LastIndex(path, ".")
		edit(root, path[:dot], func(parent *schema) { delete(parent.Properties, path[dot+1:]) })
	}
	for _, change := range changes() {
		if r.Before(change.minor) {
			edit(root, change.path, change.undo)
		}
	}
	return crd
}

// change is a difference, other than a new field, between a minor version and the one before it.
type change struct {
	minor uint
	path  string
	undo  func(*schema)
}

// changes are in the order in which they are undone.
func changes() []change {
	return []change{
		{19, "spec", dropRulesOn("routeAdvertisements")},
		{18, "status.conditions", func(s *schema) { s.Items.Schema.Required = []string{"type"} }},
		{18, "status.conditions", func(s *schema) { edit(s.Items.Schema, "status", allowAnyValue) }},
		{18, "status.generations", makeAtomic},
		{17, "spec.additionalNetworks", makeAtomic},
		{16, "status.conditions", makeAtomic},
		{16, "spec", dropRules},
		{16, "spec.migration", dropRules},
		{16, ovn + ".ipsecConfig", dropRulesOn("full")},
		{15, ovn + ".ipsecConfig", dropRules},
		{15, ovn + ".ipsecConfig", func(s *schema) { s.Default = nil }},
		{15, "spec.defaultNetwork", func(s *schema) { s.Properties["kuryrConfig"] = kuryrConfig() }},
		{12, ovn + ".policyAuditConfig", func(s *schema) { s.Default = &apiextensionsv1.JSON{Raw: []byte("{}")} }},
	}
}

// edit changes the schema of the field at a dotted path, if there is one.
func edit(parent *schema, path string, change func(*schema)) {
	name, rest, nested := strings.Cut(path, ".")
	field, found := parent.Properties[name]
	if !found {
		return
	}
	if nested {
		edit(&field, rest, change)
	} else {
		change(&field)
	}
	parent.Properties[name] = field
}

func allowAnyValue(s *schema) { s.Enum = nil }

// makeAtomic has an apply replace the whole list, whose items then need no keys.
func makeAtomic(s *schema) { s.XListType, s.XListMapKeys, s.Items.Schema.Required = nil, nil, nil }

func dropRules(s *schema) { s.XValidations = nil }

// dropRulesOn removes the rules that name a field, because they would not compile without it.
func dropRulesOn(field string) func(*schema) {
	namesField := func(rule apiextensionsv1.ValidationRule) bool { return strings.Contains(rule.Rule, "."+field) }
	return func(s *schema) { s.XValidations = slices.DeleteFunc(s.XValidations, namesField) }
}

func kuryrConfig() schema {
	number := schema{Type: "integer"}
	return schema{Type: "object", Properties: map[string]schema{
		"controllerProbesPort": number, "daemonProbesPort": number, "mtu": number,
		"poolBatchPorts": number, "poolMaxPorts": number, "poolMinPorts": number,
		"enablePortPoolsPrepopulation": {Type: "boolean"}, "openStackServiceNetwork": {Type: "string"},
	}}
}
