// Package crdschema says what a CRD's schema would do to the objects that were stored without it.
package crdschema

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
)

type props = apiextensionsv1.JSONSchemaProps

// KeepsEverything reports whether a CRD has no schema to speak of, or a Lossless one.
func KeepsEverything(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return !slices.ContainsFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool {
		return v.Schema == nil || v.Schema.OpenAPIV3Schema == nil || !keepsUnknown(v.Schema.OpenAPIV3Schema)
	})
}

func keepsUnknown(s *props) bool { return ptr.Deref(s.XPreserveUnknownFields, false) }

// Lossless returns a schema that defaults and validates as the given one does, and prunes no field.
// It has no rule against changing a field, since that would keep a stored object from being corrected.
func Lossless(root *props) *props {
	lossless := root.DeepCopy()
	keepAll(lossless)
	// The API server allows nothing of the sort on metadata, which it prunes with or without a schema.
	if metadata, declared := root.Properties["metadata"]; declared {
		lossless.Properties["metadata"] = *metadata.DeepCopy()
	}
	return lossless
}

// HasRules reports whether a schema has a rule in CEL anywhere.
func HasRules(s *props) bool {
	for _, property := range s.Properties {
		if HasRules(&property) {
			return true
		}
	}
	inItems := s.Items != nil && HasRules(s.Items.Schema)
	inValues := s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil && HasRules(s.AdditionalProperties.Schema)
	return len(s.XValidations) > 0 || inItems || inValues
}

func restrictsChange(rule apiextensionsv1.ValidationRule) bool {
	return strings.Contains(rule.Rule, "oldSelf")
}

// keepAll marks scalars too, since an object may be stored in the place of one.
func keepAll(s *props) {
	if !s.XIntOrString {
		s.XPreserveUnknownFields = new(true)
	}
	s.XValidations = slices.DeleteFunc(s.XValidations, restrictsChange)
	for name, property := range s.Properties {
		keepAll(&property)
		s.Properties[name] = property
	}
	if s.Items != nil {
		keepAll(s.Items.Schema)
	}
	if values := s.AdditionalProperties; values != nil && values.Schema != nil {
		keepAll(values.Schema)
	}
}
