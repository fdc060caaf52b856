package api

import (
	"fmt"
	"maps"
	"reflect"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cnoctl/cnoctl/internal/names"
)

type schemaProps = apiextensionsv1.JSONSchemaProps

// CRD returns the definition of NetworkAddonsConfig, with a schema derived from Spec and Status.
func CRD() *apiextensionsv1.CustomResourceDefinition {
	crd := &apiextensionsv1.CustomResourceDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: Plural + "." + Group, Annotations: map[string]string{names.CreateOnlyAnnotation: "true"}},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: Group, Scope: apiextensionsv1.ClusterScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: Kind, ListKind: Kind + "List", Plural: Plural, Singular: strings.ToLower(Kind)},
		},
	}
	root := schemaProps{
		Type: "object", Description: "NetworkAddonsConfig requests network add-ons, each by the presence of its field.",
		Properties: map[string]schemaProps{
			"apiVersion": {Type: "string"}, "kind": {Type: "string"}, "metadata": {Type: "object"},
			"spec": schemaOf(reflect.TypeFor[Spec]()), "status": schemaOf(reflect.TypeFor[Status]()),
		},
		XValidations: apiextensionsv1.ValidationRules{{
			Rule: "self.metadata.name == '" + names.Singleton + "'", Message: "only the object named " + names.Singleton + " has any effect; rename it",
		}},
	}
	column := func(name, conditionType, field string) apiextensionsv1.CustomResourceColumnDefinition {
		return apiextensionsv1.CustomResourceColumnDefinition{Name: name, Type: "string", JSONPath: fmt.Sprintf(".status.conditions[?(@.type==%q)].%s", conditionType, field)}
	}
	for _, version := range []string{"v1", "v1alpha1"} {
		crd.Spec.Versions = append(crd.Spec.Versions, apiextensionsv1.CustomResourceDefinitionVersion{
			Name: version, Served: true, Storage: version == "v1",
			Schema:       &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &root},
			Subresources: &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}},
			AdditionalPrinterColumns: []apiextensionsv1.CustomResourceColumnDefinition{
				column("Available", "Available", "status"), column("Degraded", "Degraded", "status"), column("Workflow", "WorkflowComplete", "reason"),
			},
		})
	}
	return crd
}

// schemaOf holds types and no rules, which are Validate's. Every object keeps its
// unknown keys, so that Decode can name them: the API server would drop them unseen.
func schemaOf(t reflect.Type) schemaProps {
	switch t {
	case reflect.TypeFor[metav1.Time]():
		return schemaProps{Type: "string", Format: "date-time"}
	case reflect.TypeFor[corev1.Affinity]():
		return schemaProps{Type: "object", Description: "A pod's affinity.", XPreserveUnknownFields: new(true)}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.String:
		return schemaProps{Type: "string"}
	case reflect.Int64:
		return schemaProps{Type: "integer", Format: "int64"}
	case reflect.Slice:
		return schemaProps{Type: "array", Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: new(schemaOf(t.Elem()))}}
	case reflect.Map:
		return schemaProps{Type: "object", AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: new(schemaOf(t.Elem()))}}
	case reflect.Struct:
		object := schemaProps{Type: "object", Properties: map[string]schemaProps{}, XPreserveUnknownFields: new(true)}
		for field := range t.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key == "" {
				maps.Copy(object.Properties, schemaOf(field.Type).Properties)
			} else {
				object.Properties[key] = schemaOf(field.Type)
			}
		}
		return object
	default:
		panic("no schema for " + t.String())
	}
}
