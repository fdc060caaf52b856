package memory

import (
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
)

// definition is how a kind is served.
type definition struct {
	statusSubresource bool
	// schema is nil if the store holds no CRD of the kind. Then nothing is pruned.
	schema *apiextensionsv1.JSONSchemaProps
}

// definitionOf needs the store's lock.
func (s *Store) definitionOf(kind schema.GroupVersionKind) definition {
	for _, o := range s.kinds[apiextensionsv1.Kind("CustomResourceDefinition")] {
		crd, typed := o.typed.(*apiextensionsv1.CustomResourceDefinition)
		if !typed || crd.Spec.Group != kind.Group || crd.Spec.Names.Kind != kind.Kind {
			continue
		}
		for _, version := range crd.Spec.Versions {
			if version.Name == kind.Version && version.Schema != nil {
				hasStatus := version.Subresources != nil && version.Subresources.Status != nil
				return definition{statusSubresource: hasStatus, schema: version.Schema.OpenAPIV3Schema}
			}
		}
	}
	isClusterConfig := kind.GroupKind() == schema.GroupKind{Group: "config.openshift.io", Kind: "Network"}
	return definition{statusSubresource: !isClusterConfig}
}

// prune returns an object without the fields that its schema lacks, and their paths.
func (d definition) prune(content fields) (fields, []string) {
	if d.schema == nil {
		return content, nil
	}
	var p pruner
	kept := p.object("", with(content, fields{"apiVersion": nil, "kind": nil, "metadata": nil}), d.schema)
	slices.Sort(p.unknown)
	return with(kept, fields{"apiVersion": content["apiVersion"], "kind": content["kind"], "metadata": content["metadata"]}), p.unknown
}

type pruner struct{ unknown []string }

func (p *pruner) object(prefix string, content fields, s *apiextensionsv1.JSONSchemaProps) fields {
	kept := make(fields, len(content))
	for name, value := range content {
		property, declared := s.Properties[name]
		switch {
		case declared:
			kept[name] = p.value(prefix+name, value, &property)
		case s.AdditionalProperties != nil, s.XEmbeddedResource, ptr.Deref(s.XPreserveUnknownFields, false):
			kept[name] = value
		default:
			p.unknown = append(p.unknown, prefix+name)
		}
	}
	return kept
}

func (p *pruner) value(path string, value any, s *apiextensionsv1.JSONSchemaProps) any {
	if object, isObject := value.(fields); isObject {
		return p.object(path+".", object, s)
	}
	list, isList := value.([]any)
	if !isList || s.Items == nil || s.Items.Schema == nil {
		return value
	}
	kept := make([]any, len(list))
	for i, item := range list {
		kept[i] = p.value(fmt.Sprintf("%s[%d]", path, i), item, s.Items.Schema)
	}
	return kept
}

// unknownFields is the API server's answer under strict field validation.
func unknownFields(r Request, paths []string) error {
	var faults []string
	for _, path := range paths {
		faults = append(faults, fmt.Sprintf("unknown field %q", path))
	}
	message := "strict decoding error: " + strings.Join(faults, ", ")
	if r.Verb != "patch" {
		return apierrors.NewBadRequest(message)
	}
	fault := field.Invalid(field.NewPath("patch"), field.OmitValueType{}, message)
	return apierrors.NewInvalid(schema.GroupKind{}, "", field.ErrorList{fault})
}
